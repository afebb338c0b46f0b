"""Training of the shipped, baseline-relative diagnosis model."""

from gearwatch_training.diagnosis.shipped import train_shipped_diagnosis

__all__ = ["train_shipped_diagnosis"]
