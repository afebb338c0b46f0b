"""How a table of samples is laid out in text, judged from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from gearwatch.core.errors import InvalidInputError
from gearwatch.formats.clock import SECONDS_PER_UNIT

HEAD_BYTES = 65_536
MAX_HEAD_LINES = 200
PROBE_LINES = 20

NUMBER = re.compile(r"[+-]?(([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)
SPLIT_DECIMAL = re.compile(r"(^|,)-0,[0-9]|,0[0-9]")  # -0 and 07 are halves of a number, not counts
GROUPED_DIGITS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
BRACKETED = re.compile(r"[\[(]\s*([^\[\]()]*?)\s*[\])]")


@dataclass(frozen=True)
class Layout:
    """`first_line` counts from 0, `numeric` marks the columns of numbers, and `headings` are the rows that name them.

    A `delimiter` of one space stands for any run of blanks.
    """

    delimiter: str
    decimal: str
    first_line: int
    numeric: tuple[bool, ...]
    headings: tuple[tuple[str, ...], ...]

    def names(self, column: int) -> list[str]:
        """What the headings call a column, in lower case and without its unit."""
        return [BRACKETED.sub("", row[column]).strip(" #%").lower() for row in self.headings]

    def unit_label(self, column: int) -> str:
        """The unit in brackets in a heading, or in a row of units under the names."""
        cells = [row[column] for row in self.headings]
        if bracketed := [label for cell in cells for label in BRACKETED.findall(cell)]:
            return str(bracketed[-1])
        return cells[-1] if len(cells) > 1 else ""

    def seconds_per_unit(self, column: int) -> float | None:
        """The unit of a clock column, as in `t [ms]` or `time_s`."""
        words = [self.unit_label(column).lower(), *(re.split(r"[ _/]", name)[-1] for name in self.names(column))]
        return next((SECONDS_PER_UNIT[word] for word in words if word in SECONDS_PER_UNIT), None)


def find_layout(body: bytes) -> Layout:
    head = body[:HEAD_BYTES].decode("utf-8-sig", errors="replace")
    if "\x00" in head:
        raise InvalidInputError("the data is not UTF-8 text: save it as UTF-8, or name its real format")
    lines = re.split(r"\r\n|\r|\n", head, maxsplit=MAX_HEAD_LINES)
    if len(body) > HEAD_BYTES or len(lines) > MAX_HEAD_LINES:
        lines.pop()
    probe = [line for line in lines if re.search("[0-9]", line)][-PROBE_LINES:]
    delimiter = _delimiter(probe)
    rows = [split_line(line, delimiter) for line in probe]
    patterns = Counter(pattern for pattern in map(_numeric, rows) if any(pattern))
    if not patterns:
        raise InvalidInputError("the text has no rows of numbers")
    numeric = max(reversed(patterns), key=patterns.__getitem__)
    rows = [row for row in rows if _numeric(row) == numeric]
    for column in zip(*rows, strict=True):
        _check_ungrouped(column)
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    decimal = "," if any("," in cell for cell in numbers) else "."
    first_line = _first_line(lines, delimiter, numeric)
    return Layout(delimiter, decimal, first_line, numeric, _headings(lines[:first_line], delimiter, numeric))


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _numeric(cells: list[str]) -> tuple[bool, ...]:
    return tuple(NUMBER.fullmatch(cell) is not None for cell in cells)


def _check_ungrouped(column: tuple[str, ...]) -> None:
    """Counts such as 870 and 1.250 may have had their thousands marked by a spreadsheet."""
    marked = [cell for cell in column if "." in cell or "," in cell]
    has_hundreds = any(re.fullmatch("[+-]?[1-9][0-9]{2}", cell) for cell in column)
    if has_hundreds and marked and all(map(GROUPED_DIGITS.fullmatch, marked)):
        raise InvalidInputError(f"{marked[0]!r} is ambiguous: save the numbers without thousands separators")


def _delimiter(lines: list[str]) -> str:
    def usual(pattern: str) -> bool:
        return 2 * sum(re.search(pattern, line) is not None for line in lines) > len(lines)

    for delimiter in ";\t|":
        if usual(re.escape(delimiter)):
            return delimiter
    if not usual(",") or usual(r"[0-9],[0-9]+([eE][+-]?[0-9]+)? +[+-]?[0-9]+,[0-9]"):
        return " "
    if not usual(r'[."]') and any(SPLIT_DECIMAL.search(line) for line in lines):
        if usual(",.*,"):
            raise InvalidInputError("commas mark both decimals and columns: separate the columns with ; or tabs")
        return " "
    return ","


def _first_line(lines: list[str], delimiter: str, numeric: tuple[bool, ...]) -> int:
    """Where the samples start. A faulty first row is part of them, so that it is refused and not skipped."""
    for index, line in enumerate(lines):
        cells = split_line(line, delimiter)
        pattern = _numeric(cells)
        if len(cells) == len(numeric) and (pattern == numeric or pattern[0] or 2 * sum(pattern) > len(pattern)):
            following = lines[index + 1] if index + 1 < len(lines) else ""
            if not (_counts_columns(cells) and re.search(r"[0-9]\.[0-9]", following)):
                return index
    raise InvalidInputError("the text has no rows of numbers")


def _counts_columns(cells: list[str]) -> bool:
    """Whether a row is the heading 0, 1, 2… or 1, 2, 3… that data frames write for unnamed columns."""
    named = [cell for cell in cells if cell]
    return any(named == [str(number) for number in range(start, start + len(named))] for start in (0, 1))


def _headings(lines: list[str], delimiter: str, numeric: tuple[bool, ...]) -> tuple[tuple[str, ...], ...]:
    """Up to three rows just above the samples that have a cell for each column of numbers."""
    width = len(numeric)
    needed = max(index for index in range(width) if numeric[index]) + 1
    headings: list[tuple[str, ...]] = []
    for line in reversed([line for line in lines if re.search(r"\w", line)][-3:]):
        if delimiter == " ":
            line = re.sub(r"\s+(?=[\[(])", "", line.lstrip("#% "))
        cells = split_line(line, delimiter) if width > 1 else [line.strip()]
        if len(cells) < needed or any(cells[width:]):
            break
        headings.insert(0, (*cells, *[""] * (width - len(cells))))
    return tuple(headings)
