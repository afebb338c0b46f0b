"""What a gearbox sounded like when it was commissioned, at each duty."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gearwatch.core.arrays import Booleans, Floats, Integers
from gearwatch.core.signal.features import Features

ENOUGH_SNAPSHOTS = 10
MAX_COUNT = 60_000
MAX_DUTIES = 48
SPEED_TOLERANCE = 0.05
LOAD_TOLERANCE = 0.15
RATE_TOLERANCE = 0.02
DURATION_TOLERANCE = 0.2
LEAST_SD_DB = 0.3
OUTLIER_SDS = 4.0
SPEED_LAW_DB = 40 / math.log(10)  # per unit of log speed: acceleration grows at most as the square of speed
LOAD_LAW_DB = 10.0  # from no load to rated load


@dataclass(frozen=True)
class Duty:
    """An operating point and a way of recording it. A load that was not given counts as rated."""

    speed_rpm: float
    load: float
    sample_rate_hz: float
    duration_s: float

    def distance(self, other: "Duty") -> float:
        """In tolerances: up to 1, two duties share a baseline."""
        return max(
            abs(math.log(self.speed_rpm / other.speed_rpm)) / SPEED_TOLERANCE,
            abs(self.load - other.load) / LOAD_TOLERANCE,
            self._recording_distance(other),
        )

    def _recording_distance(self, other: "Duty") -> float:
        """Another rate or length needs a baseline of its own, but is nearer than another speed or load."""
        same_rate = abs(math.log(self.sample_rate_hz / other.sample_rate_hz)) <= RATE_TOLERANCE
        same_length = abs(math.log(self.duration_s / other.duration_s)) <= DURATION_TOLERANCE
        return 0.0 if same_rate and same_length else 1.01

    def louder_db(self, other: "Duty") -> float:
        """The most by which this duty's speed and load should make a healthy machine louder than the other's."""
        faster = max(math.log(self.speed_rpm / other.speed_rpm), 0.0)
        return SPEED_LAW_DB * faster + LOAD_LAW_DB * max(self.load - other.load, 0.0)


@dataclass(frozen=True)
class Baseline:
    """Running statistics of one duty's profiles. Each entry has its own count, and is known once it has enough."""

    duty: Duty
    snapshots: int
    mean_db: Floats
    sd_db: Floats
    count: Integers

    @property
    def is_ready(self) -> bool:
        return self.snapshots >= ENOUGH_SNAPSHOTS

    @property
    def known_mean_db(self) -> Floats:
        return np.where(self.count >= ENOUGH_SNAPSHOTS, self.mean_db.astype(np.float32), np.float32(np.nan))

    @property
    def scatter_db(self) -> Floats:
        return np.maximum(self.sd_db.astype(np.float32), np.float32(LEAST_SD_DB))


def duty_of(features: Features) -> Duty:
    load = 1.0 if features.load is None else features.load
    return Duty(features.speed_rpm, load, features.sample_rate_hz, features.duration_s)


def find(baselines: tuple[Baseline, ...], duty: Duty) -> tuple[Baseline | None, Baseline | None]:
    """The baseline that this duty belongs to, and the nearest one that is ready. They are the same once it is."""
    by_distance = sorted(((baseline.duty.distance(duty), baseline) for baseline in baselines), key=lambda pair: pair[0])
    ready = next((baseline for _, baseline in by_distance if baseline.is_ready), None)
    near = (baseline for distance, baseline in by_distance if distance <= 1)
    return max(near, key=lambda baseline: min(baseline.snapshots, ENOUGH_SNAPSHOTS), default=None), ready


def empty_baseline(duty: Duty, shape: tuple[int, ...]) -> Baseline:
    return Baseline(duty, 0, np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.uint16))


def learn(baseline: Baseline, duty: Duty, profile_db: Floats, wanted: Booleans) -> Baseline:
    """Welford's update of the wanted entries. Once an entry is known, a spike counts only as a mild outlier."""
    count = np.minimum(baseline.count + wanted, np.uint16(MAX_COUNT))
    share = wanted / np.maximum(count, 1).astype(np.float32)
    mean_db, sd_db = baseline.mean_db.astype(np.float32), baseline.sd_db.astype(np.float32)
    reach_db = np.where(count > ENOUGH_SNAPSHOTS, OUTLIER_SDS * baseline.scatter_db, np.float32(np.inf))
    change_db = np.where(wanted, profile_db - mean_db, np.float32(0)).clip(-reach_db, reach_db)
    snapshots = baseline.snapshots + 1
    centre = replace(
        baseline.duty,
        speed_rpm=baseline.duty.speed_rpm + (duty.speed_rpm - baseline.duty.speed_rpm) / snapshots,
        load=baseline.duty.load + (duty.load - baseline.duty.load) / snapshots,
    )
    sd_db = np.sqrt((1 - share) * (sd_db**2 + share * change_db**2))
    return Baseline(centre, snapshots, mean_db + share * change_db, sd_db, count)


def compact(baseline: Baseline) -> Baseline:
    """Half precision is good to 0.06 dB, which is ample for a baseline that has stopped learning."""
    return replace(baseline, mean_db=baseline.mean_db.astype(np.float16), sd_db=baseline.sd_db.astype(np.float16))


def forget_channels(baseline: Baseline, channels: Booleans) -> Baseline:
    return replace(baseline, count=baseline.count * ~channels[:, None])


def with_baseline(baselines: tuple[Baseline, ...], old: Baseline | None, new: Baseline) -> tuple[Baseline, ...]:
    """Put `new` in place of `old`. When there is no room for a new duty, the one with fewest snapshots makes way."""
    if old is None and len(baselines) < MAX_DUTIES:
        return (*baselines, new)
    replaced = old or min(baselines, key=lambda baseline: baseline.snapshots)
    return (*(baseline for baseline in baselines if baseline is not replaced), new)
