"""Advance a gearbox's fold and store the result. Live ingest and every re-fold take this one way."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from gearwatch.core.alarms import Episode, Watch, advance_watch
from gearwatch.core.assessment import ACTIONS_BY_URGENCY, Assessment
from gearwatch.core.condition.state import Context, Tracker
from gearwatch.core.condition.tracking import observe, record
from gearwatch.core.events import Event
from gearwatch.core.prognosis.priors import LifeSummary, TypePrior
from gearwatch.core.signal.features import Features
from gearwatch.inference.models import Models
from gearwatch.services.alarms import record_episodes
from gearwatch.storage import assessments, codec, folds, gearboxes, peaks, plans
from gearwatch.storage.gearboxes import GearboxRow
from gearwatch.storage.instants import MICROSECOND

CHECKPOINT_EVERY = 128  # snapshots, which bounds the work that one late arrival causes


@dataclass(frozen=True)
class Fold:
    tracker: Tracker = field(default_factory=Tracker)
    watch: Watch = field(default_factory=lambda: Watch({}, {}))
    since_checkpoint: int = 0


@dataclass(frozen=True)
class Advance:
    """A fold moved on, and what came of it. `alarms_moved` is true if an episode began or ended."""

    fold: Fold
    latest: Assessment | None
    assessments: list[Assessment]
    ended_episodes: list[Episode]
    alarms_moved: bool
    ended_life: LifeSummary | None
    packed_prior: bytes | None


def unpack_fold(packed: bytes | None) -> Fold:
    return codec.decode(packed, Fold) if packed else Fold()


def make_context(row: GearboxRow, models: Models, packed_prior: bytes | None) -> Context:
    prior = codec.decode(packed_prior, TypePrior) if packed_prior else None
    return Context(row.gearbox, models.health, models.diagnosis, prior)


def advance(
    fold: Fold,
    observations: Sequence[tuple[datetime, Features]],
    then_events: Sequence[Event],
    *,
    row: GearboxRow,
    models: Models,
    packed_prior: bytes | None,
) -> Advance:
    """`then_events` share one instant, so they end one life at the most."""
    context = make_context(row, models, packed_prior)
    tracker, watch = fold.tracker, fold.watch
    made: list[Assessment] = []
    episodes: list[Episode] = []
    ended_life = None
    for captured_at, features in observations:
        tracker, assessment = observe(tracker, captured_at, features, context)
        watch, ended = advance_watch(watch, assessment)
        made.append(replace(assessment, model=models.name))
        episodes += ended
    for event in then_events:
        tracker, standing, life = record(tracker, event, context)
        ended_life = ended_life or life
        if standing and event.kind != "inspection":
            watch, ended = advance_watch(watch, standing, mended_at=event.at)
            episodes += ended
    moved = bool(episodes) or watch.standing != fold.watch.standing
    latest = tracker.latest and replace(tracker.latest, model=models.name)
    return Advance(
        Fold(tracker, watch, fold.since_checkpoint + len(made)), latest, made, episodes, moved, ended_life, packed_prior
    )


def claim(
    connection: Connection, row: GearboxRow, step: Advance, *, until: datetime, caught_up: bool, **values: object
) -> bool:
    """Move the gearbox's row on to `until`. False if someone else changed it first; then nothing may be stored."""
    values |= {"folded_until": until, "dirty_from": None if caught_up else until + MICROSECOND}
    if caught_up and (latest := step.latest):
        packed = codec.encode(latest)
        plan_inputs = _plan_inputs(row, step, latest, packed)
        values |= {"state": latest.state, "action": latest.action, "urgency": _urgency(latest)}
        values |= {"packed_assessment": packed, "plan_inputs": plan_inputs}
        if plan_inputs != row.plan_inputs or row.dirty_from is not None:
            values["plan_due"] = True
    return gearboxes.swap(connection, row, **values)


def store(
    connection: Connection,
    row: GearboxRow,
    step: Advance,
    *,
    after: datetime,
    until: datetime,
    caught_up: bool,
    now: datetime,
) -> None:
    """Store a claimed advance, with the alarms and advice that it gives rise to."""
    fold = step.fold
    checkpoint_due = fold.since_checkpoint >= CHECKPOINT_EVERY
    packed = codec.encode(replace(fold, since_checkpoint=0) if checkpoint_due else fold)
    folds.save_head(connection, row.key, packed)
    if checkpoint_due:
        folds.add_checkpoint(connection, row.key, until, packed)
    assessments.add(connection, row.key, step.assessments)
    peaks.mark(connection, row.key, after=after, until=until)
    if step.alarms_moved or row.dirty_from is not None:
        standing = list(fold.watch.standing.values()) if caught_up else None
        record_episodes(connection, row.key, ended=step.ended_episodes, standing=standing, until=until, now=now)
    if caught_up and step.latest and step.latest.action != row.action:
        plans.add_advice(connection, row.key, step.latest, now=now)


def _urgency(assessment: Assessment) -> float:
    """Sorts by action, then by the risk within a lead time, then by remaining life, then by the index."""
    life = assessment.remaining_life_hours
    return (
        1000 * (len(ACTIONS_BY_URGENCY) - 1 - ACTIONS_BY_URGENCY.index(assessment.action))
        + 900 * (assessment.failure_risk or 0)
        + (10 / (1 + life.p50 / 1000) if life and life.p50 is not None else 0)
        + min(assessment.health_index or 0, 5) / 10
    )


def _plan_inputs(row: GearboxRow, step: Advance, latest: Assessment, packed: bytes) -> str:
    """A digest that changes with each posterior of a degrading gearbox, and weekly as a healthy one ages."""
    standing = f"{row.spec} {latest.action} {step.fold.tracker.life_started_at} {latest.captured_at:%G%V}"
    posterior = packed if latest.onset_at else b""
    return hashlib.sha256(standing.encode() + posterior + (step.packed_prior or b"")).hexdigest()[:16]
