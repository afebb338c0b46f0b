import numpy as np
import pytest
import torch
from torch import nn

from gearwatch.inference.network import Network
from gearwatch_training.export import ExportError, export_onnx
from gearwatch_training.loop import seeded


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(2, 3, (1, 3)), nn.ReLU(), nn.Dropout(0.5), nn.Flatten(), nn.Linear(18, 2))

    def forward(self, spectra):
        return self.layers(spectra)


class Noisy(Small):
    def forward(self, spectra):
        return self.layers(spectra + torch.rand_like(spectra))


@pytest.fixture(scope="module")
def exported():
    with seeded(0):
        module = Small()
        return module, export_onnx(module, {"spectra": torch.randn(2, 2, 1, 8)}, outputs=["logits"])


@pytest.mark.parametrize("batch", [1, 5])
def test_the_exported_network_agrees_with_torch_at_any_batch_size(exported, batch):
    module, model = exported
    spectra = np.random.default_rng(0).normal(size=(batch, 2, 1, 8)).astype(np.float32)
    expected = module.eval()(torch.from_numpy(spectra)).detach().numpy()
    np.testing.assert_allclose(Network(model)(spectra=spectra)[0], expected, atol=1e-5)


def test_the_exported_network_holds_no_source_paths(exported):
    assert b".py" not in exported[1]


def test_a_network_that_does_not_repeat_torch_is_refused():
    with seeded(0), pytest.raises(ExportError):
        export_onnx(Noisy(), {"spectra": torch.randn(2, 2, 1, 8)}, outputs=["logits"])
