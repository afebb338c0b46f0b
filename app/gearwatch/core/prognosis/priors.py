"""What the ended lives of a type say about the next one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import geometric_mean, median

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from gearwatch.core.arrays import Floats

PSEUDO_LIVES = 3.0  # how many lives the default scatter is worth
LIFE_LOG_SD = 0.7
LEAST_FAILURE_LEVEL = 0.2


@dataclass(frozen=True)
class LogNormal:
    median: float
    log_sd: float

    @property
    def mean(self) -> float:
        return self.median * math.exp(self.log_sd**2 / 2)

    def quantiles_above(self, least: float, probabilities: Floats) -> Floats:
        """Quantiles of the value, given that it exceeds `least`. They stay exact far into the tail."""
        log_survival = log_ndtr(-math.log(max(least, 1e-12) / self.median) / self.log_sd)
        values: Floats = self.median * np.exp(-self.log_sd * ndtri_exp(log_survival + np.log1p(-probabilities)))
        return values


FAILURE_LEVEL = LogNormal(1.0, 0.3)
CLOSING_SHARE = LogNormal(0.03, 0.8)
TIME_EXPONENT = 1.5


@dataclass(frozen=True)
class LifeSummary:
    """One ended life, as it was measured. A life that did not end in a wear failure is censored.

    `healthy_hours` are the running hours up to onset, and None if there was none. `closing_hours` are those that the
    index spent on the second half of its climb to failure. `final_index` is None if the life was never judged.
    """

    ended_at: datetime
    failed: bool
    running_hours: float
    healthy_hours: float | None = None
    closing_hours: float | None = None
    final_index: float | None = None
    time_exponent: float | None = None
    baseline_rms_g: float | None = None


@dataclass(frozen=True)
class TypePrior:
    """Predictive distributions for a new life. `TypePrior()` is what is assumed with no history.

    `closing_share` is the share of a life that the second half of the climb takes. It is the prior on the drift, and
    holds no unit of time. `healthy_hours` is None until some life has had an onset, and `life_hours` until one failed.
    """

    lives: int = 0
    failures: int = 0
    failure_level: LogNormal = FAILURE_LEVEL
    closing_share: LogNormal = CLOSING_SHARE
    healthy_hours: LogNormal | None = None
    life_hours: LogNormal | None = None
    time_exponent: float = TIME_EXPONENT
    baseline_rms_g: float | None = None


def learn_prior(summaries: Iterable[LifeSummary]) -> TypePrior:
    """Update the defaults by each life. A censored one only says that the true value was greater."""
    lives = [life for life in summaries if life.running_hours > 0]
    levels = [
        (life.final_index, life.failed)
        for life in lives
        if life.final_index is not None and life.final_index >= LEAST_FAILURE_LEVEL  # under it, the index saw nothing
    ]
    shares = [(life.closing_hours / life.running_hours, life.failed) for life in lives if life.closing_hours]
    onsets = [(life.healthy_hours or life.running_hours, life.failed or bool(life.healthy_hours)) for life in lives]
    exponents = [life.time_exponent for life in lives if life.time_exponent is not None]
    baselines = [life.baseline_rms_g for life in lives if life.baseline_rms_g is not None]
    return TypePrior(
        lives=len(lives),
        failures=sum(life.failed for life in lives),
        failure_level=_predictive(levels, FAILURE_LEVEL),
        closing_share=_predictive(shares, CLOSING_SHARE),
        healthy_hours=_predictive_hours(onsets),
        life_hours=_predictive_hours([(life.running_hours, life.failed) for life in lives]),
        time_exponent=geometric_mean([TIME_EXPONENT, *exponents]),
        baseline_rms_g=median(baselines) if baselines else None,
    )


def _predictive_hours(spans: Sequence[tuple[float, bool]]) -> LogNormal | None:
    """Hours have no default, so it takes one span that really ended to say anything."""
    ended = [hours for hours, is_exact in spans if is_exact]
    return _predictive(spans, LogNormal(geometric_mean(ended), LIFE_LOG_SD), vague=True) if ended else None


def _predictive(values: Sequence[tuple[float, bool]], default: LogNormal, *, vague: bool = False) -> LogNormal:
    """The next value of a log-normal population, from (value, is exact) pairs, by a grid over its two parameters.

    The default's variance is split evenly: half lies between types, which lives can teach, and half within a type.
    A `vague` default says next to nothing about the type's median.
    """
    if not values:
        return default
    half_sd = default.log_sd / math.sqrt(2)
    between_sd, within_sd = (3 * default.log_sd, default.log_sd) if vague else (half_sd, half_sd)
    logs = np.log([value / default.median for value, _ in values])
    exact = np.array([is_exact for _, is_exact in values])
    centres = np.linspace(min(logs.min(), -4 * between_sd), max(logs.max(), 4 * between_sd), 201)[:, None]
    ratios = np.geomspace(0.15, 4.0, 31)
    scatters = within_sd * ratios

    log_posterior = -0.5 * (centres / between_sd) ** 2 - PSEUDO_LIVES * (np.log(ratios) + 0.5 / ratios**2)
    for log_value, is_exact in zip(logs, exact, strict=True):
        score = (log_value - centres) / scatters
        log_posterior += -0.5 * score**2 - np.log(scatters) if is_exact else log_ndtr(-score)
    weights = softmax(log_posterior)
    centre = float((weights * centres).sum())
    variance = float((weights * ((centres - centre) ** 2 + scatters**2)).sum())
    return LogNormal(default.median * math.exp(centre), math.sqrt(variance))
