"""CPU time of the levels and of one step of the tracking fold, on simulated snapshots of 4 x 20,000 samples.

usage: python -m benchmarks.tracking_speed
"""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np

from benchmarks.feature_runs import SAMPLE_RATE_HZ, START
from gearwatch.core.condition.tracking import Context, Tracker, observe, outlook
from gearwatch.core.gearbox import Bearing, Gearbox, PlanetaryStage
from gearwatch.core.signal.features import analyse
from gearwatch.core.signal.levels import measure_levels
from gearwatch.core.signal.spectra import compute_spectra
from gearwatch.inference.models import shipped_models
from gearwatch.simulation import Fault, Life, Machine, snapshot
from gearwatch.storage import codec

GEARBOX = Gearbox(
    channels=("s1", "s2", "s3", "s4"),
    speed_rpm=1000,
    stages=(PlanetaryStage(12, 63, 138, 3),),
    bearings=(Bearing("input", 0, 8, 7.9, 33.5),),
    baseline_snapshots=30,
)
LIFE = Life(Fault("tooth_damage", "stage1.sun"), onset_hours=60, failure_hours=160)
MOMENTS = {20: "learning", 50: "healthy", 100: "degrading", 150: "critical"}


def cpu_ms(work: Callable[[], object]) -> float:
    """The best of many short runs, which is the least disturbed by other work on the machine."""

    def timed() -> float:
        started = time.process_time()
        for _ in range(10):
            work()
        return (time.process_time() - started) * 100

    return min(timed() for _ in range(40))


def main() -> None:
    models, rng, tracker = shipped_models(), np.random.default_rng(0), Tracker()
    context = Context(GEARBOX, models.health, models.diagnosis)
    for hour in range(max(MOMENTS) + 1):
        samples = snapshot(Machine(GEARBOX), faults=LIFE.faults(hour), rng=rng)
        features = analyse(samples, sample_rate_hz=SAMPLE_RATE_HZ, speed_rpm=1000, load=1.0, gearbox=GEARBOX)
        step = partial(observe, tracker, START + timedelta(hours=hour), features)
        tracker, _ = step(context)
        if hour in MOMENTS:
            whole, alone = (cpu_ms(partial(step, each)) for each in (context, replace(context, diagnosis_model=None)))
            size_kb = len(codec.encode(tracker)) / 1000
            print(f"observe, {MOMENTS[hour]}: {whole:.2f} ms, {alone:.2f} ms without diagnosis; state {size_kb:.1f} kB")
    spectra, forecast = compute_spectra(samples.T, sample_rate_hz=SAMPLE_RATE_HZ), outlook(tracker, context).forecast
    assert forecast is not None
    print(f"levels: {cpu_ms(partial(measure_levels, spectra)):.2f} ms; features {len(codec.encode(features))} bytes")
    print(f"quantiles: {cpu_ms(forecast.quantiles):.2f} ms")


if __name__ == "__main__":
    main()
