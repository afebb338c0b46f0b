"""The start of degradation: a rise that is beyond the scatter, large enough to matter, and that stays."""

import math

import numpy as np

from gearwatch.core.arrays import Integers
from gearwatch.core.condition.comparison import Comparison

LIMIT_SDS = 3.0
FEW_SNAPSHOTS = 4.0  # widens the limit of a thin baseline about as Student's t would
LEAST_RISE_DB = 4.0  # stopping and starting a healthy gearbox moves a few of its lines by almost as much
PROVISIONAL_FACTOR = 2.0  # a baseline of a few hours has not yet seen a night or a weekend
PERSISTENCE = 3  # snapshots in a row
LEAST_PLACES = 3  # bands or lines, on however many channels: one tone that meets a resonance shows on them all
DETUNING_DB = 100.0  # per unit of log speed: a line climbs a resonance's flank at about 1 dB per cent
CLEAR_INDEX = 0.3
FEW_DUTIES = 4
WELL_KNOWN_SNAPSHOTS, WELL_KNOWN_DISTANCE = 100, 0.1


def is_familiar(comparison: Comparison, *, duties: int, provisional: bool) -> bool:
    """Whether a rise at this duty alone can be believed: the drive keeps to a few duties, or this is very well known.

    A variable drive keeps finding speeds at which some tone meets a resonance, and may stay there for hours. Damage
    shows at every speed. While the baseline is provisional, a second duty may be the first of many.
    """
    baseline = comparison.baseline
    if duties <= (1 if provisional else FEW_DUTIES):
        return True
    return baseline.snapshots >= WELL_KNOWN_SNAPSHOTS and comparison.duty.distance(baseline.duty) <= WELL_KNOWN_DISTANCE


def extend_streaks(streaks: Integers | None, comparison: Comparison, *, fresh: bool, provisional: bool) -> Integers:
    """For each entry of the profile, in how many snapshots in a row it has been over its limit."""
    duty, centre = comparison.duty, comparison.baseline.duty
    allowance_db = duty.louder_db(centre) + DETUNING_DB * abs(math.log(duty.speed_rpm / centre.speed_rpm))
    least_db = LEAST_RISE_DB * (PROVISIONAL_FACTOR if provisional else 1.0)
    limit_sds = LIMIT_SDS * (1 + FEW_SNAPSHOTS / max(comparison.baseline.snapshots, 1))
    limit_db = np.maximum(limit_sds * comparison.scatter_db, np.float32(least_db)) + np.float32(allowance_db)
    if streaks is None:
        streaks = np.zeros(limit_db.shape, dtype=np.uint8)
    extended = np.minimum(streaks + np.uint8(fresh), np.uint8(PERSISTENCE)) * (comparison.rise_db > limit_db)
    return np.where(comparison.measured, extended, streaks)


def is_risen(streaks: Integers, index: float, *, doubtful: bool) -> bool:
    """A few bands or lines that have stayed over their limits, or an index so high that it needs no more proof.

    Against a `doubtful` baseline, provisional or of an unfamiliar duty, that index is twice as high.
    """
    clear = index >= CLEAR_INDEX * (PROVISIONAL_FACTOR if doubtful else 1.0)
    return clear or int(np.count_nonzero(streaks.max(axis=0) >= PERSISTENCE)) >= LEAST_PLACES
