"""The record of the index since onset and its fitted parameters, kept in constant time and space."""

from dataclasses import dataclass

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.prognosis.likelihood import WienerFit, fit_wiener
from gearwatch.core.prognosis.priors import TIME_EXPONENT

MAX_KNOTS = 24
FIRST_FIT = 8  # measurements
REFIT_GROWTH = 1.25
SHORTEST_HOURS = 1e-6


@dataclass(frozen=True)
class Wear:
    """The index since onset as a few knots: knot k is the mean of `counts[k]` measurements.

    Old knots are merged first, so the path is kept at a resolution in proportion to its age. Knot 0 is the onset.
    """

    hours: Floats
    levels: Floats
    counts: Floats
    fit: WienerFit | None = None
    next_fit: float = FIRST_FIT


def start_wear(level: float) -> Wear:
    return Wear(np.zeros(1), np.array([level]), np.ones(1))


def add_measurement(wear: Wear, *, hours_since_onset: float, level: float) -> Wear:
    """Add a knot, and refit each time that the record has grown by a quarter."""
    knots = np.empty((3, len(wear.hours) + 1))
    knots[:, :-1] = wear.hours, wear.levels, wear.counts
    knots[:, -1] = max(hours_since_onset, wear.hours[-1] + SHORTEST_HOURS), level, 1.0
    hours, levels, counts = _merge_one_pair(knots) if knots.shape[1] > MAX_KNOTS else knots
    if (count := float(counts.sum())) < wear.next_fit:
        return Wear(hours, levels, counts, wear.fit, wear.next_fit)
    fit = fit_wiener(hours, levels, counts, usual_exponent=TIME_EXPONENT)
    return Wear(hours, levels, counts, fit, count * REFIT_GROWTH)


def _merge_one_pair(knots: Floats) -> Floats:
    """Merge, in place, the neighbours that span the least time for their age. Rows are hours, levels and counts."""
    hours, _, counts = knots
    first = 1 + int(((hours[3:] - hours[:-3]) / (hours[-1] - hours[1:-2])).argmin())
    total = counts[first] + counts[first + 1]
    knots[:2, first] = (knots[:2, first] * counts[first] + knots[:2, first + 1] * counts[first + 1]) / total
    knots[2, first] = total
    knots[:, first + 1 : -1] = knots[:, first + 2 :]
    return knots[:, :-1]


def hours_above(wear: Wear, level: float) -> float:
    """For how long the index has been above `level` without a break."""
    below = np.flatnonzero(wear.levels <= level)
    return float(wear.hours[-1] - wear.hours[below[-1] if below.size else 0])
