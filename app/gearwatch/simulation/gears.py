"""The state of one gear's teeth: how they were made, and what its faults have done to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gearwatch.core.arrays import Floats
from gearwatch.core.signal.kinematics import Gear
from gearwatch.simulation.faults import Fault
from gearwatch.simulation.machine import Machine, log_uniform
from gearwatch.simulation.motion import TABLE_SIZE

ANGLES = np.arange(TABLE_SIZE) / TABLE_SIZE


@dataclass(frozen=True)
class Teeth:
    """Tables span one revolution, and a damaged tooth lies at angle 0.

    `error` modulates the mesh tone in amplitude and phase, `friction` is the extra sliding noise, `impact_rms` comes
    from the damaged tooth, and `wear` distorts every tooth's profile alike.
    """

    error: Floats
    friction: Floats
    impact_rms: float
    wear: float


@dataclass(frozen=True)
class _Patterns:
    """Each fault's effect on a gear at failure."""

    as_made: Floats
    notch: Floats
    pitting: Floats
    runout: Floats
    impact_rms: float
    rubbing: float


def teeth_of(machine: Machine, gear: Gear, strengths: Mapping[Fault, float]) -> Teeth:
    patterns = _patterns(machine, gear)
    damage, wear, eccentricity = (
        strengths.get(Fault(kind, gear.part), 0.0) for kind in ("tooth_damage", "wear", "eccentricity")
    )
    runout = eccentricity**0.6 * patterns.runout  # modulation deepens early, and cannot go far past full depth
    error = patterns.as_made + damage * patterns.notch + wear**0.7 * 0.8 * patterns.pitting + runout
    friction = 2.0 * wear * np.exp(0.6 * patterns.pitting) + patterns.rubbing * eccentricity * (
        1 + patterns.runout / 1.2
    )
    return Teeth(error, friction, damage * patterns.impact_rms, wear)


@lru_cache(maxsize=256)
def _patterns(machine: Machine, gear: Gear) -> _Patterns:
    design, build = machine.by_design(gear.part), machine.by_build(gear.part)
    usual_runout = 0.0 if gear.part.endswith(".ring") else log_uniform(design, 0.02, 0.15)
    as_made = usual_runout * build.lognormal(0, 0.4) * _once_per_turn(build)
    as_made += log_uniform(design, 0.02, 0.1) * build.lognormal(0, 0.3) * _tooth_by_tooth(build, gear.teeth)
    teeth_from_damage = ((ANGLES + 0.5) % 1 - 0.5) * gear.teeth
    notch = log_uniform(design, 3, 12) * np.exp(-0.5 * (teeth_from_damage / design.uniform(0.5, 1.3)) ** 2)
    return _Patterns(
        as_made=(machine.imperfection * as_made).astype(np.float32),
        notch=notch.astype(np.float32),
        pitting=_tooth_by_tooth(design, gear.teeth).astype(np.float32),
        runout=(1.2 * _once_per_turn(design)).astype(np.float32),
        impact_rms=log_uniform(design, 2.0, 4.0),
        rubbing=log_uniform(design, 0.2, 1.5),
    )


def _once_per_turn(rng: np.random.Generator) -> Floats:
    return np.cos(2 * np.pi * (ANGLES + rng.random()))


def _tooth_by_tooth(rng: np.random.Generator, teeth: int) -> Floats:
    """A random value for each tooth, with unit sd. Neighbours are alike, as pitch errors and patches of pits are."""
    harmonics = np.arange(1, max(teeth // 2, 1) + 1)
    spectrum = rng.uniform(0.5, 1.5, len(harmonics)) * np.exp(2j * np.pi * rng.random(len(harmonics)))
    pattern = np.fft.irfft(np.concatenate([[0], spectrum / np.hypot(1, harmonics / 4)]), TABLE_SIZE)
    scaled: Floats = pattern / pattern.std()
    return scaled
