"""A seeded simulator of gearbox vibration, for the demo, training and tests."""

from gearwatch.simulation.faults import Fault, Life, possible_faults
from gearwatch.simulation.gearboxes import random_gearbox
from gearwatch.simulation.machine import Machine
from gearwatch.simulation.snapshots import snapshot

__all__ = ["Fault", "Life", "Machine", "possible_faults", "random_gearbox", "snapshot"]
