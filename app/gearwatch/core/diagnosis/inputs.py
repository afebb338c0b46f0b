"""The shipped network's input, built by this one function in training and in service."""

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.diagnosis.suspects import Lineup

LABELS = ("tooth_damage", "wear", "eccentricity", "bearing_damage", "imbalance", "misalignment")
MEASURES = ("measured", "mean rise", "greatest rise", "greatest rise over the floor")
SCALE_DB = 8.0


def line_inputs(rise_db: Floats, lineup: Lineup) -> Floats:
    """Suspects x families x lines x `MEASURES`, from rises over the baseline: channels x lines, NaN where unknown.

    Nothing in it depends on the number of channels or teeth, on the speed, or on how loud the healthy machine is.
    """
    known = ~np.isnan(rise_db)
    measures = np.zeros((len(MEASURES), len(lineup.layout) + 1), dtype=np.float32)
    measures[1:, :-1] = (
        np.where(known, rise_db, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1),
        np.fmax.reduce(rise_db),
        np.fmax.reduce(rise_db - rise_db.take(lineup.floors, axis=1)),
    )
    measures = np.where(np.isnan(measures), 0, np.arcsinh(measures / SCALE_DB))
    measures[0, :-1] = known.any(axis=0)
    return measures.T.take(lineup.cells, axis=0)
