"""The assessment that a tracker stands for: its state, remaining life and action."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from gearwatch.core.assessment import Assessment, ChannelFault, LifeQuantiles, State
from gearwatch.core.condition.commissioning import can_judge
from gearwatch.core.condition.outlook import forecast_of, usual_life_hours
from gearwatch.core.condition.state import Condition, Context, Tracker
from gearwatch.core.condition.wording import reasons_for
from gearwatch.core.planning.actions import LIMIT_INDEX, StandingAction, advise
from gearwatch.core.prognosis.forecast import QUANTILES, Forecast

REINSPECT_RISE = 0.1  # of the index since the last inspection


@dataclass(frozen=True)
class Hearing:
    """What the sensors made of the latest snapshot. `new_duty` is true when nothing in it had a baseline yet."""

    stopped: bool = False
    speed_without_vibration: bool = False
    any_usable: bool = True
    new_duty: bool = False
    faults: tuple[ChannelFault, ...] = ()
    clipped: tuple[str, ...] = ()


def conclude(tracker: Tracker, at: datetime, hearing: Hearing, context: Context) -> tuple[Tracker, Assessment]:
    condition, gearbox = tracker.condition, context.gearbox
    forecast = forecast_of(tracker, context)
    advice = _advice(tracker, forecast, context)
    judged = can_judge(condition, tracker.clock.running_hours, gearbox) and condition.trend is not None
    life, risk = None, None
    if forecast:
        life = forecast.quantiles()
        risk = float(forecast.failure_probability(np.array(gearbox.lead_time_hours)))
    elif judged:
        life = _life_by_age(tracker, context)
    assessment = Assessment(
        captured_at=at,
        state=_state(condition, advice, hearing, judged=judged),
        health_index=condition.level if judged and hearing.any_usable else None,
        remaining_life_hours=life,
        diagnosis=condition.diagnosis,
        action="check_sensor" if advice.action == "none" and hearing.faults else advice.action,
        failure_risk=risk,
        life_basis=forecast.basis if forecast else "prior" if life else None,
        running_share=tracker.clock.running_share,
        onset_at=condition.degrading_since,
        provisional=condition.commissioning.ended_at is None or hearing.new_duty,
        channel_faults=hearing.faults,
        clipped_channels=hearing.clipped,
        speed_without_vibration=hearing.speed_without_vibration,
    )
    assessment = replace(assessment, reasons=tuple(reasons_for(assessment, condition, gearbox)))
    return replace(tracker, condition=replace(condition, advice=advice), latest=assessment), assessment


def _advice(tracker: Tracker, forecast: Forecast | None, context: Context) -> StandingAction:
    condition, inspection = tracker.condition, tracker.condition.inspection
    if inspection and inspection.event.finding == "severe_damage":
        return StandingAction("replace_now", condition.level)
    if forecast is None:
        return StandingAction()
    advice = advise(
        forecast,
        sustained_level=condition.trend.sustained if condition.trend else 0.0,
        standing=condition.advice,
        age_hours=tracker.age_hours(context.gearbox),
        diagnosis=condition.diagnosis,
        gearbox=context.gearbox,
    )
    if advice.action == "inspect" and _was_inspected(condition):
        return StandingAction()
    return advice


def _was_inspected(condition: Condition) -> bool:
    """An inspection answers an onset until the index has moved on."""
    inspection, since = condition.inspection, condition.degrading_since
    if inspection is None or since is None:
        return False
    return inspection.event.at >= since and condition.level < inspection.level + REINSPECT_RISE


def _state(condition: Condition, advice: StandingAction, hearing: Hearing, *, judged: bool) -> State:
    if hearing.stopped:
        return "stopped"
    if not hearing.any_usable:
        return "sensor_fault"
    if advice.action == "replace_now" or (condition.onset and condition.level >= LIMIT_INDEX):
        return "critical"
    if condition.degrading_since:
        return "degrading"
    if hearing.faults:
        return "sensor_fault"
    return "healthy" if judged else "learning"


def _life_by_age(tracker: Tracker, context: Context) -> LifeQuantiles | None:
    """For a healthy gearbox: the type's life, given that this one has lasted so far. It never drives an action."""
    life = usual_life_hours(context)
    if life is None:
        return None
    age_hours = tracker.age_hours(context.gearbox)
    return LifeQuantiles(*(life.quantiles_above(age_hours, np.array(QUANTILES)) - age_hours).tolist())
