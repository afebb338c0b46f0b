"""Weight fusion, w = α w_A + (1 - α) w_B, and the search for α."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from gearwatch_training.loop import Batch, Loss, mean_loss

ALPHAS = tuple(step / 10 for step in range(11))

ModuleT = TypeVar("ModuleT", bound=nn.Module)


@dataclass(frozen=True)
class AlphaCurve:
    """The fused network's held-out loss at each α. At α = 1 it is CNN-A, and at α = 0 CNN-B."""

    alphas: tuple[float, ...]
    losses: tuple[float, ...]

    @property
    def best_alpha(self) -> float:
        """A tie goes to the larger α, so CNN-B is mixed in only where it helps."""
        return min(zip(self.losses, self.alphas, strict=True), key=lambda point: (point[0], -point[1]))[1]


def fuse(cnn_a: ModuleT, cnn_b: nn.Module, *, alpha: float) -> ModuleT:
    """A new network with the weighted mean of two networks' weights. Integer buffers are CNN-A's."""
    weights_b = cnn_b.state_dict()
    weights = {
        name: torch.lerp(weights_b[name], weight, alpha) if weight.is_floating_point() else weight
        for name, weight in cnn_a.state_dict().items()
    }
    fused = copy.deepcopy(cnn_a)
    fused.load_state_dict(weights)
    return fused


def alpha_curve(cnn_a: nn.Module, cnn_b: nn.Module, held_out: Batch, *, loss: Loss) -> AlphaCurve:
    return AlphaCurve(ALPHAS, tuple(mean_loss(fuse(cnn_a, cnn_b, alpha=a), held_out, loss=loss) for a in ALPHAS))


def mean_curve(curves: Sequence[AlphaCurve], *, weights: Sequence[float]) -> AlphaCurve:
    """One curve for the folds of a cross-validation, each weighted by its number of held-out examples."""
    losses = np.average([curve.losses for curve in curves], axis=0, weights=weights)
    return AlphaCurve(curves[0].alphas, tuple(losses.tolist()))
