"""The shipped network's input, built by this one function in training and in service."""

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.diagnosis.suspects import Lineup

LABELS = ("tooth_damage", "wear", "eccentricity", "bearing_damage", "imbalance", "misalignment")
SHAFT_LABELS = ("imbalance", "misalignment")
MEASURES = ("measured", "mean rise", "greatest rise", "greatest rise over the floor", "height over the floor")
SCALE_DB = 8.0


def line_inputs(rise_db: Floats, baseline_db: Floats, lineup: Lineup) -> Floats:
    """Suspects x families x lines x `MEASURES`, from channels x lines that are NaN where unknown.

    Nothing in it depends on the number of channels or teeth, on the speed, or on the gain of a sensor.
    """
    known = np.isfinite(rise_db + baseline_db)
    rise_db, level_db = np.where(known, rise_db, 0), np.where(known, rise_db + baseline_db, 0)
    over_floor = known & known.take(lineup.floors, axis=1)
    contrast_db = (rise_db - rise_db.take(lineup.floors, axis=1)) * over_floor
    height_db = (level_db - level_db.take(lineup.floors, axis=1)) * over_floor
    channels = known.sum(axis=0, dtype=np.float32)
    measured, left_out = channels > 0, np.where(known, 0, -1e4)

    measures = np.zeros((len(MEASURES), len(lineup.layout) + 1), dtype=np.float32)
    measures[1:, :-1] = (
        rise_db.sum(axis=0) / np.maximum(channels, 1),
        (rise_db + left_out).max(axis=0) * measured,
        (contrast_db + left_out).max(axis=0) * measured,
        (height_db + left_out).max(axis=0) * measured,
    )
    np.arcsinh(measures / SCALE_DB, out=measures)
    measures[0, :-1] = measured
    return measures.T.take(lineup.cells, axis=0)
