"""From the network's probabilities to what is said: a label, a part when one stands out, and the reasons."""

from dataclasses import dataclass

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.assessment import Diagnosis, RisenLine
from gearwatch.core.diagnosis.inputs import LABELS
from gearwatch.core.diagnosis.suspects import Lineup

NAME_PART = 0.55  # above a half, so that a tie between two gears names neither
NAME_LABEL = 0.5
BEFORE_ONSET = 0.98  # a gearbox that is not degrading is asked about on every snapshot of its life
LEAST_RISE_DB = 3.0
LEAST_RISE_SD = 2.0
MAX_REASONS = 5


@dataclass(frozen=True)
class Findings:
    """`probabilities` is suspects x labels. `rise_db` and its healthy `scatter_db` are channels x lines."""

    lineup: Lineup
    probabilities: Floats
    rise_db: Floats
    scatter_db: Floats
    channels: tuple[str, ...]
    speed_hz: float


def verdict(findings: Findings, *, degrading: bool) -> Diagnosis | None:
    """Damage to a gear or a bearing goes before a shaft's imbalance or misalignment, which name no part.

    Suspects with one fault rate share their probability, since a rise at that rate counts for only one of them.
    """
    lineup, probabilities = findings.lineup, findings.probabilities
    faulty = probabilities.sum(axis=1)
    if faulty.sum() < (NAME_LABEL if degrading else BEFORE_ONSET):
        return None
    shares = faulty / np.maximum(lineup.lookalikes @ faulty, 1)
    of_parts = np.where([suspect.kind == "shaft" for suspect in lineup.suspects], 0, shares)
    index = int(of_parts.argmax())
    if of_parts[index] >= (NAME_PART if degrading else BEFORE_ONSET):
        label = int(probabilities[index].argmax())
        part, probability = lineup.suspects[index].part, float(of_parts[index])
    else:
        of_labels = (lineup.lookalikes @ probabilities).max(axis=0)
        label = int(of_labels.argmax())
        index, part, probability = int(probabilities[:, label].argmax()), None, min(float(of_labels[label]), 1.0)
        if probability < (NAME_LABEL if degrading else BEFORE_ONSET):
            return None
    reasons = _risen_lines(findings, index)
    return Diagnosis(LABELS[label], part, round(probability, 3), reasons) if reasons else None


def _risen_lines(findings: Findings, suspect: int) -> tuple[RisenLine, ...]:
    """The suspect's lines that rose by more than they scatter, each on its strongest channel, greatest first."""
    layout, rise_db = findings.lineup.layout, findings.rise_db
    risen_db = np.where(rise_db >= np.fmax(LEAST_RISE_DB, LEAST_RISE_SD * findings.scatter_db), rise_db, 0)
    rises_db, channels = risen_db.max(axis=0).tolist(), risen_db.argmax(axis=0)
    own = set(findings.lineup.cells[suspect].ravel().tolist()) - {len(layout)}
    columns = [column for column in own if rises_db[column] and not layout[column].is_floor]
    return tuple(
        RisenLine(
            name=layout[column].name,
            spectrum=layout[column].spectrum,
            channel=findings.channels[channels[column]],
            frequency_hz=round(layout[column].order * findings.speed_hz, 2),
            rise_db=round(rises_db[column], 1),
        )
        for column in sorted(columns, key=lambda column: -rises_db[column])[:MAX_REASONS]
    )
