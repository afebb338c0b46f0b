"""A health bundle: the TCNAE's encoder in ONNX, with its KPCA and scale frozen in the manifest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gearwatch.core.arrays import Floats
from gearwatch.core.condition.health_index import INPUT_LENGTH, Fusion, HealthModel
from gearwatch.core.condition.kpca import Kpca
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.signal.features import FEATURE_VERSION
from gearwatch.inference.bundle import Bundle
from gearwatch.inference.network import Network

ENCODER_FILE = "tcnae.onnx"
ENCODER_INPUT = "rise"


class HealthSettings(BaseModel):
    """A `Fusion` as JSON."""

    model_config = ConfigDict(allow_inf_nan=False)

    degree: int = Field(ge=1, le=9)
    centre: list[float]
    scale: float = Field(gt=0)
    support: list[list[float]]
    weights: list[float]
    scores: list[float] = Field(min_length=2)
    indices: list[float]
    failure_index: float = Field(gt=0)

    @classmethod
    def of(cls, fusion: Fusion) -> Self:
        kpca = fusion.kpca
        return cls(
            degree=kpca.degree,
            centre=kpca.centre.tolist(),
            scale=kpca.scale,
            support=kpca.support.tolist(),
            weights=kpca.weights.tolist(),
            scores=fusion.scores.tolist(),
            indices=fusion.indices.tolist(),
            failure_index=fusion.failure_index,
        )

    def to_core(self) -> Fusion:
        kpca = Kpca(np.array(self.centre), self.scale, np.array(self.support), np.array(self.weights), self.degree)
        return Fusion(kpca, np.array(self.scores), np.array(self.indices), self.failure_index)


@dataclass(frozen=True)
class OnnxHealthModel:
    encoder: Network
    fusion: Fusion

    def __call__(self, inputs: Floats, by_lines: Floats, /) -> Floats:
        return self.fusion.index(self.encoder(**{ENCODER_INPUT: inputs})[0], by_lines)


def load_health_model(bundle: Bundle) -> HealthModel:
    """Load the bundle and try it once, so that a broken one is refused here and not at the next snapshot."""
    bundle.require("health", feature_version=FEATURE_VERSION)
    if ENCODER_FILE not in bundle.files:
        raise InvalidInputError(f"the health bundle has no {ENCODER_FILE}")
    encoder = Network(bundle.files[ENCODER_FILE])
    trial = np.linspace(0, 1, 4 * INPUT_LENGTH, dtype=np.float32).reshape(2, 2, INPUT_LENGTH)
    try:
        model = OnnxHealthModel(encoder, HealthSettings.model_validate(bundle.manifest.settings).to_core())
        indices = model(trial, np.zeros(2))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInputError(
            f"the health bundle's setting {problem['loc'][0]} is wrong: {problem['msg']}"
        ) from error
    except Exception as error:  # onnxruntime's errors share no base class
        raise InvalidInputError(f"the health bundle's network does not fit its settings: {error}") from error
    if not np.isfinite(indices).all():
        raise InvalidInputError("the health bundle gives an index that is not a number")
    return model
