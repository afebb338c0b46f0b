"""What each kind of event does to a tracker."""

from dataclasses import replace

import numpy as np

from gearwatch.core.condition.baseline import forget_channels
from gearwatch.core.condition.clock import Clock
from gearwatch.core.condition.commissioning import main_baseline
from gearwatch.core.condition.screening import overall_rms_g
from gearwatch.core.condition.state import Commissioning, Condition, Inspection, Onset, Tracker
from gearwatch.core.events import Event
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.prognosis.priors import LEAST_FAILURE_LEVEL, LifeSummary
from gearwatch.core.prognosis.wear import hours_above, start_wear


def apply_event(tracker: Tracker, event: Event, gearbox: Gearbox) -> Tracker:
    condition = tracker.condition
    match event.kind:
        case "failure" | "replacement":
            clock = Clock(running_share=tracker.clock.running_share, watched_hours=tracker.clock.watched_hours)
            return Tracker(clock, life_started_at=event.at, renewed=True, latest=tracker.latest)
        case "repair":
            earlier = condition.commissioning.before_repair or condition.baselines
            condition = Condition(Commissioning(before_repair=earlier))
        case "baseline":
            condition = Condition(Commissioning(chosen_end=event.until))
        case "sensor_change":
            condition = _change_sensor(condition, event, gearbox)
        case "inspection":
            condition = _inspect(condition, event, tracker.clock.running_hours)
    return replace(tracker, condition=condition)


def summarise(tracker: Tracker, event: Event, gearbox: Gearbox) -> LifeSummary | None:
    """The life that this event ends. There is none when nothing ran, as between a failure and its replacement."""
    condition, onset = tracker.condition, tracker.condition.onset
    if event.kind not in ("failure", "replacement") or not (condition.baselines or tracker.clock.running_hours):
        return None
    failed, age_hours = event.kind == "failure" and event.cause != "unrelated", tracker.age_hours(gearbox)
    halfway = (condition.level if failed else max(condition.level, 1.0)) / 2
    baseline = main_baseline(condition)
    return LifeSummary(
        ended_at=event.at,
        failed=failed,
        running_hours=age_hours,
        healthy_hours=age_hours - (tracker.clock.running_hours - onset.running_hours) if onset else None,
        closing_hours=hours_above(onset.wear, halfway) if onset and condition.level >= LEAST_FAILURE_LEVEL else None,
        final_index=condition.level if onset or condition.commissioning.ended_at else None,
        time_exponent=onset.wear.fit.time_exponent if onset and onset.wear.fit else None,
        baseline_rms_g=overall_rms_g(baseline) if baseline else None,
    )


def _change_sensor(condition: Condition, event: Event, gearbox: Gearbox) -> Condition:
    """Forget the channel's baseline but not its recent rise, to which the new baseline is anchored."""
    if condition.channels is None:
        return condition
    changed = np.array([event.channel in (None, name) for name in gearbox.vibration_channels])
    return replace(
        condition,
        baselines=tuple(forget_channels(baseline, changed) for baseline in condition.baselines),
        channels=replace(condition.channels, gain_db=condition.channels.gain_db * ~changed),
    )


def _inspect(condition: Condition, event: Event, running_hours: float) -> Condition:
    """Damage that is seen is an onset, whatever the vibration says. A clean finding clears a suspect baseline."""
    period, onset = condition.commissioning, condition.onset
    if event.finding == "no_damage":
        period = replace(period, suspicions=())
    elif event.finding and onset is None:
        onset = Onset(event.at, running_hours, start_wear(condition.level))
    return replace(condition, commissioning=period, onset=onset, inspection=Inspection(event, condition.level))
