"""The JSON form of a gearbox: the body of its PUT, and the gearbox file of a manifest."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gearwatch.core.errors import InvalidInputError
from gearwatch.core.gearbox import (
    Bearing,
    Costs,
    Gearbox,
    MachineClass,
    ParallelStage,
    PlanetaryStage,
    Sensitivity,
    Tachometer,
)

PRINTABLE = r"^[^\x00-\x1f\x7f]*$"
GEARBOX_ID = r"^[A-Za-z0-9_.-]{1,128}$"
MAX_PROFILE_SHIFT_TEETH = 6
MAX_SPEED_RPM = 200_000

Name = Annotated[str, Field(min_length=1, max_length=64, pattern=PRINTABLE)]
Teeth = Annotated[int, Field(ge=1, le=2000)]
Size = Annotated[float, Field(ge=1e-9, le=1e12)]
Money = Annotated[float, Field(ge=0, le=1e12)]


class Spec(BaseModel):
    """Input from a user: a misspelt field or a non-finite number is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class ParallelStageSpec(Spec):
    kind: Literal["parallel"]
    driver: Teeth
    driven: Teeth

    def to_core(self) -> ParallelStage:
        return ParallelStage(self.driver, self.driven)


class PlanetaryStageSpec(Spec):
    kind: Literal["planetary"]
    sun: Teeth
    planet: Teeth
    ring: Teeth
    planets: int = Field(ge=1, le=12)
    driven_by: Literal["sun", "carrier"] = "sun"

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        nominal_ring = self.sun + 2 * self.planet
        if abs(self.ring - nominal_ring) > MAX_PROFILE_SHIFT_TEETH or self.ring <= self.planet:
            raise ValueError(
                f"impossible gear train: a sun of {self.sun} and planets of {self.planet} teeth "
                f"need a ring of about {nominal_ring}, not {self.ring}"
            )
        if self.planets > 1 and (self.sun + self.planet) * math.sin(math.pi / self.planets) <= self.planet:
            raise ValueError(
                f"impossible gear train: {self.planets} planets of {self.planet} teeth "
                f"do not fit around a sun of {self.sun}"
            )
        return self

    def to_core(self) -> PlanetaryStage:
        return PlanetaryStage(self.sun, self.planet, self.ring, self.planets, self.driven_by)


class BearingSpec(Spec):
    name: Name
    shaft: int = Field(ge=0, description="0 is the input; stage k turns shaft k.")
    elements: int = Field(ge=3, le=500)
    element_diameter: Size
    pitch_diameter: Size = Field(description="In the same unit as element_diameter.")
    contact_angle_deg: float = Field(0, ge=0, le=90)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.element_diameter >= self.pitch_diameter:
            raise ValueError(f"impossible bearing {self.name}: element_diameter must be less than pitch_diameter")
        return self


class TachometerSpec(Spec):
    channel: Name
    pulses_per_revolution: int = Field(1, ge=1, le=10_000, description="Per revolution of shaft 0.")


class SensitivitySpec(Spec):
    volts_per_g: Size | None = Field(None, description="For snapshots in V or mV. A 100 mV/g sensor is 0.1.")
    counts_per_g: Size | None = Field(None, description="For snapshots in counts.")


class CostsSpec(Spec):
    inspection: Money
    preventive: Money
    corrective: Money
    downtime_per_hour: Money

    def to_core(self) -> Costs:
        return Costs(**self.model_dump())


class GearboxSpec(Spec):
    """A gearbox. Only `channels` and `speed_rpm` are required."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "type": "ngw11",
                    "channels": ["s1", "s2", "s3", "s4"],
                    "speed_rpm": 1000,
                    "stages": [{"kind": "planetary", "sun": 12, "planet": 63, "ring": 138, "planets": 3}],
                    "lead_time_hours": 24,
                    "costs": {"inspection": 100, "preventive": 3500, "corrective": 4800, "downtime_per_hour": 50},
                }
            ]
        }
    )

    channels: list[Name] = Field(min_length=1, max_length=16)
    speed_rpm: float = Field(ge=0.1, le=MAX_SPEED_RPM, description="Usual speed of shaft 0, the input.")
    type: Name | None = Field(None, description="Gearboxes of one type share models and what their failures teach.")
    description: str | None = Field(None, max_length=200, pattern=PRINTABLE, description="Where it is; what it drives.")
    stages: list[Annotated[ParallelStageSpec | PlanetaryStageSpec, Field(discriminator="kind")]] = Field(
        default=[], max_length=6
    )
    bearings: list[BearingSpec] = Field(default=[], max_length=24)
    tachometer: TachometerSpec | None = None
    sensitivity: dict[Name, SensitivitySpec] = Field(default={}, description="By channel name.")
    machine_class: MachineClass | None = Field(None, description="ISO 10816-3 group and support, for velocity zones.")
    snapshot_interval_s: float = Field(300, ge=1, le=31 * 86_400)
    baseline_snapshots: int | None = Field(None, ge=10, le=1_000_000, description="Left out: about a week of running.")
    age_hours: float = Field(0, ge=0, le=1e6, description="Running hours before the first snapshot.")
    expected_life_hours: float | None = Field(None, ge=1, le=1e7, description="Usual running life of this type.")
    lead_time_hours: float = Field(24, ge=0, le=1e5, description="From deciding on a replacement to finishing it.")
    costs: CostsSpec | None = None
    threshold_decay: float = Field(0, ge=0, le=5, description="How fast the preventive threshold falls per inspection.")
    max_failure_probability: float | None = Field(None, gt=0, le=1, description="A cap per cycle that plans respect.")

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        for what, names in (("channel", self.channels), ("bearing", [bearing.name for bearing in self.bearings])):
            if len(set(names)) < len(names):
                raise ValueError(f"two {what}s have the same name")
        for name in (*self.sensitivity, *([self.tachometer.channel] if self.tachometer else [])):
            if name not in self.channels:
                raise ValueError(f"{name!r} is not one of the channels")
        if self.tachometer and len(self.channels) == 1:
            raise ValueError("a vibration channel is needed beside the tachometer")
        for bearing in self.bearings:
            if bearing.shaft > len(self.stages):
                raise ValueError(
                    f"bearing {bearing.name} is on shaft {bearing.shaft}, but the last shaft is {len(self.stages)}"
                )
        return self

    def to_core(self) -> Gearbox:
        nested = {"description", "channels", "stages", "bearings", "tachometer", "sensitivity", "costs"}
        return Gearbox(
            channels=tuple(self.channels),
            stages=tuple(stage.to_core() for stage in self.stages),
            bearings=tuple(Bearing(**bearing.model_dump()) for bearing in self.bearings),
            tachometer=Tachometer(**self.tachometer.model_dump()) if self.tachometer else None,
            sensitivities=tuple(Sensitivity(name, **s.model_dump()) for name, s in sorted(self.sensitivity.items())),
            costs=self.costs.to_core() if self.costs else None,
            **self.model_dump(exclude=nested),
        )


def check_gearbox_id(gearbox_id: str) -> str:
    if not re.fullmatch(GEARBOX_ID, gearbox_id) or not gearbox_id.strip("."):
        raise InvalidInputError("a gearbox id takes 1 to 128 letters, digits, '_', '-' and '.', and not dots alone")
    return gearbox_id


def explain(error: ValidationError) -> str:
    return explain_problems(error.errors(include_input=False))


def explain_problems(problems: Sequence[Mapping[str, Any]]) -> str:
    """One line that names each wrong field, without echoing the input."""
    named = (
        (".".join(map(str, each["loc"]))[:100], each["msg"].removeprefix("Value error, ")) for each in problems[:10]
    )
    return "; ".join(f"{field}: {message[:300]}" if field else message[:300] for field, message in named)
