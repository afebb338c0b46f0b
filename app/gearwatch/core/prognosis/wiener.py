"""The online Wiener posterior of a degrading gearbox, in constant time and space."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.prognosis.forecast import Forecast, hours_for
from gearwatch.core.prognosis.likelihood import WienerFit, fit_wiener
from gearwatch.core.prognosis.priors import TIME_EXPONENT, TypePrior

MAX_KNOTS = 24
FIRST_FIT = 8  # measurements
REFIT_GROWTH = 1.25
MEMORY_SHARE = 0.35  # the drift is measured over the last third or so of the climb
LEAST_CLIMB = 0.03
REGIME_LOG_SD = 1.3  # how far the drift to come may differ from the recent one
SHAPE_LOG_SD = 0.9  # how far one life strays from the prior's curve, which no history can teach
LEAST_LOG_SD = 0.25
UNTIDY_MISFIT = 0.15  # RMS departure from the power law, as a share of the climb
EVIDENT_VARIANCE = REGIME_LOG_SD**2 + 0.3**2  # the climb is measured to within about 30 %
NOISE_LEVEL = 0.1  # a lower index says nothing of how far the climb has come
SUDDEN_END_SKEW = 1.25  # lives end early by more than they end late
LEAST_DISTANCE = 0.02
SCATTER_RANGE = (0.2, 0.5)  # of a scenario's time to failure, over its mean
SHORTEST_HOURS = 1e-6

LEVEL_NODES = np.array([0.12, 0.5, 0.88])
LEVEL_WEIGHTS = np.array([0.3, 0.4, 0.3])
DRIFT_NODES = np.linspace(-2.25, 2.25, 7)
SKEWED_NODES = np.minimum(DRIFT_NODES, SUDDEN_END_SKEW * DRIFT_NODES)
DRIFT_WEIGHTS = np.exp(-0.5 * DRIFT_NODES**2) / np.exp(-0.5 * DRIFT_NODES**2).sum()
WEIGHTS = np.outer(LEVEL_WEIGHTS, DRIFT_WEIGHTS).ravel()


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
    hours = np.append(wear.hours, max(hours_since_onset, wear.hours[-1] + SHORTEST_HOURS))
    levels, counts = np.append(wear.levels, level), np.append(wear.counts, 1.0)
    if len(hours) > MAX_KNOTS:
        hours, levels, counts = _merge_one_pair(hours, levels, counts)
    wear, count = replace(wear, hours=hours, levels=levels, counts=counts), float(counts.sum())
    if count < wear.next_fit:
        return wear
    fit = fit_wiener(hours, levels, counts, usual_exponent=TIME_EXPONENT)
    return replace(wear, fit=fit, next_fit=count * REFIT_GROWTH)


def _merge_one_pair(hours: Floats, levels: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Merge the neighbours that span the least time for their age."""
    first = 1 + int(np.argmin((hours[3:] - hours[:-3]) / (hours[-1] - hours[1:-2])))
    knots = np.stack([hours, levels, counts])
    total = counts[first] + counts[first + 1]
    knots[:2, first] = (knots[:2, first] * counts[first] + knots[:2, first + 1] * counts[first + 1]) / total
    knots[2, first] = total
    knots[:, first + 1 : -1] = knots[:, first + 2 :]
    return knots[0, :-1], knots[1, :-1], knots[2, :-1]


def hours_above(wear: Wear, level: float) -> float:
    """For how long the index has been above `level` without a break."""
    below = np.flatnonzero(wear.levels <= level)
    return float(wear.hours[-1] - wear.hours[below[-1] if below.size else 0])


def forecast_wear(
    wear: Wear, *, level: float, hours_since_onset: float, life_hours: float, prior: TypePrior
) -> Forecast:
    """Weigh the time to failure at the recent drift against the prior's, and spread the result into scenarios.

    `life_hours` is the scale of this gearbox's life. By the prior, the time left goes as the distance still to climb
    over the distance climbed.
    """
    now, seen = max(hours_since_onset, SHORTEST_HOURS), max(float(wear.hours[-1]), SHORTEST_HOURS)
    fit = wear.fit or WienerFit(prior.time_exponent, 0.0, 0.0, 0.0)
    exponent = fit.time_exponent
    failure_levels = np.maximum(prior.failure_level.quantiles_above(level, LEVEL_NODES), level + LEAST_DISTANCE)
    distances = failure_levels - level

    drift, evidence_variance = _recent_drift(wear, fit, level=level, now=seen)
    by_evidence = hours_for(distances / drift, since_onset=seen, exponent=exponent)
    by_prior = max(life_hours, now) * prior.closing_share.median * distances / max(level, NOISE_LEVEL)
    prior_variance = prior.closing_share.log_sd**2 + SHAPE_LOG_SD**2
    trust = prior_variance / (prior_variance + evidence_variance)
    log_sd = max(math.sqrt(trust * evidence_variance) * _untidiness(wear, level, exponent), LEAST_LOG_SD)
    spread = np.exp(log_sd * SKEWED_NODES)
    hours = np.outer(by_evidence**trust * by_prior ** (1 - trust), spread).ravel()
    hours *= hours / (hours + max(now - seen, 0.0))  # wear went on unseen, and the gearbox has outlasted it

    wear_times = now**exponent * np.expm1(exponent * np.log1p(hours / now))
    distances = distances.repeat(len(DRIFT_NODES))
    unit_scatter = distances**2 / wear_times
    low, high = SCATTER_RANGE
    return Forecast(
        level=level,
        hours_since_onset=now,
        time_exponent=exponent,
        weights=WEIGHTS,
        drifts=distances / wear_times,
        diffusion_variances=np.clip(fit.diffusion_variance, low**2 * unit_scatter, high**2 * unit_scatter),
        failure_levels=level + distances,
        basis="evidence" if evidence_variance < EVIDENT_VARIANCE else "prior",
    )


def _untidiness(wear: Wear, level: float, exponent: float) -> float:
    """From 0 for a long climb that has kept to its power law, to 1 for one of steps and rests, or a short one."""
    if len(wear.hours) < MAX_KNOTS:
        return 1.0
    climbs = wear.levels - wear.levels[0]
    climb = max(level - float(wear.levels[0]), LEAST_CLIMB)
    misfits = climbs / climb - (wear.hours / wear.hours[-1]) ** exponent
    return min(math.sqrt(misfits**2 @ wear.counts / wear.counts.sum()) / UNTIDY_MISFIT, 1.0)


def _recent_drift(wear: Wear, fit: WienerFit, *, level: float, now: float) -> tuple[float, float]:
    """The likeliest drift over the last part of the climb, and the variance of its logarithm as a guide to the future.

    The past is forgotten by wear, not by time: a jump shortens the memory at once, and a plateau lengthens it.
    """
    climb = max(MEMORY_SHARE * level, 4 * math.sqrt(fit.noise_variance), LEAST_CLIMB)
    lower = np.flatnonzero(wear.levels[:-1] <= level - climb)
    knot = int(lower[-1]) if lower.size else 0
    climbed = max(level - float(wear.levels[knot]), LEAST_CLIMB / 10)
    wear_time = max(now**fit.time_exponent - float(wear.hours[knot]) ** fit.time_exponent, 1e-18)
    return climbed / wear_time, REGIME_LOG_SD**2 + (LEAST_CLIMB**2 + 2 * fit.noise_variance) / climbed**2
