"""The future of a degrading gearbox's index, as a weighted set of Wiener processes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr

from gearwatch.core.arrays import Floats
from gearwatch.core.assessment import LifeQuantiles
from gearwatch.core.prognosis.first_passage import first_passage_probability, time_quantiles

QUANTILES = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class Forecast:
    """X(t + h) = `level` + λΔΛ + σB(ΔΛ), with ΔΛ = (t + h)^b − t^b and t = `hours_since_onset`, in running hours.

    Scenario k has the probability `weights[k]`, the drift λ = `drifts[k]` > 0 and σ² = `diffusion_variances[k]` > 0.
    It fails when X first reaches `failure_levels[k]`, which lies above `level`. The weights sum to 1.
    """

    level: float
    hours_since_onset: float
    time_exponent: float
    weights: Floats
    drifts: Floats
    diffusion_variances: Floats
    failure_levels: Floats
    basis: Literal["evidence", "prior"] = "evidence"

    def failure_probability(self, running_hours: Floats) -> Floats:
        """The probability of failure within each of these running hours from now."""
        by_scenario = first_passage_probability(
            self.wear_time(running_hours)[..., None],
            distance=self.failure_levels - self.level,
            drift=self.drifts,
            diffusion_variance=self.diffusion_variances,
        )
        probability: Floats = np.minimum(by_scenario @ self.weights, 1.0)
        return probability

    def quantiles(self) -> LifeQuantiles:
        distances = self.failure_levels - self.level
        by_drift, by_diffusion = distances / self.drifts, distances**2 / self.diffusion_variances
        span = np.array([np.minimum(by_drift, by_diffusion).min() / 4, by_drift.max() * 4])
        earliest, latest = hours_for(span, since_onset=self.hours_since_onset, exponent=self.time_exponent)
        return LifeQuantiles(*time_quantiles(self.failure_probability, QUANTILES, earliest=earliest, latest=latest))

    def index_band(self, running_hours: Floats) -> Floats:
        """Three rows, the 5, 50 and 95 % points of the index, with a column for each of these hours from now."""
        wear_time = self.wear_time(running_hours)[:, None]
        means = self.level + self.drifts * wear_time
        spreads = np.sqrt(self.diffusion_variances * wear_time) + 1e-12
        wanted = np.array(QUANTILES)[:, None]
        low, high = (means - 3 * spreads).min(axis=1), (means + 3 * spreads).max(axis=1)
        for _ in range(40):
            middle = (low + high) / 2
            under = ndtr((middle[..., None] - means) / spreads) @ self.weights < wanted
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        band: Floats = np.maximum(low, 0.0)
        return band

    def wear_time(self, running_hours: Floats) -> Floats:
        """ΔΛ over each of these running hours from now."""
        return wear_time_in(running_hours, since_onset=self.hours_since_onset, exponent=self.time_exponent)


def wear_time_in(running_hours: Floats, *, since_onset: float, exponent: float) -> Floats:
    """(t + h)^b − t^b, in a form that stays exact when h is tiny beside t."""
    growth = np.expm1(exponent * np.log1p(np.asarray(running_hours, dtype=np.float64) / since_onset))
    wear_time: Floats = since_onset**exponent * growth
    return wear_time


def hours_for(wear_time: Floats, *, since_onset: float, exponent: float) -> Floats:
    """The running hours in which Λ grows by `wear_time`: the inverse of `wear_time_in`."""
    hours: Floats = since_onset * np.expm1(np.log1p(wear_time / since_onset**exponent) / exponent)
    return hours
