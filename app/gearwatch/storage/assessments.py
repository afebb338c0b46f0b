"""The assessment of each snapshot."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from gearwatch.core.assessment import Assessment
from gearwatch.storage import codec, prepared
from gearwatch.storage.tables import assessments

a = assessments.c
_INSERT = insert(assessments)


def add(connection: Connection, key: int, items: Sequence[Assessment]) -> None:
    rows = [
        {
            "gearbox_key": key,
            "captured_at": item.captured_at,
            "health_index": item.health_index,
            "in_baseline": item.provisional or item.state == "learning",
            "packed": codec.encode(item),
        }
        for item in items
    ]
    prepared.write(connection, _INSERT, *rows)


def remove(connection: Connection, key: int, *, after: datetime, until: datetime) -> None:
    connection.execute(delete(assessments).where(a.gearbox_key == key, a.captured_at > after, a.captured_at <= until))


def latest_until(connection: Connection, key: int, moment: datetime) -> Assessment | None:
    query = select(a.packed).where(a.gearbox_key == key, a.captured_at <= moment).order_by(a.captured_at.desc())
    packed = connection.scalar(query.limit(1))
    return codec.decode(packed, Assessment) if packed else None


def at_times(connection: Connection, key: int, times: Sequence[datetime]) -> list[Assessment]:
    query = select(a.packed).where(a.gearbox_key == key, a.captured_at.in_(times)).order_by(a.captured_at)
    return [codec.decode(packed, Assessment) for packed in connection.scalars(query)]


def baseline_times(connection: Connection, key: int) -> set[datetime]:
    return set(connection.scalars(select(a.captured_at).where(a.gearbox_key == key, a.in_baseline)))


def baseline_between(
    connection: Connection, key: int, start: datetime, end: datetime, *, limit: int
) -> list[Assessment]:
    """The first assessments of a baseline, after `start` and before `end`."""
    query = select(a.packed).where(a.in_baseline, a.gearbox_key == key, a.captured_at > start, a.captured_at < end)
    return [
        codec.decode(packed, Assessment) for packed in connection.scalars(query.order_by(a.captured_at).limit(limit))
    ]


def judged_times(connection: Connection, key: int) -> set[datetime]:
    """When the gearbox was running, with a good channel and a baseline."""
    return set(connection.scalars(select(a.captured_at).where(a.gearbox_key == key, a.health_index.is_not(None))))
