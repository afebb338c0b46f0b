import torch

from gearwatch_training.classifier.network import Scaling
from gearwatch_training.loop import seeded

TARGETS = torch.arange(10) % 2


def test_one_telling_input_outweighs_a_thousand_that_differ_by_chance():
    with seeded(0):
        view = torch.randn(10, 1, 1000)
    view[:, 0, 0] += 10 * TARGETS
    scaled = Scaling.fitted(view, TARGETS)(view)[:, 0]
    gaps = (scaled[TARGETS == 1].mean(dim=0) - scaled[TARGETS == 0].mean(dim=0)).square()
    assert gaps[0] > gaps[1:].sum()


def test_a_missing_or_constant_input_reads_as_zero():
    view = torch.ones(10, 1, 3)
    view[:, 0, 0], view[0, 0, 1] = torch.nan, torch.nan
    assert Scaling.fitted(view, TARGETS)(view).eq(0).all()
