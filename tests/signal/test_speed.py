from dataclasses import replace

import numpy as np
import pytest
import soundfile

from gearwatch.core.gearbox import Gearbox, ParallelStage, Tachometer
from gearwatch.core.signal.spectra import compute_spectra
from gearwatch.core.signal.speed import pulse_rate_hz, refine_speed_rpm
from gearwatch.simulation import Machine, random_gearbox, snapshot

RATE_HZ = 20_000
SPUR = Gearbox(("a", "b"), 1800, stages=(ParallelStage(32, 96), ParallelStage(48, 80)))


def simulated(seed, **record):
    rng = np.random.default_rng(seed)
    gearbox = random_gearbox(rng)
    samples = snapshot(Machine(gearbox, seed), rng=rng, **record)
    return gearbox, compute_spectra(samples.T, sample_rate_hz=RATE_HZ)


def pulses(rate_hz):
    return 5.0 * (np.arange(RATE_HZ) / RATE_HZ * rate_hz % 1 < 0.2)


@pytest.mark.parametrize("error", [-0.04, 0.01, 0.03])
@pytest.mark.parametrize(("seed", "duration_s"), [(0, 1), (1, 1), (2, 1), (3, 1), (4, 8)])
def test_a_speed_a_few_per_cent_off_is_corrected_from_the_vibration(seed, duration_s, error):
    gearbox, spectra = simulated(seed, duration_s=duration_s)
    refined = refine_speed_rpm(spectra, speed_rpm=gearbox.speed_rpm * (1 + error), gearbox=gearbox)
    assert refined == pytest.approx(gearbox.speed_rpm, rel=2e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_right_speed_stays_right(seed):
    gearbox, spectra = simulated(seed)
    refined = refine_speed_rpm(spectra, speed_rpm=gearbox.speed_rpm, gearbox=gearbox)
    assert refined == pytest.approx(gearbox.speed_rpm, rel=5e-4)


@pytest.mark.parametrize("seed", range(10))
def test_noise_with_mains_hum_leaves_the_stated_speed(seed):
    hum = 5 * np.sin(2 * np.pi * 50 * np.arange(RATE_HZ) / RATE_HZ)
    spectra = compute_spectra(hum + np.random.default_rng(seed).normal(size=(1, RATE_HZ)), sample_rate_hz=RATE_HZ)
    for gearbox in (SPUR, replace(SPUR, stages=())):
        assert refine_speed_rpm(spectra, speed_rpm=2950, gearbox=gearbox) == 2950


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("speed_rpm", [0.0, 0.1, 1800.0, 200_000.0])
@pytest.mark.parametrize(("sample_rate_hz", "duration_s"), [(1e3, 0.1), (1e3, 60), (200e3, 0.1)])
def test_silence_leaves_the_stated_speed(sample_rate_hz, duration_s, speed_rpm):
    silence = np.zeros((1, int(sample_rate_hz * duration_s)))
    spectra = compute_spectra(silence, sample_rate_hz=sample_rate_hz)
    gearbox = replace(SPUR, tachometer=Tachometer("b"))
    assert refine_speed_rpm(spectra, speed_rpm=speed_rpm, gearbox=gearbox, tachometer_signal=silence[0]) == speed_rpm


def test_a_tachometer_overrules_a_stated_speed_that_is_far_off():
    gearbox = replace(SPUR, tachometer=Tachometer("b", pulses_per_revolution=10))
    samples = snapshot(Machine(gearbox), speed_rpm=1234, rng=np.random.default_rng(0))
    spectra = compute_spectra(samples.T[:1], sample_rate_hz=RATE_HZ)
    refined = refine_speed_rpm(spectra, speed_rpm=1800, gearbox=gearbox, tachometer_signal=samples[:, 1])
    assert refined == pytest.approx(1234, rel=2e-4)


def test_a_missed_pulse_and_noisy_edges_do_not_bend_the_rate():
    signal = pulses(29.3) + np.random.default_rng(0).normal(0, 0.3, RATE_HZ)
    signal[9000:9750] = 0
    assert pulse_rate_hz(signal, sample_rate_hz=RATE_HZ) == pytest.approx(29.3, rel=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_dead_tachometer_gives_no_rate(seed):
    assert pulse_rate_hz(np.random.default_rng(seed).normal(size=RATE_HZ), sample_rate_hz=RATE_HZ) is None


def test_the_speed_of_real_gears_is_found_from_their_nameplate_speed(real_data):
    samples, rate_hz = soundfile.read(real_data / "gears" / "helical1_30hz_high_1.flac", frames=RATE_HZ)
    gearbox = replace(SPUR, stages=(ParallelStage(16, 48), ParallelStage(24, 40)))
    refined = refine_speed_rpm(compute_spectra(samples.T, sample_rate_hz=rate_hz), speed_rpm=1750, gearbox=gearbox)
    assert refined == pytest.approx(1795.8, rel=1e-3)  # by the rig's tachometer
