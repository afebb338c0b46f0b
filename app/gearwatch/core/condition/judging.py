"""What one comparison does to the index, the onset and the diagnosis."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from gearwatch.core.assessment import Diagnosis
from gearwatch.core.condition import onset as detector
from gearwatch.core.condition.comparison import Comparison
from gearwatch.core.condition.health_index import gear_line_index, network_input
from gearwatch.core.condition.profile import LINES
from gearwatch.core.condition.state import Condition, Context, Onset
from gearwatch.core.condition.trend import extend_trend
from gearwatch.core.diagnosis.tracking import diagnose
from gearwatch.core.prognosis.wear import add_measurement, start_wear
from gearwatch.core.signal.features import Features

LEAST_CALM, MOST_CALM = 12, 2000  # snapshots
RELAPSE_FACTOR = 4
LABEL_SHARE = 0.25  # of each new snapshot in the owner's labels


def follow_index(
    condition: Condition, comparison: Comparison, features: Features, *, running_hours: float, context: Context
) -> Condition:
    """A channel that cannot be used keeps its last index, so that losing it causes no jump."""
    rise_db, scatter_db, levels = comparison.rise_db, comparison.scatter_db, features.levels
    inputs = network_input(
        rise_db, scatter_db, bands=levels.bands_db.shape[1], envelope_bands=levels.envelope_db.shape[1]
    )
    by_channel = context.health_model(inputs, gear_line_index(rise_db, scatter_db, context.gearbox))
    if condition.trend:
        by_channel = np.where(comparison.usable, by_channel, condition.trend.by_channel)
    return replace(condition, trend=extend_trend(condition.trend, by_channel, running_hours=running_hours))


def follow_onset(condition: Condition, comparison: Comparison, *, at: datetime) -> Condition:
    """Open a spell of degradation, add to it, or withdraw it once it has been calm for as long as it lasted."""
    trend, onset = condition.trend, condition.onset
    assert trend is not None
    provisional = condition.commissioning.ended_at is None
    familiar = detector.is_familiar(comparison, duties=len(condition.baselines), provisional=provisional)
    fresh = familiar or condition.witness is None or comparison.duty.distance(condition.witness) > 1
    streaks = detector.extend_streaks(condition.streaks, comparison, fresh=fresh, provisional=provisional)
    condition = replace(condition, streaks=streaks, witness=comparison.duty if fresh else condition.witness)
    index = trend.confirmed
    risen = detector.is_risen(streaks, index, doubtful=provisional or not familiar)
    if onset is None:
        if not risen:
            return condition
        before = trend.readings[-detector.PERSISTENCE - 1 :][0]
        onset = Onset(at, before.running_hours, start_wear(min(before.index, index)))
    elif not risen and _has_passed(onset, condition):
        return replace(condition, onset=None, withdrawn_onsets=condition.withdrawn_onsets + 1)
    hours = trend.readings[-1].running_hours - onset.running_hours
    wear = add_measurement(onset.wear, hours_since_onset=hours, level=index)
    onset = replace(onset, wear=wear, risen=onset.risen + risen, calm=0 if risen else onset.calm + 1)
    return replace(condition, onset=onset)


def _has_passed(onset: Onset, condition: Condition) -> bool:
    """Calm cannot undo damage that was seen. Each relapse needs more of it, so alarms do not flap."""
    finding = condition.inspection.event.finding if condition.inspection else None
    if finding in ("minor_damage", "severe_damage"):
        return False
    return onset.calm >= min(max(onset.risen, LEAST_CALM * RELAPSE_FACTOR**condition.withdrawn_onsets), MOST_CALM)


def follow_diagnosis(condition: Condition, comparison: Comparison, features: Features, context: Context) -> Condition:
    """The owner's own labels, where there are any, name the fault. The lines still name the part and the reasons."""
    evidence, diagnosis = condition.evidence, condition.diagnosis
    good = comparison.measured.any(axis=1) & np.array([cause is None for cause in comparison.causes])
    if context.diagnosis_model and good.any():
        evidence, diagnosis = diagnose(
            evidence,
            features.lines,
            baseline_db=comparison.baseline.known_mean_db[:, LINES],
            baseline_sd_db=comparison.scatter_db[:, LINES],
            good_channels=good,
            degrading=condition.onset is not None,
            gearbox=context.gearbox,
            model=context.diagnosis_model,
        )
    labels = {
        label: (1 - LABEL_SHARE) * condition.labels.get(label, probability) + LABEL_SHARE * probability
        for label, probability in features.labels.items()
    }
    if labels:
        label = max(labels, key=labels.__getitem__)
        diagnosis = replace(diagnosis or Diagnosis(label, None, 0.0), label=label, probability=labels[label])
    return replace(condition, evidence=evidence, diagnosis=diagnosis, labels=labels)
