"""The state of the tracking fold. It is stored with every snapshot, so every part of it is bounded."""

from dataclasses import dataclass, field
from datetime import datetime

from gearwatch.core.arrays import Integers
from gearwatch.core.assessment import Assessment, Diagnosis
from gearwatch.core.condition.baseline import Baseline, Duty
from gearwatch.core.condition.clock import Clock
from gearwatch.core.condition.comparison import Channels
from gearwatch.core.condition.health_index import HealthModel
from gearwatch.core.condition.screening import Signs
from gearwatch.core.condition.trend import Trend
from gearwatch.core.diagnosis.tracking import DiagnosisModel, Evidence
from gearwatch.core.events import Event
from gearwatch.core.gearbox import Gearbox
from gearwatch.core.planning.actions import StandingAction
from gearwatch.core.prognosis.priors import TypePrior
from gearwatch.core.prognosis.wear import Wear

TRACKER_VERSION = 1


@dataclass(frozen=True)
class Context:
    """What the fold reads and never changes. Without a diagnosis model no fault is named."""

    gearbox: Gearbox
    health_model: HealthModel
    diagnosis_model: DiagnosisModel | None
    prior: TypePrior | None = None


@dataclass(frozen=True)
class Commissioning:
    """The period in which the baseline is learned. `chosen_end` is set when an admin chose the period."""

    started_at: datetime | None = None
    started_hours: float = 0.0
    ended_at: datetime | None = None
    chosen_end: datetime | None = None
    accepted: int = 0
    signs: Signs | None = None
    before_repair: tuple[Baseline, ...] = ()
    suspicions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Onset:
    """A spell of degradation. `risen` counts its snapshots with a rise, and `calm` those since the last of them."""

    at: datetime
    running_hours: float
    wear: Wear
    risen: int = 0
    calm: int = 0


@dataclass(frozen=True)
class Inspection:
    """An inspection, and the index at the time."""

    event: Event
    level: float


@dataclass(frozen=True)
class Condition:
    """All that is known relative to one baseline. A repair or a new baseline starts it afresh."""

    commissioning: Commissioning = field(default_factory=Commissioning)
    baselines: tuple[Baseline, ...] = ()
    channels: Channels | None = None
    streaks: Integers | None = None
    witness: Duty | None = None
    trend: Trend | None = None
    onset: Onset | None = None
    withdrawn_onsets: int = 0
    evidence: Evidence | None = None
    labels: dict[str, float] = field(default_factory=dict)
    diagnosis: Diagnosis | None = None
    inspection: Inspection | None = None
    advice: StandingAction = field(default_factory=StandingAction)

    @property
    def level(self) -> float:
        return self.trend.level if self.trend else 0.0

    @property
    def degrading_since(self) -> datetime | None:
        """The onset, or else the end of a suspect baseline: a gearbox that came worn is not called healthy."""
        if self.onset:
            return self.onset.at
        return self.commissioning.ended_at if self.commissioning.suspicions else None


@dataclass(frozen=True)
class Tracker:
    """One life of one gearbox. `renewed` is true after a replacement, when the registered age no longer applies."""

    clock: Clock = field(default_factory=Clock)
    life_started_at: datetime | None = None
    renewed: bool = False
    condition: Condition = field(default_factory=Condition)
    latest: Assessment | None = None

    def age_hours(self, gearbox: Gearbox) -> float:
        return self.clock.running_hours + (0.0 if self.renewed else gearbox.age_hours)
