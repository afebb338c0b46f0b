"""Training examples from the simulator: a gearbox's baseline, then the same gearbox with or without faults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from gearwatch.core.arrays import Floats
from gearwatch.core.diagnosis.inputs import LABELS, line_inputs
from gearwatch.core.diagnosis.suspects import GRID, Lineup, Suspect, lineup_of
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.signal.line_probes import resolves
from gearwatch.core.signal.lines import measure_lines
from gearwatch.core.signal.spectra import compute_spectra
from gearwatch.simulation import Fault, Machine, possible_faults, random_gearbox, snapshot
from gearwatch.simulation.gearboxes import Family
from gearwatch_training.diagnosis.network import PADDING
from gearwatch_training.pgnn.method import Views

FAMILIES: tuple[Family, ...] = ("planetary", "parallel") * 5 + ("bearings",)
RECORDS = ((20_000.0, 1.0), (12_800.0, 1.0), (10_000.0, 1.0), (8_000.0, 1.0), (5_000.0, 2.0), (25_600.0, 0.4))
BASELINE_SNAPSHOTS = 3
CASE_SNAPSHOTS = 2
BUILDS = 2
CASES_PER_BUILD = 5
CHANNEL_CHOICES = 2
FAULT_COUNT_SHARES = (0.1, 0.6, 0.3)
FAULT_WEIGHTS = {
    "tooth_damage": 3.0, "wear": 2.0, "eccentricity": 2.0, "bearing_damage": 1.5, "imbalance": 0.7, "misalignment": 0.7,
}  # fmt: skip
SEVERITY_RANGE = (0.15, 1.0)
UNLISTED_BEARINGS_SHARE = 0.4
WRONG_TEETH_SHARE = 0.1
SPEED_ERROR_SD = 2e-4
GAIN_SD_DB = 1.5
PHYSICS_ROLES = ("side1", "side2", "side_floor", "mesh1", "mesh2", "mesh3", "band1", "band2", "high1", "high2", "turn1")


@dataclass(frozen=True)
class Example:
    """The network's input for one state of one gearbox, and each suspect's class: 0 sound, else 1 + its label."""

    lines: Floats
    lineup: Lineup
    targets: list[int]


@dataclass(frozen=True)
class Recorder:
    """Measures a simulated machine as the service would, knowing it only as `described`."""

    described: Gearbox
    sample_rate_hz: float
    duration_s: float
    rng: np.random.Generator

    def mean_levels_db(self, machine: Machine, faults: dict[Fault, float], snapshots: int) -> Floats:
        levels = []
        for _ in range(snapshots):
            samples = snapshot(
                machine, faults=faults, sample_rate_hz=self.sample_rate_hz, duration_s=self.duration_s, rng=self.rng
            )
            spectra = compute_spectra(samples.T, sample_rate_hz=self.sample_rate_hz)
            speed_rpm = self.described.speed_rpm * self.rng.normal(1, SPEED_ERROR_SD)
            levels.append(measure_lines(spectra, speed_rpm=speed_rpm, gearbox=self.described).level_db)
        mean_db: Floats = np.mean(levels, axis=0)
        return mean_db


def draw_gearboxes(count: int, rng: np.random.Generator) -> list[Gearbox]:
    families = (FAMILIES[number % len(FAMILIES)] for number in range(count))
    return [random_gearbox(rng, family=family) for family in families]


def simulate_examples(gearbox: Gearbox, rng: np.random.Generator) -> Iterator[Example]:
    """Each state of each build is set against the baseline of every build, on a random choice of channels.

    So half the examples follow a rebuild. A fault counts only on a suspect whose rate is described rightly and that
    the record is long enough for: any other must get no part blamed.
    """
    described = _as_described(gearbox, rng)
    recorder = Recorder(described, *RECORDS[rng.integers(len(RECORDS))], rng)
    lineup, turns = lineup_of(described.stages, described.bearings), gearbox.speed_rpm / 60 * recorder.duration_s
    true_suspects = lineup_of(gearbox.stages, gearbox.bearings).suspects
    visible = {suspect for suspect in true_suspects if resolves(suspect.order, turns=turns)}
    seed = int(rng.integers(2**31))
    machines = [Machine(gearbox, seed, build) for build in range(BUILDS)]
    baselines_db = [recorder.mean_levels_db(machine, {}, BASELINE_SNAPSHOTS) for machine in machines]
    for machine in machines * CASES_PER_BUILD:
        faults = _draw_faults(gearbox, rng)
        level_db = recorder.mean_levels_db(machine, faults, CASE_SNAPSHOTS)
        targets = [_target(suspect, faults) if suspect in visible else 0 for suspect in lineup.suspects]
        for baseline_db in baselines_db * CHANNEL_CHOICES:
            channels = rng.permutation(len(level_db))[: rng.integers(1, len(level_db) + 1)]
            rise_db = (level_db - baseline_db)[channels] + rng.normal(0, GAIN_SD_DB)
            yield Example(line_inputs(rise_db, lineup), lineup, targets)


def as_views(examples: Sequence[Example]) -> Views:
    """Pad every example to the most suspects. The physics view keeps mesh tones and first and second lines only."""
    lines, traits, groups = (
        pad_sequence([torch.from_numpy(array) for array in arrays], batch_first=True)
        for arrays in zip(*((e.lines, e.lineup.traits, e.lineup.groups) for e in examples), strict=True)
    )
    targets = pad_sequence([torch.tensor(e.targets) for e in examples], batch_first=True, padding_value=PADDING)
    kept = torch.tensor([[role in PHYSICS_ROLES for role in family] for family in GRID])
    return Views(data=(lines, traits, groups), physics=(lines * kept[:, :, None], traits, groups), targets=targets)


def _as_described(gearbox: Gearbox, rng: np.random.Generator) -> Gearbox:
    """Many owners list no bearings, and some give the wrong tooth counts."""
    chance = rng.random()
    if not gearbox.stages or chance > UNLISTED_BEARINGS_SHARE:
        return gearbox
    stages = random_gearbox(rng, family="parallel").stages if chance < WRONG_TEETH_SHARE else gearbox.stages
    return replace(gearbox, stages=stages, bearings=())


def _draw_faults(gearbox: Gearbox, rng: np.random.Generator) -> dict[Fault, float]:
    possible = possible_faults(gearbox)
    weights = np.array([FAULT_WEIGHTS[fault.kind] for fault in possible])
    count = rng.choice(len(FAULT_COUNT_SHARES), p=FAULT_COUNT_SHARES)
    by_part = {possible[i].part: possible[i] for i in rng.choice(len(possible), count, p=weights / weights.sum())}
    return {fault: rng.triangular(SEVERITY_RANGE[0], 0.3, SEVERITY_RANGE[1]) for fault in by_part.values()}


def _target(suspect: Suspect, faults: dict[Fault, float]) -> int:
    own = (fault for fault in faults if fault.part == suspect.part and suspect.site in (None, fault.site))
    return next((1 + LABELS.index(fault.kind) for fault in own), 0)
