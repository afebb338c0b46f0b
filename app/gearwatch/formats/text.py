"""Delimited text with a column for each channel, parsed by Arrow."""

import codecs
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.signal.waveform import MAX_RATE_HZ, MAX_VALUES, MIN_RATE_HZ
from gearwatch.formats.clock import check_unbroken, is_ramp, rate_from_clock
from gearwatch.formats.contents import Contents, Selection, Track, check_size, join_tracks, spectrum_error
from gearwatch.formats.text_layout import EMPTY_OR_COMMENT, NUMBER, Layout, find_layout, split_line

CLOCK_NAME = re.compile(r"(t|x_value|seconds|(rel(ative)?[ _]?|elapsed[ _]?)?time(stamp)?|zeit|temps)([ _/]+\w{1,12})?")
FREQUENCY_NAME = re.compile(r"(freq\w*|fréquence|f_hz|hz)\b.*")
PASSED_OVER = re.compile(EMPTY_OR_COMMENT.pattern.encode())
LINE_END = re.compile(rb"\r\n|\r|\n")


def read_text(body: bytes, selection: Selection) -> Contents:
    layout = find_layout(body)
    numeric = [column for column, is_numeric in enumerate(layout.numeric) if is_numeric]
    chosen = selection.indices(len(layout.numeric))
    if selection.columns is None:
        chosen = numeric
    if len(body) > 2 * MAX_VALUES:
        check_size((max(body.count(b"\n"), body.count(b"\r")) - layout.first_line - 1) * len(chosen))
    if layout.unit_label(numeric[0]).lower().endswith("hz") or _is_named(layout, numeric[0], FREQUENCY_NAME):
        raise spectrum_error("its first column is frequency")
    clock = next((column for column in numeric if _is_named(layout, column, CLOCK_NAME)), None)
    values = _parse(body, layout, sorted({*chosen, *([] if clock is None else [clock])}))
    if clock is not None and not _runs_forward(values[clock]):
        clock = None
    if selection.columns is None:
        if clock is not None:
            check_unbroken(values[clock])
            chosen.remove(clock)
        if len(chosen) > (selection.channels or 1) and is_ramp(values[chosen[0]]):
            del chosen[0]  # row numbers, or a clock with no heading to give its unit
    rate_hz = None if clock is None else _rate_hz(values[clock], layout.seconds_per_unit(clock))
    return join_tracks([Track(values[column], rate_hz, layout.unit_label(column)) for column in chosen])


def _is_named(layout: Layout, column: int, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(name) for name in layout.names(column))


def _runs_forward(times: Floats) -> bool:
    """Whether a column headed like a clock is one. `Time signal` may well head a channel."""
    return bool(np.count_nonzero(times[1:] < times[:-1]) <= len(times) // 20)


def _rate_hz(times: Floats, seconds_per_unit: float | None) -> float | None:
    rate_hz = rate_from_clock(times, seconds_per_unit=seconds_per_unit or 1.0)
    # A clock with no unit is in seconds only if that gives a usable rate; in milliseconds it then could not.
    if seconds_per_unit is None and rate_hz is not None and not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        return None
    return rate_hz


def _parse(body: bytes, layout: Layout, columns: list[int]) -> dict[int, Floats]:
    line_ends = [match.end() for match in islice(LINE_END.finditer(body), layout.first_line)]
    rows = body[line_ends[-1] :] if line_ends else body.removeprefix(codecs.BOM_UTF8)
    with suppress(pa.ArrowInvalid):  # only untidy text pays for tidying
        return _parse_even_rows(rows, layout, columns)
    try:
        return _parse_even_rows(_tidy(rows, layout.delimiter), layout, columns)
    except pa.ArrowInvalid as error:
        raise InvalidInputError(_first_fault(rows, layout, columns) or f"unreadable text: {error!s:.200}") from error


def _parse_even_rows(rows: bytes, layout: Layout, columns: list[int]) -> dict[int, Floats]:
    table = arrow_csv.read_csv(
        pa.BufferReader(rows),
        arrow_csv.ReadOptions(use_threads=False, column_names=[str(column) for column in range(len(layout.numeric))]),
        arrow_csv.ParseOptions(delimiter=layout.delimiter),
        arrow_csv.ConvertOptions(
            column_types={str(column): pa.float64() for column in columns},
            include_columns=[str(column) for column in columns],
            decimal_point=layout.decimal,
            null_values=[],
        ),
        memory_pool=pa.system_memory_pool(),
    )
    return {column: np.concatenate([np.from_dlpack(part) for part in table[str(column)].chunks]) for column in columns}


def _tidy(rows: bytes, delimiter: str) -> bytes:
    """The rows without empty lines and comments, and with runs of blanks as one delimiter where blanks delimit."""
    lines = (line for line in rows.splitlines() if not PASSED_OVER.fullmatch(line))
    return b"\n".join((b" ".join(line.split()) for line in lines) if delimiter == " " else lines)


def _first_fault(rows: bytes, layout: Layout, columns: list[int]) -> str | None:
    other_mark = "." if layout.decimal == "," else ","
    for number, line in enumerate(rows.splitlines(), start=layout.first_line + 1):
        if PASSED_OVER.fullmatch(line):
            continue
        cells = split_line(line.decode(errors="replace"), layout.delimiter)
        if len(cells) != len(layout.numeric):
            return f"line {number} has {len(cells)} columns, where the other rows have {len(layout.numeric)}"
        for column in columns:
            if not NUMBER.fullmatch(cells[column]) or other_mark in cells[column]:
                return f"line {number}, column {column + 1}: {cells[column][:40]!r} is not a number like the others"
    return None
