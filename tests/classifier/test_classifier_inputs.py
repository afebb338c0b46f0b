import numpy as np
import pytest

from gearwatch.core.diagnosis.classifier_inputs import HZ_BANDS, classifier_inputs, layout_for
from gearwatch.core.gearbox import Bearing, Gearbox, ParallelStage
from gearwatch.core.signal.spectra import compute_spectra

GEARBOX = Gearbox(("a", "b"), 1500, stages=(ParallelStage(23, 39),))
LAYOUT = layout_for([GEARBOX], top_hz=10_000)


def inputs_of(channels, *, speed_rpm=1500, rate_hz=20_000):
    spectra = compute_spectra(channels, sample_rate_hz=rate_hz)
    return classifier_inputs(spectra, speed_rpm=speed_rpm, gearbox=GEARBOX, layout=LAYOUT)


def noise(length=20_000):
    return np.random.default_rng(0).normal(size=(2, length))


@pytest.mark.parametrize("speed_rpm", [1200, 2100])
def test_a_mesh_line_keeps_its_place_at_any_speed(speed_rpm):
    tone = np.sin(2 * np.pi * 23 * speed_rpm / 60 * np.arange(20_000) / 20_000)
    inputs = inputs_of(noise() + tone, speed_rpm=speed_rpm)
    assert LAYOUT.lines[inputs.lines[0].argmax()] == "stage1 mesh 1×"
    edges = np.geomspace(*LAYOUT.order_range, inputs.orders.shape[1] + 1)
    assert inputs.orders[0].argmax() == np.searchsorted(edges, 23) - 1


def test_a_bearings_name_changes_nothing():
    first, second = (Gearbox(("a",), 1500, bearings=(Bearing(name, 0, 8, 2, 12),)) for name in ("DE", "drive end"))
    assert layout_for([first], top_hz=10_000) == layout_for([second], top_hz=10_000)


def test_a_sensors_gain_changes_nothing():
    for plain, scaled in zip(inputs_of(noise()), inputs_of(noise() * [[30], [0.01]]), strict=True):
        np.testing.assert_allclose(scaled, plain, atol=1e-3)


def test_a_delay_between_sensors_shows_as_a_phase_slope():
    first = noise()[0]
    hz = inputs_of(np.stack([first, np.roll(first, 1)])).hz
    phase = np.pi * (np.arange(HZ_BANDS) + 0.5) / HZ_BANDS
    np.testing.assert_allclose(hz[[2, 4]], [np.cos(phase), np.sin(phase)], atol=0.02)


def test_what_a_slower_rate_cannot_hold_is_missing():
    levels = inputs_of(noise(10_000), rate_hz=10_000).hz[0]
    assert np.isnan(levels).tolist() == [False] * (HZ_BANDS // 2) + [True] * (HZ_BANDS // 2)


def test_a_dead_channel_is_missing():
    inputs = inputs_of(noise() * [[1], [0]])
    assert np.isnan(inputs.hz).all(axis=1).tolist() == [False, True, True, True, True, True]
    assert np.isnan(inputs.lines).all(axis=1).tolist() == [False, True, False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("length", "rate_hz", "speed_rpm"), [(100, 1000, 0.1), (100, 1000, 2e5), (20_000, 2e5, 1500)])
def test_extreme_records_give_the_same_shapes_and_no_infinity(length, rate_hz, speed_rpm):
    for view, usual in zip(
        inputs_of(noise(length), rate_hz=rate_hz, speed_rpm=speed_rpm), inputs_of(noise()), strict=True
    ):
        assert (view.shape, view.dtype) == (usual.shape, np.float32)
        assert not np.isinf(view).any()
