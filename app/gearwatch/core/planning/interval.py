"""What a Wiener process does between two stops.

Everything is scaled so that the drift is 1 and failure is at 1: `X = s + sqrt(diffusion) B(s)`, where `s = t^b`
and `t` is in units of the time that the mean path takes to fail.
"""

import numpy as np
from scipy.special import erfcx, ndtr, roots_legendre

from gearwatch.core.arrays import Floats

TAIL_SDS = 4.8
PASSAGE_NODES, PASSAGE_WEIGHTS = roots_legendre(14)


def failure_probability(start: Floats, gain: Floats | float, spread: Floats | float) -> Floats:
    """The probability of reaching 1 in an interval whose increment has mean `gain` and deviation `spread`."""
    return np.asarray(ndtr((start + gain - 1) / spread) + fell_back(start, 1.0, gain, spread))


def survival_probability(start: Floats, threshold: Floats, gain: Floats | float, spread: Floats | float) -> Floats:
    """The probability of ending the interval under `threshold` without having reached 1."""
    return np.asarray(
        np.maximum(ndtr((threshold - start - gain) / spread) - fell_back(start, threshold, gain, spread), 0)
    )


def fell_back(start: Floats, threshold: Floats | float, gain: Floats | float, spread: Floats | float) -> Floats:
    """The probability of reaching 1 and yet ending under `threshold`, by reflection, in a form that cannot overflow."""
    exponent = ((threshold - start - gain) ** 2 / 2 + 2 * (1 - start) * (1 - threshold)) / spread**2
    return np.asarray(np.exp(-exponent) * erfcx((2 - start + gain - threshold) / (spread * np.sqrt(2))) / 2)


def transition_density(start: Floats, end: Floats, gain: Floats | float, spread: Floats | float) -> Floats:
    """The density of going from each `start` to each `end` without reaching 1, up to a factor; axes (…, start, end).

    It is a Gaussian times the Brownian-bridge factor `1 - exp(-2 (1 - start)(1 - end) / spread²)`.
    """
    scale, origin = np.sqrt(2) * spread, end[..., :1]
    density = _column((start + gain - origin) / scale) - _row((end - origin) / scale)
    np.square(density, out=density)
    np.exp(-np.minimum(density, 60, out=density), out=density)
    closeness = _column(2 * (1 - start) / scale) * _row(2 * (1 - end) / scale)
    if closeness.min() < 16:
        density *= 1 - np.exp(-np.minimum(closeness, 60, out=closeness))
    return density


def mean_downtime(distance: Floats, since: Floats, until: Floats, *, diffusion: float, time_exponent: float) -> Floats:
    """The time from failure to the next stop, given a failure between the stops at `s = since` and `s = until`."""
    gain = until - since
    latest = np.minimum((gain - distance) / np.sqrt(diffusion * gain), TAIL_SDS)
    earliest = -np.hypot(np.minimum(latest, 0), TAIL_SDS)
    scores = earliest[:, None] + (latest - earliest)[:, None] * (PASSAGE_NODES + 1) / 2
    passage, tilt = passage_at_scores(distance[:, None], scores, diffusion)
    weights = PASSAGE_WEIGHTS * tilt * np.exp(-(scores**2) / 2)
    failed_at = (weights * (since[:, None] + passage) ** (1 / time_exponent)).sum(axis=1) / weights.sum(axis=1)
    return np.asarray(until ** (1 / time_exponent) - failed_at)


def passage_at_scores(distance: Floats, scores: Floats, diffusion: float) -> tuple[Floats, Floats]:
    """First-passage times `S` at `z = (S - distance) / sqrt(diffusion S)`, and the density of z over a normal one.

    In z the passage is nearly normal however small the diffusion, so a few nodes integrate over it.
    """
    half = np.abs(scores) * np.sqrt(diffusion / distance / 4)
    ratio = np.square(half + np.sqrt(half * half + 1))
    np.reciprocal(ratio, out=ratio, where=scores < 0)
    return distance * ratio, 2 / (1 + ratio)


def _column(values: Floats) -> Floats:
    return values.astype(np.float32)[..., :, None]


def _row(values: Floats) -> Floats:
    return values.astype(np.float32)[..., None, :]
