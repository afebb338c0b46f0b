"""The true speed of shaft 0, from a tachometer's pulses or from the lines in the vibration."""

import math
from functools import lru_cache

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.gearbox import Gearbox, Stage
from gearwatch.core.signal.kinematics import kinematics
from gearwatch.core.signal.line_layout import mesh_tones
from gearwatch.core.signal.line_probes import SPEED_STEP, speed_class
from gearwatch.core.signal.lines import SILENCE_G2, pooled
from gearwatch.core.signal.spectra import Spectra

SEARCH = 0.06  # to either side of the stated speed, as a share
TOP_BIN = 3000  # the search never reads past it: higher lines are dropped, or the bins are pooled
LOWEST_BIN = 8
BLOCK_BINS = 32  # the local floor is the mean level of a block
MAX_PROMINENCE_DB = 18.0  # one foreign tone, however strong, cannot carry the vote
SHAFT_HARMONICS = 6
MESH_HARMONICS = 4
MESH_WEIGHT = 2.0
LEAST_SUPPORT_DB = 2 * MAX_PROMINENCE_DB  # over a typical wrong speed: two lines of a bearing are not enough
LEAST_SUPPORT_SD = 5.0  # of the support that chance gives
NOISE_SD_PER_MEAN = 1.3  # of the prominence of noise; true lines inflate its mean less than its sd
LEAST_GAIN = 0.35  # of that support, over the stated speed
PULSE_TOLERANCE = 0.2
REGULAR_SHARE = 0.8


def refine_speed_rpm(
    spectra: Spectra, *, speed_rpm: float, gearbox: Gearbox, tachometer_signal: Floats | None = None
) -> float:
    """A tachometer with regular pulses decides. Otherwise the stated speed stands unless another fits far better."""
    if tachometer_signal is not None and gearbox.tachometer:
        rate_hz = pulse_rate_hz(tachometer_signal, sample_rate_hz=spectra.sample_rate_hz)
        if rate_hz is not None:
            return 60 * rate_hz / gearbox.tachometer.pulses_per_revolution
    return speed_rpm * _best_ratio(spectra, speed_rpm, gearbox.stages) if speed_rpm > 0 else speed_rpm


def pulse_rate_hz(signal: Floats, *, sample_rate_hz: float) -> float | None:
    """The rate of a train of pulses, bridging a missed or a stray one. None when they are few or irregular."""
    low, high = float(signal.min()), float(signal.max())
    above, below = signal > low + 0.6 * (high - low), signal < low + 0.4 * (high - low)
    decided = np.flatnonzero(above | below)
    edges = decided[1:][above[decided[1:]] & below[decided[:-1]]]
    if len(edges) < 2:
        return None
    intervals = np.diff(edges)
    usual = np.median(intervals)
    regular = intervals[np.abs(intervals - usual) <= max(PULSE_TOLERANCE * usual, 1)]
    two_levels = len(edges) > 4 or len(decided) > 0.85 * len(signal)  # a few crossings of noise can be regular
    if len(regular) < REGULAR_SHARE * len(intervals) or not two_levels:
        return None
    return float(sample_rate_hz / regular.mean())


def _best_ratio(spectra: Spectra, speed_rpm: float, stages: tuple[Stage, ...]) -> float:
    """Slide the comb of a healthy gear train's lines over the whitened spectrum, and see where it fits."""
    turns = speed_rpm / 60 / spectra.resolution_hz
    pool, ratios, orders, weights = _comb(stages, speed_class(turns), spectra.power.shape[1])
    if len(weights) < 2 or len(ratios) < 5:
        return 1.0
    prominence_db = _prominence_db(spectra.power[:, : (TOP_BIN + BLOCK_BINS) * pool], pool)
    support = prominence_db.take((orders * turns + 0.5 / pool).astype(np.intp), mode="clip") @ weights
    best, stated = int(support.argmax()), len(ratios) // 2
    lead = float(support[best] - support.sum() / len(support))
    chance_sd = NOISE_SD_PER_MEAN * float(prominence_db.sum() / len(prominence_db)) * math.sqrt(weights @ weights)
    convincing = lead > max(LEAST_SUPPORT_DB, LEAST_SUPPORT_SD * chance_sd)
    if not convincing or support[best] - support[stated] < LEAST_GAIN * lead or best in (0, len(ratios) - 1):
        return 1.0
    before, peak, after = support[best - 1 : best + 2].tolist()
    return float(ratios[best] + (ratios[1] - ratios[0]) * (after - before) / (2 * (2 * peak - before - after)))


def _prominence_db(power: Floats, pool: int) -> Floats:
    level_db = 10 * np.log10(pooled(power.sum(axis=0), pool) + SILENCE_G2)
    blocks = level_db[: len(level_db) // BLOCK_BINS * BLOCK_BINS].reshape(-1, BLOCK_BINS)
    floor_db = blocks.sum(axis=1, keepdims=True) / BLOCK_BINS
    prominence_db: Floats = np.minimum(np.maximum(blocks - floor_db, 0), MAX_PROMINENCE_DB).ravel()
    return prominence_db


@lru_cache(maxsize=256)
def _comb(stages: tuple[Stage, ...], turns_class: int, bins: int) -> tuple[int, Floats, Floats, Floats]:
    """The pooling, the speed ratios to try, each one's orders in pooled bins per turn, and the lines' weights."""
    train, turns = kinematics(stages, ()), SPEED_STEP**turns_class
    reach = turns * (1 + SEARCH) * SPEED_STEP
    lines = {round(k * order, 9): 1.0 for order in train.shaft_orders for k in range(1, SHAFT_HARMONICS + 1)}
    for mesh in train.meshes:
        tones = (tone for harmonic in range(1, MESH_HARMONICS + 1) for tone in mesh_tones(mesh, harmonic))
        lines |= {round(tone, 9): MESH_WEIGHT for tone in tones}
    fastest = max((2 * mesh.order for mesh in train.meshes), default=SHAFT_HARMONICS)
    pool = math.ceil(min(fastest * reach, bins) / TOP_BIN)
    top = min(TOP_BIN, bins // pool - BLOCK_BINS) * pool
    kept = {order: weight for order, weight in lines.items() if LOWEST_BIN * pool <= order * reach <= top}
    steps = math.ceil(SEARCH * max(kept, default=0) * turns / pool)
    ratios = np.linspace(1 - SEARCH, 1 + SEARCH, 2 * steps + 1)
    orders = np.outer(ratios, list(kept)) / pool
    return pool, ratios, orders.astype(np.float32), np.array(list(kept.values()), dtype=np.float32)
