"""The policy calculator: periodic inspection of a Wiener process whose wear is seen only at a paid stop."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtri

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.gearbox import Costs
from gearwatch.core.planning.cycle import TooManyStopsError, Wear, expected_cycle

# Intervals are in mean lives, and the diffusion is diffusion_variance / drift.
INTERVAL_RANGE = (1e-12, 1e6)
SHORTEST_SEARCHED = 1e-5
DIFFUSION_RANGE = (1e-14, 1e8)
EXPONENT_RANGE = (0.1, 10.0)
LOWEST_THRESHOLD = 1e-6
MAX_WORK, MAX_SEARCH_WORK = 2e8, 2e7
ROUGH, CLOSE, PRECISE = 5e-2, 5e-3, 2e-5
SCAN_ERROR = ROUGH / 8  # of a parabola through three points
MAX_ROUNDS, MAX_DIPS = 12, 6
GRID, OFFSETS = np.linspace(0, 1, 7), np.linspace(-1, 1, 201)
PARABOLA = np.stack([OFFSETS * (OFFSETS - 1) / 2, 1 - OFFSETS**2, OFFSETS * (OFFSETS + 1) / 2], axis=1)


@dataclass(frozen=True)
class Policy:
    """`failure_probability` is per renewal cycle."""

    inspection_interval_hours: float
    preventive_threshold: float
    cost_per_hour: float
    failure_probability: float


def solve_policy(
    *,
    drift: float,
    diffusion_variance: float,
    costs: Costs,
    time_exponent: float = 1,
    threshold_decay: float = 0,
    inspection_interval_hours: float | None = None,
    preventive_threshold: float | None = None,
    max_failure_probability: float | None = None,
) -> Policy:
    """Price a policy, after optimising whichever of its interval τ and threshold L is absent.

    Wear is `X = drift t^b + sqrt(diffusion_variance) B(t^b)`. Every τ hours a stop costs `inspection`. If X has
    reached 1, it adds `corrective` and `downtime_per_hour` since that passage; otherwise, at the k-th stop,
    `X ≥ L exp(-threshold_decay (k - 1))` adds `preventive`. Either renews the gearbox. The cost rate is expected
    cycle cost over expected cycle length. τ is searched up to the mean life, and L from 0 to 1.
    """
    _check("drift", drift, 1e-300, 1e300)
    _check("time_exponent", time_exponent, *EXPONENT_RANGE)
    _check("diffusion_variance / drift", diffusion_variance / drift, 0, DIFFUSION_RANGE[1])
    _check("threshold_decay", threshold_decay, 0, 1e6)
    _check("the mean life in hours, as a power of ten,", -math.log10(drift) / time_exponent, -9, 15)
    for cost in astuple(costs):
        _check("each cost", cost, 0, 1e100)
    life_hours = drift ** (-1 / time_exponent)
    wear = Wear(max(diffusion_variance / drift, DIFFUSION_RANGE[0]), time_exponent, threshold_decay)
    cap = 1.0 if max_failure_probability is None else max_failure_probability
    _check("max_failure_probability", cap, 1e-6, 1)
    if preventive_threshold is not None:
        _check("preventive_threshold", preventive_threshold, 0, 1)
    search = _Search(wear, costs, life_hours, preventive_threshold, cap)
    if inspection_interval_hours is None:
        best = search.best()
    else:
        _check("inspection_interval_hours", inspection_interval_hours, *(life_hours * each for each in INTERVAL_RANGE))
        best = search.at(inspection_interval_hours / life_hours, precision=PRECISE)
        best = replace(best, inspection_interval_hours=inspection_interval_hours)
    if best.failure_probability > cap:
        raise InvalidInputError(
            f"no such policy keeps the failure probability within {cap:g}; the least is {best.failure_probability:.3g}"
        )
    return best


def _check(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InvalidInputError(f"{name} is {value:g}; a policy can be computed from {low:.3g} to {high:.3g}")


@dataclass(frozen=True)
class _Search:
    wear: Wear
    costs: Costs
    life_hours: float
    fixed_threshold: float | None
    cap: float

    def best(self) -> Policy:
        """Scan the intervals, since the surface has several minima, and refine each that could be the lowest."""
        scan = list(self._scan())
        merits = [self._merit(policy) for policy in scan]
        intervals = [policy.inspection_interval_hours / self.life_hours for policy in scan]
        dips = []
        for k, merit in enumerate(merits):
            longer, shorter = max(k - 1, 0), min(k + 1, len(scan) - 1)
            if merit <= min(merits[longer], merits[shorter]):
                # A dip's floor lies no further under this point than its higher wall stands above it, and a cost
                # rate falls no faster than the interval changes.
                depth = min(max(merits[longer], merits[shorter]) - merit, merit * (self._scan_ratio(intervals[k]) - 1))
                dips.append((merit * (1 - SCAN_ERROR) - depth, k, shorter, longer))
        found: list[Policy] = []
        for floor, k, shorter, longer in sorted(dips)[:MAX_DIPS]:
            if not found or floor < min(map(self._merit, found)):
                found.append(self._refine(scan[k], intervals[shorter], intervals[longer]))
        return min(found, key=self._merit)

    def at(self, interval: float, *, precision: float, near: float | None = None, max_work: float = MAX_WORK) -> Policy:
        """The best threshold for one interval, from a grid that starts `near` a guess or over the whole range.

        The grid narrows until the cost varies by less than `precision` about its best point. A parabola gives the
        rest, except at the full precision, where the answer is a point that was priced.
        """
        hours = float(interval * self.life_hours)
        if self.fixed_threshold is not None:
            costs, risks = self._price(interval, np.array([max(self.fixed_threshold, LOWEST_THRESHOLD)]), max_work)
            return Policy(hours, self.fixed_threshold, float(costs[0]), float(risks[0]))
        lowest = self._safe_threshold(interval)
        centre, width = (1.0, 1 - lowest) if near is None else (near, (1 - lowest) / 10)
        for _ in range(MAX_ROUNDS):  # an edge of the grid makes it slide, and a point inside makes it narrow
            low = min(max(centre - width / 2, lowest), 1 - width)
            costs, risks = self._price(interval, low + width * GRID, max_work)
            k = int(np.argmin(self._merits(costs, risks)))
            middle = min(max(k, 1), len(GRID) - 2)
            near_costs, near_risks = costs[middle - 1 : middle + 2], risks[middle - 1 : middle + 2]
            fine_costs = PARABOLA @ near_costs
            fine_risks = np.minimum(np.exp(PARABOLA @ np.log(near_risks + 1e-30)), near_risks.max())
            fine = int(np.argmin(self._merits(fine_costs, fine_risks)))
            centre = min(float(low + width * (GRID[middle] + GRID[1] * OFFSETS[fine])), 1.0)
            at_an_edge = k != middle and abs(OFFSETS[fine]) == 1 and lowest + 1e-12 < centre < 1 - 1e-12
            if np.ptp(near_costs) <= (PRECISE if at_an_edge else precision) * costs[k]:
                break
            width /= 1 if at_an_edge else 5
        if precision <= PRECISE:
            return Policy(hours, min(float(low + width * GRID[k]), 1.0), float(costs[k]), float(risks[k]))
        return Policy(hours, centre, float(fine_costs[fine]), float(fine_risks[fine]))

    def _safe_threshold(self, interval: float) -> float:
        """Under this threshold a failure is too rare to matter, at these costs and this cap."""
        exponent = self.wear.time_exponent
        gain = max((1 + interval) ** exponent - 1, interval**exponent)
        stakes = self.costs.corrective + self.costs.downtime_per_hour * interval * self.life_hours
        risk = min(self.cap / 10, 1e-3 * self.costs.preventive / (stakes + 1e-300), 1e-3)
        margin = gain - ndtri(max(risk, 1e-12)) * math.sqrt(self.wear.diffusion * gain)
        return max(1 - float(margin), LOWEST_THRESHOLD)

    def _scan(self) -> Iterator[Policy]:
        """From the mean life downwards, until no shorter interval can win."""
        interval, best, previous, rises = 1.0, math.inf, math.inf, 0
        cheapest_renewal = min(self.costs.preventive, self.costs.corrective)
        mean_life = float(self.wear.mean_time_to(1.0))
        while interval >= SHORTEST_SEARCHED:
            try:
                policy = self.at(interval, precision=ROUGH if self.cap == 1 else CLOSE, max_work=MAX_SEARCH_WORK)
            except TooManyStopsError:
                if not rises:
                    raise
                return
            yield policy
            merit = self._merit(policy)
            best, previous, rises = min(best, merit), merit, rises + 1 if merit > previous else 0
            floor = (self.costs.inspection / interval + cheapest_renewal / (mean_life + interval)) / self.life_hours
            decays_too_soon = self.wear.threshold_decay * mean_life > interval and rises >= 3 and interval < 1 / 8
            if floor >= best or decays_too_soon:
                return
            interval /= self._scan_ratio(interval)

    def _scan_ratio(self, interval: float) -> float:
        """There is a minimum for each whole number of stops in a life, until the spread of lives blurs them."""
        blurred_under = min(max(1.7 * math.sqrt(self.wear.diffusion) / self.wear.time_exponent, 0.04), 0.3)
        if interval < blurred_under:
            is_plain = self.cap == 1 and not self.wear.threshold_decay
            return 1.3 if is_plain or interval < 0.14 else 1.13
        coarsest = 1.13 if self.fixed_threshold is None and self.cap == 1 else 1.05
        return min(1 + interval / 2.5, coarsest)

    def _refine(self, start: Policy, shortest: float, longest: float) -> Policy:
        tried = [start]

        def merit(interval: float) -> float:
            tried.append(self.at(interval, precision=CLOSE, near=min(tried, key=self._merit).preventive_threshold))
            return self._merit(tried[-1])

        # With little diffusion the best interval lies just short of a cliff as narrow as the spread of lives.
        tolerance = min(8e-3, max(math.sqrt(self.wear.diffusion) / 10, 1e-4)) / (1 if self.cap == 1 else 10)
        minimize_scalar(merit, bounds=(shortest, longest), method="bounded", options={"xatol": tolerance * shortest})
        best = min(tried, key=self._merit)
        return self.at(
            best.inspection_interval_hours / self.life_hours, precision=PRECISE, near=best.preventive_threshold
        )

    def _price(self, interval: float, thresholds: Floats, max_work: float) -> tuple[Floats, Floats]:
        cycle, costs = expected_cycle(self.wear, interval, thresholds, max_work=max_work), self.costs
        risks = np.clip(cycle.failure_probability, 0, 1)
        spend = costs.inspection * cycle.length / interval + costs.preventive * (1 - risks) + costs.corrective * risks
        return (spend / self.life_hours + costs.downtime_per_hour * cycle.downtime) / cycle.length, risks

    def _merits(self, costs: Floats | float, risks: Floats | float) -> Floats:
        """The cost within the cap; past it, a penalty above any cost that grows with the excess."""
        return np.where(risks <= self.cap, costs, 1e130 * (1 + np.log(np.maximum(risks / self.cap, 1))))

    def _merit(self, policy: Policy) -> float:
        return float(self._merits(policy.cost_per_hour, policy.failure_probability))
