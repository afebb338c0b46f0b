"""Train the health index: a TCNAE on spectra relative to the baseline, and the KPCA that fuses its features."""

from gearwatch_training.health.examples import RecordedLife
from gearwatch_training.health.training import train_health, train_shipped_health

__all__ = ["RecordedLife", "train_health", "train_shipped_health"]
