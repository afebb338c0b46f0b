"""A snapshot of a simulated machine: every source, through its path, into the sensors."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np
from scipy import fft

from gearwatch.core.arrays import Floats
from gearwatch.core.errors import InvalidInputError
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.kinematics import kinematics
from gearwatch.simulation.faults import SHAFT_FAULTS, Fault, possible_faults, strength
from gearwatch.simulation.housing import SHAFTS, transfer
from gearwatch.simulation.machine import Machine, log_uniform
from gearwatch.simulation.meshes import mesh_excitation
from gearwatch.simulation.motion import Motion, wandering_motion
from gearwatch.simulation.rotors import bearing_excitation, shaft_excitation

SETTLING_S = 0.02  # cut from both ends, where filtering by FFT wraps round
SENSOR_NOISE_G = 0.001
DEBRIS_RMS = 2.0  # broadband noise at failure, as damage spreads
TACHOMETER_V = 5.0


def snapshot(
    machine: Machine,
    *,
    faults: Mapping[Fault, float] | None = None,
    speed_rpm: float | None = None,
    load: float = 1.0,
    sample_rate_hz: float = 20_000.0,
    duration_s: float = 1.0,
    rng: np.random.Generator,
) -> Floats:
    """Float32 samples x channels in g, with a tachometer's pulses in its channel.

    `faults` maps each fault to its severity: 0 is healthy and 1 is failure. `speed_rpm` defaults to the gearbox's
    usual speed, and 0 gives the sensor noise of a stopped machine. `load` is a share of the rated load.
    """
    gearbox, length = machine.gearbox, round(duration_s * sample_rate_hz)
    speed_rpm = gearbox.speed_rpm if speed_rpm is None else speed_rpm
    strengths = _strengths(gearbox, faults or {})
    samples = rng.random((length, len(gearbox.channels)), dtype=np.float32)
    samples -= 0.5
    samples *= SENSOR_NOISE_G * math.sqrt(12)
    if speed_rpm <= 0:
        return samples

    level_g, wander, background = _temperament(machine)
    margin = math.ceil(SETTLING_S * sample_rate_hz)
    size, kept = fft.next_fast_len(length + 2 * margin, real=True), slice(margin, margin + length)
    motion = wandering_motion(
        speed_hz=speed_rpm / 60, wander=wander, length=size, sample_rate_hz=sample_rate_hz, rng=rng
    )
    spectrum = sum(
        transfer(machine, source, sample_rate_hz=sample_rate_hz, length=size) * fft.rfft(excitation)
        for source, excitation in _sources(machine, motion, strengths, background)
    )
    gain_g = level_g * speed_rpm / gearbox.speed_rpm * (0.5 + 0.5 * load) * rng.lognormal(0, 0.015)
    for name, channel in zip(gearbox.vibration_channels, fft.irfft(spectrum, size), strict=True):
        samples[:, gearbox.channels.index(name)] += gain_g * channel[kept]
    if gearbox.tachometer:
        pulses = motion.turns[kept] * gearbox.tachometer.pulses_per_revolution % 1 < 0.25
        samples[:, gearbox.channels.index(gearbox.tachometer.channel)] += TACHOMETER_V * pulses
    return samples


def _strengths(gearbox: Gearbox, faults: Mapping[Fault, float]) -> dict[Fault, float]:
    for fault in faults.keys() - set(possible_faults(gearbox) if faults else ()):
        raise InvalidInputError(f"this gearbox cannot have {fault.kind} of {fault.part}")
    return {fault: strength(severity) for fault, severity in faults.items() if severity > 0}


def _sources(
    machine: Machine, motion: Motion, strengths: Mapping[Fault, float], background: float
) -> Iterator[tuple[str, Floats]]:
    train = kinematics(machine.gearbox.stages, machine.gearbox.bearings)
    yield SHAFTS, shaft_excitation(machine, train, motion, strengths)
    damage = max((force for fault, force in strengths.items() if fault.kind not in SHAFT_FAULTS), default=0.0)
    yield "background", motion.noise() * math.hypot(background, DEBRIS_RMS * damage**1.5)
    for mesh in train.meshes:
        yield mesh.name, mesh_excitation(machine, mesh, motion, strengths) / math.sqrt(len(train.meshes))
    for bearing in train.bearings:
        order = train.shaft_orders[bearing.shaft]
        for fault, force in strengths.items():
            if fault.part == bearing.part:
                spall = bearing_excitation(
                    machine, bearing, fault.site, shaft_order=order, motion=motion, strength=force
                )
                yield bearing.part, spall


@lru_cache(maxsize=128)
def _temperament(machine: Machine) -> tuple[float, float, float]:
    """The healthy level in g, the speed wander, and the background noise, which is all that bare bearings make."""
    design = machine.by_design("temperament")
    level_g, wander = log_uniform(design, 0.15, 0.8), log_uniform(design, 1e-4, 1.5e-3)
    background = log_uniform(design, 0.1, 0.6) if machine.gearbox.stages else 0.8
    return level_g, wander, background * machine.by_build("background").lognormal(0, 0.15)
