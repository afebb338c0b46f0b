"""What was posted with each snapshot, and its features."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from gearwatch.core.signal.units import Unit
from gearwatch.storage import prepared
from gearwatch.storage.tables import snapshots

s = snapshots.c
_INSERT = insert(snapshots)


@dataclass(frozen=True)
class SnapshotRow:
    """`analysis` names everything that the features depend on, so that outdated ones can be told."""

    captured_at: datetime
    sample_rate_hz: float
    unit: Unit
    speed_rpm: float | None
    load: float | None
    digest: bytes
    analysis: str
    packed_features: bytes


_ROWS = select(*(s[name] for name in SnapshotRow.__dataclass_fields__))


def add(connection: Connection, key: int, row: SnapshotRow) -> None:
    prepared.write(connection, _INSERT, {"gearbox_key": key, **vars(row)})


def find(connection: Connection, key: int, captured_at: datetime) -> SnapshotRow | None:
    return next(iter(at_times(connection, key, [captured_at])), None)


def at_times(connection: Connection, key: int, times: Sequence[datetime]) -> list[SnapshotRow]:
    query = _ROWS.where(s.gearbox_key == key, s.captured_at.in_(times)).order_by(s.captured_at)
    return [SnapshotRow(*row) for row in connection.execute(query)]


def between(
    connection: Connection, key: int, *, after: datetime, until: datetime, limit: int, newest_first: bool = False
) -> list[SnapshotRow]:
    query = _ROWS.where(s.gearbox_key == key, s.captured_at > after, s.captured_at <= until)
    order = s.captured_at.desc() if newest_first else s.captured_at.asc()
    return [SnapshotRow(*row) for row in connection.execute(query.order_by(order).limit(limit))]


def count_from(connection: Connection, key: int, since: datetime, *, at_most: int) -> int:
    some = select(s.captured_at).where(s.gearbox_key == key, s.captured_at >= since).limit(at_most)
    return connection.execute(select(func.count()).select_from(some.subquery())).scalar_one()


def units(connection: Connection, key: int) -> Sequence[Unit]:
    return connection.scalars(select(s.unit).where(s.gearbox_key == key).distinct()).all()


def replace_features(connection: Connection, key: int, row: SnapshotRow) -> None:
    this = update(snapshots).where(s.gearbox_key == key, s.captured_at == row.captured_at)
    connection.execute(this.values(analysis=row.analysis, packed_features=row.packed_features))
