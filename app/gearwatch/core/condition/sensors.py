"""Whether the machine runs, and which channels can be believed.

A failure can clip and can jump tenfold, so neither is a sensor fault by itself.
"""

import numpy as np

from gearwatch.core.arrays import Booleans, Floats
from gearwatch.core.condition.baseline import Baseline, duty_of
from gearwatch.core.condition.profile import BANDS, OVERALL
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.features import Features, is_standstill

SILENCE_DB = -54.0  # re 1 g: 0.002 g, about an industrial accelerometer's own noise
QUIET_DB = -15.0
FALLEN_DB = -6.0
FAINT_DB = -10.0
IDLE_DB = -34.0  # re 1 g: 0.02 g, which a poor sensor on a stopped machine may read
START_UP_DB = 15.0
GAIN_STEP_DB = 5.0
LOWEST_GAIN_DB = -26.0  # a deeper fall is a lost channel
STEADY_DB = 3.0
SHAPE_SDS = 1.0
SHAPE_SHARE = 0.1  # of the step
SHAPE_QUANTILE = 0.75

FLAT = "it is flat: check the cable and the power supply"
LOST = "it has fallen to the noise floor while the others run: check the sensor and its cable"
STUCK = "it repeats the samples of the last snapshot: check the logger"
SKI_SLOPE = "it has a ski slope, so its lowest bands are left out: check the sensor's mounting and settling time"


def quiet_channels(
    features: Features, level_db: Floats, reference: Baseline | None, gearbox: Gearbox
) -> tuple[Booleans, bool]:
    """The channels that are far under their baseline, allowing for a lighter duty, and whether the machine is stopped.

    Without a baseline, a channel is quiet under a fixed floor, or when the drive is said to be at rest.
    """
    stated = features.stated_speed_rpm
    at_rest = stated is not None and is_standstill(stated, gearbox)
    silent = level_db < SILENCE_DB
    if reference is None:
        return silent, at_rest or bool(silent.all())
    usual_db = np.where(reference.count[:, OVERALL] > 0, reference.mean_db[:, OVERALL], np.float32(np.nan))
    limit_db = FALLEN_DB if at_rest else QUIET_DB - reference.duty.louder_db(duty_of(features))
    quiet = (level_db - usual_db < limit_db) | (silent & ~(level_db - usual_db > FALLEN_DB))
    if not reference.is_ready and not at_rest:
        quiet &= level_db < IDLE_DB  # a baseline of a snapshot or two may itself be the outlier
    faint = level_db < np.fmax.reduce(usual_db) + limit_db + FAINT_DB  # one that never heard much has no say
    return quiet, bool(quiet.any() and (quiet | faint).all())


def started_up(level_db: Floats, baselines: tuple[Baseline, ...]) -> bool:
    """Whether all that has been learned so far was the noise of a machine at rest, which now runs."""
    if not baselines:
        return False
    loudest_db = max(
        float(baseline.mean_db[:, OVERALL].max(where=baseline.count[:, OVERALL] > 0, initial=-np.inf))
        for baseline in baselines
    )
    return -np.inf < loudest_db < IDLE_DB and float(level_db.min()) > loudest_db + START_UP_DB


def gain_steps_db(change_db: Floats, scatter_db: Floats, gain_db: Floats) -> Floats:
    """By channel, the step in gain that explains `change_db`, the profile's change from its recent self, or 0.

    Every band must have moved by the same amount, and at least half of the channels not at all. So a gearbox with one
    channel has no gain faults: with no second witness, a step up has to count as damage. A step that takes the level
    back by `gain_db`, the steps so far, needs no such proof.
    """
    overall_db = np.abs(change_db[:, OVERALL])
    stepped = overall_db > GAIN_STEP_DB
    if not stepped.any():
        return np.zeros_like(gain_db)
    undone = stepped & (np.abs(change_db[:, OVERALL] + gain_db) < STEADY_DB)
    steps_db = -gain_db * undone
    if np.count_nonzero(overall_db < STEADY_DB) < np.count_nonzero(stepped):
        return steps_db
    for channel in np.flatnonzero(stepped & ~undone):
        measured = np.isfinite(change_db[channel, : BANDS.stop])
        bands_db, sds_db = change_db[channel, : BANDS.stop][measured], scatter_db[channel, : BANDS.stop][measured]
        step_db = float(np.average(bands_db, weights=sds_db**-2))
        tolerance_db = SHAPE_SDS * sds_db + SHAPE_SHARE * abs(step_db)
        same_shape = np.mean(np.abs(bands_db - step_db) < tolerance_db) >= SHAPE_QUANTILE
        if same_shape and abs(step_db) > GAIN_STEP_DB and step_db > LOWEST_GAIN_DB:
            steps_db[channel] = step_db
    return steps_db


def channel_faults(
    features: Features, *, quiet: Booleans, gain_db: Floats, last_checksums: tuple[int, ...]
) -> tuple[tuple[str | None, ...], Booleans]:
    """Each channel's fault, if any, and whether it can still be used."""
    levels = features.levels
    causes: list[str | None] = []
    for channel, checksum in enumerate(levels.checksum.tolist()):
        if levels.rms_g[channel] == 0:
            causes.append(FLAT)
        elif quiet[channel]:
            causes.append(LOST)
        elif last_checksums and checksum == last_checksums[channel]:
            causes.append(STUCK)
        elif gain_db[channel]:
            causes.append(_gain_cause(float(gain_db[channel])))
        else:
            causes.append(SKI_SLOPE if levels.ski_slope[channel] else None)
    return tuple(causes), np.array([cause not in (FLAT, LOST, STUCK) for cause in causes])


def _gain_cause(gain_db: float) -> str:
    return (
        f"its level stepped to {10 ** (gain_db / 20):.3g} times with the spectrum's shape unchanged: "
        "check the gain, or record a sensor change"
    )
