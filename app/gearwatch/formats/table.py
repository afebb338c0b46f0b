"""CSV for people to open in a spreadsheet, where text must never run as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TextIO

from gearwatch.formats.times import format_time

FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")


def write_table(stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come. None is an empty cell and a time is in UTC. Open a file with `newline=""`."""
    writer = csv.writer(stream)
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)


def unguard(cell: str) -> str:
    """The text that `write_table` was given for a cell."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, str) and FORMULA.match(value) and not SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value
