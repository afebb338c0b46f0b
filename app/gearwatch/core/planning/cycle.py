"""Renewal cycles under periodic inspection, many at once, by quadrature, in the scaled units of `interval`."""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from gearwatch.core.arrays import Booleans, Floats, Integers
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.planning.interval import Effort, normal_density, passage, time_lead, transition_density, unit_nodes
from gearwatch.core.planning.steady import MAX_GAIN_SDS, steady_ending
from gearwatch.core.planning.stops import Steps, Wear, lay_out_steps, stop_range

STEADY_AFTER_STOPS = 24
MAX_NODES = 1500
MAX_TAIL_SDS = 7
SMALL_BATCH, LARGE_BATCH = 1e5, 1e6  # entries of the transition densities


class TooManyStopsError(InvalidInputError):
    def __init__(self) -> None:
        super().__init__(
            "this policy cannot be computed: a cycle could hold too many inspections. "
            "Give a longer inspection_interval_hours, or check diffusion_variance against drift"
        )


class Cycles(NamedTuple):
    """Expectations over one cycle, for each policy."""

    length: Floats
    failure_probability: Floats
    downtime: Floats


def expected_cycles(wear: Wear, intervals: Floats, thresholds: Floats, effort: Effort) -> Cycles:
    """The cycle of each pair of an interval and a threshold."""
    # With much diffusion, rare slow paths hold much of the mean life.
    wider = math.sqrt(effort.tail_sds**2 + 2 * math.log1p(wear.diffusion) / min(wear.time_exponent, 1))
    effort = replace(effort, tail_sds=min(wider, MAX_TAIL_SDS))
    first, last = stop_range(wear, intervals, thresholds, effort)
    are_alike = wear.time_exponent == 1 and not wear.threshold_decay
    steady = are_alike & (last - first > STEADY_AFTER_STOPS) & (intervals <= wear.diffusion * MAX_GAIN_SDS**2)
    cycles = np.empty((3, len(intervals)))
    if steady.any():
        cycles[:, steady] = _steady_cycles(wear, intervals[steady], thresholds[steady], effort)
    if (rest := ~steady).any():
        steps = lay_out_steps(wear, intervals[rest], first[rest], last[rest], effort)
        cycles[:, rest] = _stepped_cycles(wear, intervals[rest], thresholds[rest], steps, effort)
    return Cycles(cycles[0], cycles[1].clip(0, 1), cycles[2])


def _steady_cycles(wear: Wear, intervals: Floats, thresholds: Floats, effort: Effort) -> Cycles:
    """With linear time and a static threshold, the mean level at the last stop is the length: Wald's identity."""
    ending = steady_ending(thresholds, intervals, wear.diffusion, effort, fall=np.zeros_like(intervals), start=0)
    return Cycles(thresholds + ending.overshoot, ending.failure_probability, intervals * ending.downtime)


def _stepped_cycles(wear: Wear, intervals: Floats, thresholds: Floats, steps: Steps, effort: Effort) -> Cycles:
    """Follow the running paths from step to step.

    Over a stride, the stops act as a watch that never pauses, on a barrier that stands their mean overshoot above
    the threshold. The paths that reach it end as they would among many stops like those.
    """
    interval, stops, strides = intervals[steps.cycle], np.stack([steps.since, steps.until]), steps.is_stride
    ages = (stops * interval) ** wear.time_exponent
    limits = wear.limit(thresholds[steps.cycle], stops)
    barriers = np.ones_like(ages)
    previous = _previous(steps.position)
    if strides.any():
        ends = np.stack([previous[strides], np.flatnonzero(strides)])
        solved, index = np.unique(ends, return_inverse=True)
        stop, limit = steps.until[solved], limits[1, solved]
        gain = wear.time_exponent * ((stop - 0.5) * interval[solved]) ** wear.time_exponent / (stop - 0.5)
        fall = wear.limit(thresholds[steps.cycle[solved]], stop - 1) - limit
        ending = steady_ending(limit, gain, wear.diffusion, effort, fall=fall)
        barriers[:, strides] = limits[:, strides] + ending.overshoot[index]
    tops = np.where(strides[previous], barriers[0], limits[0])
    windows = _windows(wear, steps.position, ages, barriers, tops, effort)
    running, reaching, to_come = _in_batches(wear, steps.cycle, windows, effort)
    duration = (steps.until - steps.since) * interval
    length, failing, downtime = running * duration, reaching.copy(), to_come * duration
    if strides.any():
        share_gone = 1 - to_come[strides] / (reaching[strides] + 1e-300)
        length[strides] -= downtime[strides]
        failing[strides] *= _mean_between(ending.failure_probability[index], share_gone)
        downtime[strides] = (reaching * interval)[strides] * _mean_between(ending.downtime[index], share_gone)
    return Cycles(*(np.bincount(steps.cycle, each) for each in (length, failing, downtime)))


def _mean_between(ends: Floats, share: Floats) -> Floats:
    """The mean of what changes exponentially over a stride, for paths that leave at `share` of it on average."""
    shares = share + np.array([[-1], [1]]) * np.minimum(np.minimum(share, 1 - share), 12**-0.5)
    start, end = ends.clip(min=1e-100)
    return np.asarray((start * (end / start) ** shares).mean(axis=0))


def _previous(position: Integers) -> Integers:
    """The index of the step before each in its cycle. A first step has its own."""
    return np.arange(len(position)) - np.concatenate([[0], np.bincount(position)])[position]


@dataclass(frozen=True)
class _Windows:
    """For each step, the levels from `floor` to `top` that need nodes at its start, and its barrier at either end."""

    position: Integers
    age: Floats
    next_age: Floats
    barrier: Floats
    next_barrier: Floats
    floor: Floats
    top: Floats
    nodes: Integers

    def only(self, chosen: Booleans) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


def _windows(wear: Wear, position: Integers, ages: Floats, barriers: Floats, tops: Floats, effort: Effort) -> _Windows:
    """Under its window, no path has been over a threshold or can reach the barrier, so the density is Gaussian."""
    age, gain, tail = ages[0], ages[1] - ages[0], effort.tail_sds
    spread, reach = np.sqrt(wear.diffusion * gain), tail * np.sqrt(wear.diffusion * age)
    top = np.minimum(tops, age + reach)
    never_over = 2 * top + age - np.sqrt(reach**2 + 4 * top * age)
    fails_on_average = np.minimum(barriers[1] - gain, barriers[0])
    never_fails = fails_on_average - np.hypot(np.maximum(fails_on_average - top, 0), tail * spread)
    floor = np.clip(np.minimum(never_over, never_fails), age - reach, top)
    widths = (top - floor) / np.minimum(spread, spread[_previous(position)])
    return _Windows(
        position, age, ages[1], barriers[0], barriers[1], floor, top, effort.node_count(widths.clip(max=1e6))
    )


def _in_batches(wear: Wear, cycle: Integers, windows: _Windows, effort: Effort) -> Floats:
    """Carry together the cycles that need about as many nodes, within a bound on memory."""
    nodes, steps = np.zeros(cycle.max() + 1, int), np.bincount(cycle)
    np.maximum.at(nodes, cycle, windows.nodes)
    if nodes.max() > MAX_NODES:
        raise TooManyStopsError
    outcomes = np.empty((3, len(cycle)))
    while most := nodes.max():
        waiting = np.argsort(-nodes)[: np.count_nonzero(nodes)]
        work, wasted = (np.cumsum(steps[waiting] * each) for each in (most**2, most**2 - nodes[waiting] ** 2))
        nodes[waiting[: max(np.count_nonzero((work <= LARGE_BATCH) & (wasted <= SMALL_BATCH)), 1)]] = -1
        chosen = nodes[cycle] < 0
        outcomes[:, chosen] = _carry(wear, windows.only(chosen), int(most), effort)
        nodes[nodes < 0] = 0
    return outcomes


def _carry(wear: Wear, windows: _Windows, count: int, effort: Effort) -> tuple[Floats, Floats, Floats]:
    """For each step, the mass that starts it, and the `passage` of its barrier."""
    age, next_age, barrier, next_barrier, floor, top = (
        each[:, None]
        for each in (windows.age, windows.next_age, windows.barrier, windows.next_barrier, windows.floor, windows.top)
    )
    sizes = np.bincount(windows.position).tolist()
    cycles, gain = sizes[0], next_age - age
    later, before = slice(cycles, None), _previous(windows.position)[cycles:]
    spread = np.sqrt(wear.diffusion * gain)
    shares, weights = unit_nodes(count)
    levels, weights = floor + (top - floor) * shares, (top - floor) * weights
    distances = np.maximum(barrier - levels, 0)

    # What enters each window from under the one before: the Gaussian, times the chance of having been down there.
    deviation = np.sqrt(wear.diffusion * age[later])
    aged = np.maximum(age[before] / age[later], 1e-300)
    was_under = ndtr((floor[before] - levels[later] * aged) / (spread[before] * np.sqrt(aged))) * (age[before] > 0)
    mass = np.zeros_like(levels)
    mass[:cycles, 0] = 1
    mass[later] = weights[later] * was_under * normal_density((levels[later] - age[later]) / deviation) / deviation

    # What enters it from the window before.
    ends = np.maximum(next_barrier[before] - levels[later], 0)
    unit = spread[before]
    moves = transition_density(
        (levels + gain)[before] / unit, levels[later] / unit, distances[before] / unit, ends / unit
    )
    moves *= (weights[later] / unit).astype(np.float32)[:, None, :]
    rows, source, target = mass.astype(np.float32)[:, None], 0, cycles
    for size in sizes[1:]:
        rows[target : target + size] += rows[source : source + size] @ moves[target - cycles : target - cycles + size]
        source, target = target, target + size
    mass = rows[:, 0].astype(float)

    running = mass.sum(axis=1)
    running[later] += ndtr((floor[later] - age[later]) / deviation)[:, 0]
    distances, closing = distances / spread, (gain + (barrier - next_barrier)) / spread
    reaching, to_come = (mass * each for each in passage(distances, closing, 1.0))
    to_come = to_come.sum(axis=1)
    if wear.time_exponent != 1:
        to_come -= time_lead(reaching, distances, closing, age / next_age, wear.time_exponent, effort.passage_nodes)
    return running, reaching.sum(axis=1), np.maximum(to_come, 0)
