"""Find a snapshot by its rough time, and open it beside its baseline."""

from dataclasses import dataclass
from datetime import datetime

from gearwatch.core.assessment import Assessment
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.tracked import TrackedSnapshot, track
from gearwatch.core.signal.waveform import Snapshot
from gearwatch.services import evidence
from gearwatch.services.runtime import Runtime
from gearwatch.storage import assessments, gearboxes, sampling
from gearwatch.storage.instants import END_OF_TIME, EPOCH, MICROSECOND
from gearwatch.storage.sampling import EVERY_SNAPSHOT


@dataclass(frozen=True)
class Place:
    """One snapshot among its neighbours. `assessment` is None while it waits to be folded in."""

    captured_at: datetime
    first: datetime | None
    previous: datetime | None
    next: datetime | None
    last: datetime | None
    assessment: Assessment | None


@dataclass(frozen=True)
class Opened:
    """`baseline` is the snapshot taken at `baseline_at`, in the same life's baseline and at the nearest duty."""

    posted: Snapshot
    tracked: TrackedSnapshot
    baseline: TrackedSnapshot | None
    baseline_at: datetime | None


def nearest_snapshot(runtime: Runtime, gearbox_id: str, moment: datetime | None) -> Place | None:
    """The newest if no moment is given. None if the gearbox has no snapshot."""
    moment = moment or END_OF_TIME
    with runtime.database.read() as connection:
        key = gearboxes.get(connection, gearbox_id).key
        around = [seek(connection, EVERY_SNAPSHOT, key, moment) for seek in (sampling.last_until, sampling.first_from)]
        at = min((each for each in around if each), key=lambda each: abs(each - moment), default=None)
        if at is None:
            return None
        return Place(
            captured_at=at,
            first=sampling.first_from(connection, EVERY_SNAPSHOT, key, EPOCH),
            previous=sampling.last_until(connection, EVERY_SNAPSHOT, key, at - MICROSECOND),
            next=sampling.first_from(connection, EVERY_SNAPSHOT, key, at + MICROSECOND),
            last=sampling.last_until(connection, EVERY_SNAPSHOT, key, END_OF_TIME),
            assessment=next(iter(assessments.at_times(connection, key, [at])), None),
        )


def open_snapshot(runtime: Runtime, gearbox_id: str, captured_at: datetime) -> Opened:
    with runtime.turn_to_examine():
        gearbox, snapshot = evidence.get_snapshot(runtime, gearbox_id, captured_at)
        baseline_at, baseline = evidence.baseline_snapshot(runtime, gearbox_id, captured_at) or (None, None)
        beside = tracked(baseline, gearbox) if baseline else None
        return Opened(snapshot, tracked(snapshot, gearbox), beside, baseline_at)


def tracked(snapshot: Snapshot, gearbox: Gearbox) -> TrackedSnapshot:
    speed_rpm = gearbox.speed_rpm if snapshot.speed_rpm is None else snapshot.speed_rpm
    return track(snapshot.in_g(gearbox), sample_rate_hz=snapshot.sample_rate_hz, speed_rpm=speed_rpm, gearbox=gearbox)
