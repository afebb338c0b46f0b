"""When a Wiener process first climbs a given distance."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from gearwatch.core.arrays import Floats

GRID = np.linspace(0.0, 1.0, 24)
SHORTEST_TIME = 1e-100


def first_passage_probability(
    time: Floats | float,
    *,
    distance: Floats | float,
    drift: Floats | float,
    diffusion_variance: Floats | float,
    drift_variance: float = 0.0,
) -> Floats:
    """P(T <= t) for X(t) = λt + σB(t) to reach d > 0, with λ normal of mean μ and variance v. Arguments broadcast.

    With s² = σ²t + vt², it is Φ((μt − d)/s) + exp(2μd/σ² + 2vd²/σ⁴) Φ(−(μt + d + 2vdt/σ²)/s). The second term is a
    huge number times a tiny one, so it is formed in log space. For a nonlinear process, pass Λ(t) as the time.
    """
    time = np.maximum(time, SHORTEST_TIME)
    spread = np.sqrt(time * (diffusion_variance + drift_variance * time))
    reach = 2 * distance / diffusion_variance
    mirrored = log_ndtr(-((drift + drift_variance * reach) * time + distance) / spread)
    reflected = np.exp(np.minimum(reach * (drift + drift_variance * reach / 2) + mirrored, 0.0))
    probability: Floats = np.minimum(ndtr((drift * time - distance) / spread) + reflected, 1.0)
    return probability


def time_quantiles(
    probability_by: Callable[[Floats], Floats],
    probabilities: Sequence[float],
    *,
    earliest: float,
    latest: float,
) -> list[float | None]:
    """Invert a distribution function on one grid, in log time and normal scores, where it is nearly straight.

    The result is as exact as the grid is narrow. A quantile is None where the probability is not reached by `latest`.
    """
    log_times = np.log(earliest) + GRID * np.log(latest / earliest)
    reached = np.maximum.accumulate(probability_by(np.exp(log_times)))
    times = np.exp(np.interp(ndtri(probabilities), ndtri(reached.clip(1e-15, 1 - 1e-15)), log_times))
    return [float(time) if wanted <= reached[-1] else None for time, wanted in zip(times, probabilities, strict=True)]
