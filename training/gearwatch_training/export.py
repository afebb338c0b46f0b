"""Turn a torch module into ONNX bytes that are safe to publish and known to agree with torch."""

import copy
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from gearwatch.core.errors import GearwatchError
from gearwatch.inference.network import Network


class ExportError(GearwatchError):
    """The exported network does not compute what the trained one does."""


def export_onnx(
    module: nn.Module,
    examples: Mapping[str, Tensor],
    *,
    outputs: Sequence[str],
    free_axes: Sequence[int] = (0,),
    tolerance: float = 1e-3,
) -> bytes:
    """Export `module` in evaluation mode, and check the result against torch on `examples`.

    `examples` names the inputs in the order that `forward` takes them. `free_axes` may have any length when the
    network is served; each needs a length of 2 or more in the examples, or the exporter takes it for a constant.
    Build 1-D convolutions as `Conv2d` of height 1, which onnxruntime runs several times faster than `Conv1d`.
    """
    module = copy.deepcopy(module).cpu().eval()
    inputs = {name: example.detach().cpu().contiguous() for name, example in examples.items()}
    free = tuple({axis: torch.export.Dim.DYNAMIC for axis in free_axes if axis < x.ndim} for x in inputs.values())
    with _quiet_exporter():
        program = torch.onnx.export(
            module,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=free if free_axes else None,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # nodes carry stack traces with this machine's paths
    model: bytes = program.model_proto.SerializeToString()
    _check_agreement(module, model, inputs, tolerance)
    return model


def _check_agreement(module: nn.Module, model: bytes, inputs: Mapping[str, Tensor], tolerance: float) -> None:
    with torch.no_grad():
        result = module(*inputs.values())
    expected = [result] if isinstance(result, Tensor) else list(result)
    served = Network(model)(**{name: tensor.numpy() for name, tensor in inputs.items()})
    for ours, theirs in zip(expected, served, strict=True):
        if not np.allclose(theirs, ours.numpy(), rtol=tolerance, atol=tolerance):
            gap = np.abs(theirs - ours.numpy()).max()
            raise ExportError(f"the exported network differs from the trained one by {gap:.3g}")


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter warns about its own internals and about optional packages, none of which a user can act on."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
