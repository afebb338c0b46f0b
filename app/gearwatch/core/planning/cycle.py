"""One renewal cycle under periodic inspection, by quadrature, in the scaled units of `interval`."""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import kve, ndtr, roots_hermitenorm, roots_legendre

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.planning.interval import (
    TAIL_SDS,
    failure_probability,
    fell_back,
    mean_downtime,
    passage_at_scores,
    survival_probability,
    transition_density,
)

MAX_STOPS = 2**48
MAX_NODES = 1200
WORK_PER_STOP = 10_000  # the overhead of a step, in entries of its kernel
NEGLIGIBLE = 1e-5
STEADY_WINDOW_SDS = 10
STEADY_AFTER_STOPS = 25
MAX_STEADY_GAIN_SDS = 40
AGE_SCORES, AGE_WEIGHTS = roots_hermitenorm(7)


class TooManyStopsError(InvalidInputError):
    def __init__(self) -> None:
        super().__init__(
            "this policy cannot be computed: a cycle could hold too many inspections. "
            "Give a longer inspection_interval_hours, or check diffusion_variance against drift"
        )


@dataclass(frozen=True)
class Wear:
    """The scaled process, and how fast the threshold falls per stop."""

    diffusion: float
    time_exponent: float
    threshold_decay: float

    def mean_time_to(self, level: Floats | float) -> Floats:
        """The mean time of the first passage of `level`: a moment of the inverse Gaussian."""
        power, shape = 1 / self.time_exponent, np.minimum(level / self.diffusion, 1e8)
        return np.asarray(level**power * np.sqrt(2 * shape / np.pi) * kve(power - 0.5, shape))


@dataclass(frozen=True)
class Cycle:
    """Expectations over one cycle, for each threshold."""

    length: Floats
    failure_probability: Floats
    downtime: Floats


def expected_cycle(wear: Wear, interval: float, thresholds: Floats, *, max_work: float) -> Cycle:
    """Raises TooManyStopsError before it would compute more than `max_work` kernel entries."""
    if not _is_steady(wear, interval, float(thresholds.min())):
        return _cycle_by_stops(wear, interval, thresholds, max_work)
    if wear.time_exponent != 1 and len(thresholds) == 1:  # steady is then an approximation, and one policy is cheap
        with suppress(TooManyStopsError):
            return _cycle_by_stops(wear, interval, thresholds, max_work / 20)
    return _steady_cycle(wear, interval, thresholds)


def _cycle_by_stops(wear: Wear, interval: float, thresholds: Floats, max_work: float) -> Cycle:
    """Carry the density of the paths still running from stop to stop. Axes are (stop, threshold, node)."""
    stops = _stops_that_matter(wear, interval, thresholds, max_work)
    ages = ((stops * interval) ** wear.time_exponent)[:, None, None]
    gains = np.diff(ages, axis=0)
    spreads = np.sqrt(wear.diffusion * gains)
    limits = thresholds[:, None] * np.exp(-wear.threshold_decay * np.maximum(stops - 1, 0))[:, None, None]
    reach = TAIL_SDS * np.sqrt(wear.diffusion * ages)
    high = np.minimum(ages + reach, limits)[:-1]
    low = np.minimum((ages - reach)[:-1], high)
    count = _node_count(float(((high - low)[1:] / np.minimum(spreads[1:], spreads[:-1])).max(initial=0)))
    if count > MAX_NODES or len(stops) * (len(thresholds) * count * (count + 100) + WORK_PER_STOP) > max_work:
        raise TooManyStopsError
    shares, weights = _unit_nodes(count)
    levels = low + (high - low) * shares
    survival = survival_probability(levels, limits[1:], gains, spreads)
    mass = np.empty_like(levels)
    mass[0] = weights
    for k in range(len(levels) - 1):
        density = transition_density(levels[k], levels[k + 1], gains[k], spreads[k])
        arrived = (mass[k].astype(np.float32)[:, None] @ density)[:, 0] * weights + 1e-200
        mass[k + 1] = arrived * ((mass[k] * survival[k]).sum(axis=1) / arrived.sum(axis=1))[:, None]
    failing = mass * failure_probability(levels, gains, spreads)
    downtime = _downtime(failing, levels, ages[:-1], ages[1:], wear)
    return Cycle(interval * np.diff(stops) @ mass.sum(axis=2), failing.sum(axis=(0, 2)), downtime.sum(axis=(0, 2)))


def _stops_that_matter(wear: Wear, interval: float, thresholds: Floats, max_work: float) -> Floats:
    """Stop 0, then every stop from just before a path could reach a threshold until none is left under one."""

    def first_stop_past(threshold: float, sds: float) -> int:
        def is_past(stop: int) -> bool:
            age = math.exp(min(wear.time_exponent * math.log(stop * interval), 600))
            limit = threshold * math.exp(-wear.threshold_decay * (stop - 1))
            return age + sds * math.sqrt(wear.diffusion * age) >= limit

        bound = next((2**power for power in range(48) if is_past(2**power)), MAX_STOPS)
        return bisect_left(range(bound), True, lo=1, key=is_past)

    first, last = first_stop_past(thresholds.min(), TAIL_SDS), first_stop_past(thresholds.max(), -TAIL_SDS)
    if last == MAX_STOPS or (last - first) * WORK_PER_STOP > max_work:
        raise TooManyStopsError
    return np.array([0, *range(max(first - 1, 1), last + 1)], dtype=float)


def _is_steady(wear: Wear, interval: float, threshold: float) -> bool:
    """Whether the stops near the threshold are all alike, and paths meet it at no particular phase between stops."""
    if wear.threshold_decay:
        return False
    stops = threshold ** (1 / wear.time_exponent) / interval
    gain = wear.time_exponent * threshold / stops
    gain_sds = math.sqrt(gain / wear.diffusion)
    out_of_phase = threshold * wear.diffusion >= 0.6 * gain**2 and gain_sds <= MAX_STEADY_GAIN_SDS
    if wear.time_exponent == 1:
        return out_of_phase or gain_sds <= 1.5
    alike = stops >= STEADY_AFTER_STOPS * max(1, abs(wear.time_exponent - 1)) * (1 + 10 * wear.diffusion / threshold)
    return out_of_phase and alike


def _steady_cycle(wear: Wear, interval: float, thresholds: Floats) -> Cycle:
    """A cycle of any number of like stops, from one linear solve in a window under the threshold.

    The solve gives the visits to each level, and so how paths leave. Paths from below the window have forgotten
    their start. Wald's identity turns the mean level at the last stop into the length. When time is not linear,
    this is averaged over the age at which the threshold is met. Axes are (threshold, age, node).
    """
    limit, exponent = thresholds[:, None, None], wear.time_exponent
    scores, shares = (np.zeros(1), np.ones(1)) if exponent == 1 else (AGE_SCORES, AGE_WEIGHTS)
    age, tilt = passage_at_scores(limit, scores[:, None], wear.diffusion)
    gain = exponent * age ** (1 - 1 / exponent) * interval
    spread = np.sqrt(wear.diffusion * gain)
    width = gain + STEADY_WINDOW_SDS * spread
    floor = limit - width
    nodes, weights = _unit_nodes(_node_count(float((width / spread).max())))
    levels = np.concatenate([np.maximum(floor, 0), floor + width * nodes], axis=2)  # the start, then the window
    weights = np.concatenate([[0], weights])
    moves = (
        transition_density(levels, levels, gain, spread) * (weights * width / (np.sqrt(2 * np.pi) * spread))[:, :, None]
    )
    from_start = (np.arange(len(weights)) == 0) * (floor <= 0)
    from_below = weights * ndtr((floor + gain - levels) / spread)
    visits = np.linalg.solve(np.eye(len(weights)) - moves.swapaxes(2, 3), np.stack([from_start, from_below], axis=3))
    leaving = 1 - survival_probability(levels, limit, gain, spread)
    left = (visits * leaving[..., None]).sum(axis=2, keepdims=True)
    mass = visits[..., 0] + visits[..., 1] * (1 - left[..., 0]) / left[..., 1]
    failing = mass * failure_probability(levels, gain, spread)
    stops_down = _downtime(failing, levels, 0 * gain, gain, replace(wear, time_exponent=1)) / gain
    stops_late = mass * _overshoot(levels, limit, gain, spread) / gain
    share = shares[:, None] * tilt / (shares[:, None] * tilt).sum(axis=1, keepdims=True)
    late, failed, down = ((share * each).sum(axis=(1, 2)) for each in (stops_late, failing, stops_down))
    return Cycle(wear.mean_time_to(thresholds) + interval * late, failed, interval * down)


def _overshoot(start: Floats, threshold: Floats, gain: Floats, spread: Floats) -> Floats:
    """`E[X - threshold; the next stop ends the cycle]`, counting the paths that fail and then fall back."""
    score = (start + gain - threshold) / spread
    density = spread * np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
    never_failed = -np.expm1(-2 * (1 - start) * (1 - threshold) / spread**2)
    reflected = (2 - start + gain - threshold) * fell_back(start, threshold, gain, spread)
    return np.asarray(spread * score * ndtr(score) + density * never_failed + reflected)


def _downtime(failing: Floats, levels: Floats, since: Floats, until: Floats, wear: Wear) -> Floats:
    """The expected downtime that each node adds."""
    matter = failing > NEGLIGIBLE * np.maximum(failing.max(axis=-1, keepdims=True), 1e-4)
    since, until = (np.broadcast_to(age, matter.shape)[matter] for age in (since, until))
    downtime = np.zeros_like(failing)
    distance = np.maximum(1 - levels[matter], 1e-15)
    downtime[matter] = mean_downtime(distance, since, until, diffusion=wear.diffusion, time_exponent=wear.time_exponent)
    return downtime * failing


def _node_count(width_in_spreads: float) -> int:
    return 4 + math.ceil(1.2 * width_in_spreads)


@lru_cache(maxsize=256)
def _unit_nodes(count: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights on 0 to 1."""
    nodes, weights = roots_legendre(count)
    return (nodes + 1) / 2, weights / 2
