"""How a table of samples is laid out in text, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from gearwatch.core.errors import InvalidInputError
from gearwatch.formats.clock import SECONDS_PER_UNIT

HEAD_BYTES = 65_536
MAX_HEAD_LINES = 200
PROBE_LINES = 20

NUMBER = re.compile(r"[+-]?(([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)
SPLIT_DECIMAL = re.compile(r"(^|,)-0,[0-9]|,0[0-9]")  # -0 and 07 are halves of a number, not counts
GROUPED_DIGITS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
WHOLE_NUMBER = re.compile(r"[+-]?[0-9]+")
FAULT_MARK = r"#([A-Z]+[!?/]|NV\b|[^\sa-z0-9,;|]*[,;|\t][+-]?[0-9])"  # #N/A, #VALUE!, or #### before more samples
FAULTY_CELL = re.compile(rf"{FAULT_MARK}.*|(?i:n/?a|null)|\D?-?[0-9]*[.,][0-9]{{3,}}+\D?[0-9]*")
EMPTY_OR_COMMENT = re.compile(rf'[ \t,;|"\x1a]*((?!{FAULT_MARK})#.*)?')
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
    probe = [line for line in lines if re.search("[0-9]", line) and not EMPTY_OR_COMMENT.fullmatch(line)][-PROBE_LINES:]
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
    _check_none_lost(lines[:first_line], delimiter, numeric, are_whole=all(map(WHOLE_NUMBER.fullmatch, numbers)))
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
    if usual(r'^"[^"]*"$'):
        return ","
    if not usual(",") or usual(r"[0-9],[0-9]+([eE][+-]?[0-9]+)? +[+-]?[0-9]+,[0-9]"):
        return " "
    if not usual(r'[."]') and any(SPLIT_DECIMAL.search(line) for line in lines):
        if usual(",.*,"):
            raise InvalidInputError("commas mark both decimals and columns: separate the columns with ; or tabs")
        return " "
    return ","


def _first_line(lines: list[str], delimiter: str, numeric: tuple[bool, ...]) -> int:
    """Where the samples start. A row that is mostly numbers is part of them, so that its fault is found there."""
    is_under_names = False
    for index, line in enumerate(lines):
        if EMPTY_OR_COMMENT.fullmatch(line):
            continue
        cells = split_line(line, delimiter)
        pattern = _numeric(cells)
        if len(cells) == len(numeric) and (pattern == numeric or pattern[0] or 2 * sum(pattern) > len(pattern)):
            below = (split_line(each, delimiter) for each in lines[index + 1 :])
            if is_under_names or not _numbers_the_columns(cells, below):
                return index
        is_under_names = len(cells) == len(numeric) > 1 and all(cells[1:]) and not any(pattern)
    raise InvalidInputError("the text has no rows of numbers")


def _numbers_the_columns(cells: list[str], below: Iterable[list[str]]) -> bool:
    """Whether a row is the heading 0, 1, 2… or 1, 2, 3… that data frames write, over samples that are never whole."""
    first = 0 if NUMBER.fullmatch(cells[0]) else 1  # past the heading of an index or a clock
    named = [cell for cell in cells[first:] if cell]
    if not any(named == [str(number) for number in range(start, start + len(named))] for start in (0, 1)):
        return False
    samples = [[cell for cell in row[first:] if cell] for row in below if any(row)]
    is_as_wide = bool(samples) and len(samples[0]) == len(named)
    return is_as_wide and not any(WHOLE_NUMBER.fullmatch(cell) for row in samples for cell in row)


def _check_none_lost(above: list[str], delimiter: str, numeric: tuple[bool, ...], *, are_whole: bool) -> None:
    """Refuse a last line above the samples that may be a damaged row of them, since it would be passed over."""
    filled = [number for number, line in enumerate(above, start=1) if not EMPTY_OR_COMMENT.fullmatch(line)]
    if not filled:
        return
    line = above[filled[-1] - 1]
    cells = split_line(line, delimiter)
    is_as_wide = len(cells) == len(numeric)
    values = [cell for cell in (compress(cells, numeric) if is_as_wide else cells) if cell]
    numbers = [cell for cell in values if NUMBER.fullmatch(cell)]
    has_sample = any(are_whole or not WHOLE_NUMBER.fullmatch(cell) for cell in numbers)
    words = [cell for cell in values if not (NUMBER.fullmatch(cell) or FAULTY_CELL.fullmatch(cell))]
    if words:  # a fact, such as `Gain,0.5`, unless it stands where a row of samples would
        is_damaged = has_sample and is_as_wide and filled[-1] == len(above)
    else:
        is_damaged = has_sample or len(numbers) < len(values)
    if is_damaged:
        raise InvalidInputError(
            f"line {filled[-1]} is neither a heading nor a whole row of samples: {line[:60]!r}. "
            "Mend it, or start it with '# ' if it is a note"
        )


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
