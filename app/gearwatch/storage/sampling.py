"""Capture times found by seeking in an index, so that years of snapshots cost no more than a week."""

from datetime import datetime

from sqlalchemy import Connection, Table, bindparam, func, select

from gearwatch.storage.instants import Instant
from gearwatch.storage.tables import snapshots, waveforms

EVERY_SNAPSHOT, WITH_WAVEFORM = snapshots, waveforms  # the choices of `table`


def first_from(connection: Connection, table: Table, key: int, moment: datetime) -> datetime | None:
    at = table.c.captured_at
    query = select(func.min(at)).where(table.c.gearbox_key == key, at >= bindparam("moment", type_=Instant))
    found: datetime | None = connection.scalar(query, {"moment": moment})
    return found


def last_until(connection: Connection, table: Table, key: int, moment: datetime) -> datetime | None:
    at = table.c.captured_at
    found: datetime | None = connection.scalar(select(func.max(at)).where(table.c.gearbox_key == key, at <= moment))
    return found


def spread(
    connection: Connection, table: Table, key: int, *, since: datetime, until: datetime, most: int
) -> list[datetime]:
    """All capture times of the period if there are few, or else at most `most`, evenly spaced, with both ends."""
    at = table.c.captured_at
    within = select(at).where(table.c.gearbox_key == key, at >= since, at <= until).order_by(at)
    earliest = list(connection.scalars(within.limit(most + 1)))
    if len(earliest) <= most:
        return earliest
    first, last = earliest[0], last_until(connection, table, key, until) or earliest[-1]
    targets = (first + (last - first) * (step / (most - 1)) for step in range(most - 1))
    return sorted({first_from(connection, table, key, target) or last for target in targets} | {last})
