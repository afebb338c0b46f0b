"""Temperature scaling: one divisor for the logits that makes the probabilities mean what they say."""

import math
from collections.abc import Callable

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

Criterion = Callable[[Tensor, Tensor], Tensor]
"""The mean loss of logits against targets."""

TEMPERATURE_RANGE = (0.2, 20.0)


def fit_temperature(logits: Tensor, targets: Tensor, *, criterion: Criterion = functional.cross_entropy) -> float:
    """The temperature T at which `logits / T` has the least loss. The logits must be of held-out examples."""
    search = minimize_scalar(
        lambda log_temperature: float(criterion(logits / math.exp(log_temperature), targets)),
        bounds=[math.log(limit) for limit in TEMPERATURE_RANGE],
        method="bounded",
    )
    return math.exp(search.x)


def calibration_error(probabilities: Tensor, targets: Tensor, *, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over bins of confidence."""
    confidence, predicted = probabilities.max(dim=1)
    gaps = confidence - (predicted == targets).to(confidence.dtype)
    bin_of = (confidence * bins).long().clamp(max=bins - 1)
    return float(torch.bincount(bin_of, weights=gaps).abs().sum()) / len(targets)
