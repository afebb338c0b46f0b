"""The tracking fold: (state, features or event) -> (state, assessment), in capture order.

It is pure and reads no clock, so live ingest, a late arrival, a new model and a back-test all give the same answers.
"""

from dataclasses import replace
from datetime import datetime

from gearwatch.core.assessment import Assessment, ChannelFault
from gearwatch.core.condition.clock import advance
from gearwatch.core.condition.commissioning import absorb, can_judge
from gearwatch.core.condition.comparison import Comparison, compare
from gearwatch.core.condition.judging import follow_diagnosis, follow_index, follow_onset
from gearwatch.core.condition.life_events import apply_event, summarise
from gearwatch.core.condition.profile import OVERALL, profile_shape
from gearwatch.core.condition.sensors import started_up
from gearwatch.core.condition.state import Condition, Context, Tracker
from gearwatch.core.condition.verdict import Hearing, conclude
from gearwatch.core.events import Event
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.prognosis.priors import LifeSummary
from gearwatch.core.signal.features import Features, is_standstill


def observe(
    tracker: Tracker, captured_at: datetime, features: Features, context: Context
) -> tuple[Tracker, Assessment]:
    condition, comparison = _compared(tracker.condition, features, context.gearbox)
    hearing = _hearing(comparison, features, context.gearbox)
    running = hearing.any_usable if hearing.any_usable or hearing.stopped else None
    clock = advance(tracker.clock, captured_at, running=running, interval_s=context.gearbox.snapshot_interval_s)
    if hearing.any_usable:
        condition = _taken_in(condition, comparison, features, captured_at, clock.running_hours, context)
    tracker = replace(tracker, clock=clock, life_started_at=tracker.life_started_at or captured_at, condition=condition)
    return conclude(tracker, captured_at, hearing, context)


def record(tracker: Tracker, event: Event, context: Context) -> tuple[Tracker, Assessment | None, LifeSummary | None]:
    """Also gives the assessment as it stands after the event, and the summary of the life that it ends."""
    gearbox, latest = context.gearbox, tracker.latest
    then = replace(
        tracker, clock=advance(tracker.clock, event.at, running=None, interval_s=gearbox.snapshot_interval_s)
    )
    summary = summarise(then, event, gearbox)
    tracker = apply_event(then, event, gearbox)
    if latest is None:
        return tracker, None, summary
    tracker, assessment = conclude(tracker, latest.captured_at, _still_heard(latest, event), context)
    return tracker, assessment, summary


def _compared(condition: Condition, features: Features, gearbox: Gearbox) -> tuple[Condition, Comparison]:
    """Start afresh if the channels or gears have changed, or if the baseline so far was of a machine at rest."""
    if condition.channels and condition.channels.recent_rise_db.shape != profile_shape(features):
        condition = Condition()
    period = condition.commissioning
    settled = bool(period.ended_at or condition.onset)
    comparison = compare(features, condition.baselines, condition.channels, gearbox, settled=settled)
    if not settled and started_up(comparison.profile_db[:, OVERALL], condition.baselines):
        condition = Condition(replace(period, started_at=None, accepted=0, signs=None))
        comparison = compare(features, (), None, gearbox, settled=False)
    return replace(condition, channels=comparison.channels), comparison


def _taken_in(
    condition: Condition,
    comparison: Comparison,
    features: Features,
    at: datetime,
    running_hours: float,
    context: Context,
) -> Condition:
    """Judge first and learn afterwards, so that no snapshot is compared with itself."""
    condition = follow_index(condition, comparison, features, running_hours=running_hours, context=context)
    if can_judge(condition, running_hours, context.gearbox):
        condition = follow_diagnosis(follow_onset(condition, comparison, at=at), comparison, features, context)
    return absorb(condition, comparison, features, at=at, running_hours=running_hours, context=context)


def _hearing(comparison: Comparison, features: Features, gearbox: Gearbox) -> Hearing:
    if comparison.stopped:
        stated = features.stated_speed_rpm
        said_to_run = stated is not None and not is_standstill(stated, gearbox)
        return Hearing(stopped=True, speed_without_vibration=said_to_run, any_usable=False)
    names = gearbox.vibration_channels
    return Hearing(
        any_usable=bool(comparison.usable.any()),
        new_duty=bool(comparison.usable.any() and not comparison.measured.any()),
        faults=tuple(ChannelFault(name, cause) for name, cause in zip(names, comparison.causes, strict=True) if cause),
        clipped=tuple(name for name, clips in zip(names, features.levels.clipped.tolist(), strict=True) if clips),
    )


def _still_heard(latest: Assessment, event: Event) -> Hearing:
    """What of the last snapshot's hearing outlasts the event."""
    if event.kind not in ("inspection", "sensor_change"):
        return Hearing()
    mended = event.kind == "sensor_change"
    faults = tuple(fault for fault in latest.channel_faults if not (mended and event.channel in (None, fault.channel)))
    stopped = latest.state == "stopped"
    deaf = latest.state == "sensor_fault" and latest.health_index is None and faults == latest.channel_faults
    usable = not (stopped or deaf)
    return Hearing(stopped, latest.speed_without_vibration, usable, latest.provisional, faults, latest.clipped_channels)
