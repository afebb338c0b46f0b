"""The Wiener posterior of a degrading gearbox: its recent drift weighed against the prior, as scenarios."""

import math

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.prognosis.forecast import Forecast, hours_for, wear_time_in
from gearwatch.core.prognosis.likelihood import WienerFit
from gearwatch.core.prognosis.priors import TypePrior
from gearwatch.core.prognosis.wear import MAX_KNOTS, SHORTEST_HOURS, Wear

# On the scale of the index
LEAST_CLIMB = 0.03
LEAST_DISTANCE = 0.02
NOISE_LEVEL = 0.1  # a lower index says nothing of how far the climb has come

# Shares of the climb
MEMORY_SHARE = 0.35  # over which the recent drift is measured
UNTIDY_MISFIT = 0.15  # the RMS departure from the power law of a climb of steps and rests

# Of the logarithm of the time to failure
REGIME_LOG_SD = 1.3  # how far the pace to come may differ from the recent one
SHAPE_LOG_SD = 0.9  # how far one life strays from the prior's curve, which no history can teach
LEAST_LOG_SD = 0.25
EVIDENT_VARIANCE = REGIME_LOG_SD**2 + 0.5**2  # the climb is at least twice its own error
SUDDEN_END_SKEW = 1.25  # lives end early by more than they end late

# The scenarios: three quantiles of the failure level, by seven normal scores of the time to failure
LEVEL_NODES, LEVEL_WEIGHTS = np.array([0.12, 0.5, 0.88]), np.array([0.3, 0.4, 0.3])
TIME_NODES = np.linspace(-2.25, 2.25, 7)
TIME_WEIGHTS = np.exp(-0.5 * TIME_NODES**2) / np.exp(-0.5 * TIME_NODES**2).sum()
SKEWED_NODES = np.minimum(TIME_NODES, SUDDEN_END_SKEW * TIME_NODES)
WEIGHTS = np.outer(LEVEL_WEIGHTS, TIME_WEIGHTS).ravel()
LEAST_SCATTER, MOST_SCATTER = 0.2, 0.5  # of one scenario's time to failure, over its mean


def forecast_wear(
    wear: Wear, *, level: float, hours_since_onset: float, life_hours: float, prior: TypePrior
) -> Forecast:
    """Average the logarithms of two times to failure, the recent drift's and the prior's, by their precisions.

    `life_hours` is the scale of this gearbox's life. By the prior, the time left goes as the distance still to climb
    over the distance climbed.
    """
    now, seen = max(hours_since_onset, SHORTEST_HOURS), max(float(wear.hours[-1]), SHORTEST_HOURS)
    fit = wear.fit or WienerFit(prior.time_exponent, drift=0.0, diffusion_variance=0.0, noise_variance=0.0)
    exponent = fit.time_exponent
    distances = np.maximum(prior.failure_level.quantiles_above(level, LEVEL_NODES) - level, LEAST_DISTANCE)

    drift, evidence_variance = _recent_drift(wear, fit, level=level, now=seen)
    by_evidence = hours_for(distances / drift, since_onset=seen, exponent=exponent)
    by_prior = distances * (max(life_hours, now) * prior.closing_share.median / max(level, NOISE_LEVEL))
    prior_variance = prior.closing_share.log_sd**2 + SHAPE_LOG_SD**2
    trust = prior_variance / (prior_variance + evidence_variance)
    log_sd = max(math.sqrt(trust * evidence_variance) * _untidiness(wear, level, exponent), LEAST_LOG_SD)

    hours = ((by_evidence**trust * by_prior ** (1 - trust))[:, None] * np.exp(log_sd * SKEWED_NODES)).ravel()
    if now > seen:
        hours *= hours / (hours + now - seen)  # wear went on unseen, and the gearbox has outlasted it
    distances = distances.repeat(len(TIME_NODES))
    drifts = distances / wear_time_in(hours, since_onset=now, exponent=exponent)
    return Forecast(
        level=level,
        hours_since_onset=now,
        time_exponent=exponent,
        weights=WEIGHTS,
        drifts=drifts,
        diffusion_variances=_bounded_diffusion(fit.diffusion_variance, drifts, distances),
        failure_levels=level + distances,
        basis="evidence" if evidence_variance < EVIDENT_VARIANCE else "prior",
    )


def _bounded_diffusion(fitted: float, drifts: Floats, distances: Floats) -> Floats:
    """Enough for neighbouring scenarios to overlap, and not so much that a past jump counts twice.

    A first passage scatters about its mean by the share σ / √(λd).
    """
    unit = drifts * distances
    bounded: Floats = np.minimum(np.maximum(fitted, LEAST_SCATTER**2 * unit), MOST_SCATTER**2 * unit)
    return bounded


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
    lower = (wear.levels[:-1] <= level - climb).nonzero()[0]
    knot = int(lower[-1]) if lower.size else 0
    climbed = max(level - float(wear.levels[knot]), LEAST_CLIMB / 10)
    wear_time = max(now**fit.time_exponent - float(wear.hours[knot]) ** fit.time_exponent, 1e-18)
    return climbed / wear_time, REGIME_LOG_SD**2 + (LEAST_CLIMB**2 + 2 * fit.noise_variance) / climbed**2
