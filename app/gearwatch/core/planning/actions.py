"""What to do now about a degrading gearbox."""

from dataclasses import dataclass

import numpy as np

from gearwatch.core.assessment import Action, Diagnosis
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.prognosis.forecast import Forecast

SEVERE_INDEX = 0.4
LEAST_INDEX = 0.15
LIMIT_INDEX = 0.8  # about a quarter of gearboxes fail under it
RECOVERED_SHARE = 0.6
PLANNING_LEADS = 4.0
OUTSIDE_FAULTS = ("imbalance", "misalignment")
OUTSIDE_PROBABILITY = 0.8
HORIZONS = 2.0 ** np.arange(-14, 1.1, 0.5)  # of the age


@dataclass(frozen=True)
class Advice:
    """An action, and the index at which it was first given."""

    action: Action = "none"
    level: float = 0.0


def advise(
    forecast: Forecast, *, standing: Advice, age_hours: float, diagnosis: Diagnosis | None, gearbox: Gearbox
) -> Advice:
    """`replace_now`, `plan_replacement` or `inspect`. The first two stand until the index falls well back."""
    if is_outside_fault(diagnosis):
        return Advice("inspect", forecast.level)
    holds = forecast.level >= RECOVERED_SHARE * standing.level
    if standing.action == "replace_now" and holds:
        return standing
    lead_hours = gearbox.lead_time_hours + gearbox.snapshot_interval_s / 3600  # the next chance to decide is later
    if _is_due(forecast, lead_hours, age_hours, gearbox) and _failure_premium(gearbox) > 0:
        return Advice("replace_now", forecast.level)
    if standing.action == "plan_replacement" and holds:
        return standing
    due_soon = _is_due(forecast, PLANNING_LEADS * lead_hours, age_hours, gearbox)
    return Advice("plan_replacement" if due_soon else "inspect", forecast.level)


def is_outside_fault(diagnosis: Diagnosis | None) -> bool:
    """A new gearbox would shake just the same."""
    return bool(diagnosis and diagnosis.label in OUTSIDE_FAULTS and diagnosis.probability >= OUTSIDE_PROBABILITY)


def _is_due(forecast: Forecast, lead_hours: float, age_hours: float, gearbox: Gearbox) -> bool:
    """Whether the damage will be severe by the end of the lead time, and waiting risks more than it saves.

    An hour's wait saves an hour's share of a replacement's cost, and risks the premium that a failure costs over a
    replacement. The horizons that are tried do not depend on the lead time, so a longer one can only add to them.
    """
    if forecast.level < LEAST_INDEX:
        return False
    drift = float(np.exp(np.log(forecast.drifts) @ forecast.weights))
    coming = forecast.level + drift * float(forecast.wear_time(np.array(lead_hours)))
    if coming < SEVERE_INDEX:
        return False
    if coming >= LIMIT_INDEX:
        return True
    horizons = HORIZONS * max(age_hours, forecast.hours_since_onset)
    horizons = horizons[horizons <= lead_hours]
    saving_per_hour = gearbox.costs_or_assumed.preventive / max(age_hours, forecast.hours_since_onset)
    risks = forecast.failure_probability(horizons)
    over_cap = risks > (gearbox.max_failure_probability or 1.0)
    return bool((over_cap | (risks * _failure_premium(gearbox) > saving_per_hour * horizons)).any())


def _failure_premium(gearbox: Gearbox) -> float:
    """What a failure costs beyond a planned replacement, with the machine down while that is arranged."""
    costs = gearbox.costs_or_assumed
    return costs.corrective - costs.preventive + costs.downtime_per_hour * gearbox.lead_time_hours
