"""All gearboxes by urgency, and what the fleet should expect to spend."""

import io
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from gearwatch.core.assessment import Action, State
from gearwatch.core.planning.recommendation import Recommendation, expected_spend
from gearwatch.core.planning.spend import Spend
from gearwatch.formats.table import write_table
from gearwatch.services.health import Health, health_of
from gearwatch.services.planning import get_recommendation, stored_recommendation
from gearwatch.services.refolding import fresh
from gearwatch.services.runtime import Runtime
from gearwatch.storage import alarms, gearboxes, peaks, plans
from gearwatch.storage.gearboxes import GearboxRow

TREND_DAYS = 30
CATCH_UP_BUDGET_S = 1.0


@dataclass(frozen=True, kw_only=True)
class FleetEntry(Health):
    """`trend` is the highest index of each of the last 30 days of data, and then the present one."""

    id: str
    type: str | None
    description: str | None
    heard_at: datetime | None
    summary: str | None
    due_at: datetime | None
    open_alarms: int
    trend: list[float]


@dataclass(frozen=True)
class Fleet:
    """`total` is how many match, on all pages. `states` and `actions` count the whole fleet."""

    gearboxes: list[FleetEntry]
    total: int
    states: dict[str, int]
    actions: dict[str, int]


@dataclass(frozen=True)
class GearboxForecast:
    id: str
    action: str
    costs_assumed: bool
    expected: Spend


@dataclass(frozen=True)
class FleetForecast:
    """If the advice is followed. The `unknown` gearboxes, of whose life nothing is known, are in no sum."""

    horizon_days: float
    expected_failures: float
    expected_replacements: float
    expected_spend: float
    costs_assumed: int
    unknown: int
    gearboxes: list[GearboxForecast]


def get_fleet(
    runtime: Runtime,
    *,
    search: str | None = None,
    state: State | None = None,
    action: Action | None = None,
    gearbox_type: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Fleet:
    """Ranked by action, then by the risk of failure within a lead time, then by remaining life.

    Among those with no action, the silent come first.
    """
    deadline = time.monotonic() + CATCH_UP_BUDGET_S
    _catch_up(runtime, deadline)
    exactly = {name: value for name, value in (("state", state), ("action", action), ("type", gearbox_type)) if value}
    with runtime.database.read() as connection:
        rows, total = gearboxes.page(
            connection, search=search, exactly=exactly, limit=limit, offset=offset, now=runtime.clock()
        )
        keys = [row.key for row in rows]
        trends = peaks.recent_daily_highs(connection, keys, days=TREND_DAYS)
        open_alarms = alarms.count_open(connection, keys)
        states, actions = gearboxes.count_by(connection, "state"), gearboxes.count_by(connection, "action")
    now = runtime.clock()
    entries = [
        _entry(row, _recommendation(runtime, row, deadline), trends[row.key], open_alarms.get(row.key, 0), now)
        for row in rows
    ]
    return Fleet(entries, total, states, actions)


def list_types(runtime: Runtime) -> list[str]:
    with runtime.database.read() as connection:
        return sorted(gearboxes.count_by(connection, "type"))


def fleet_csv(runtime: Runtime) -> str:
    """The whole fleet by urgency, safe to open in a spreadsheet."""
    now, deadline = runtime.clock(), time.monotonic() + CATCH_UP_BUDGET_S
    _catch_up(runtime, deadline)
    with runtime.database.read() as connection:
        rows, _ = gearboxes.page(connection, search=None, exactly={}, limit=None, offset=0, now=now)
    entries = (_entry(row, _recommendation(runtime, row, deadline), [], 0, now) for row in rows)
    text = io.StringIO(newline="")
    write_table(text, list(CSV_COLUMNS), ([cell(entry) for cell in CSV_COLUMNS.values()] for entry in entries))
    return text.getvalue()


CSV_COLUMNS: dict[str, Callable[[FleetEntry], object]] = {
    **{name: attrgetter(name) for name in ("id", "type", "description", "state", "action", "due_at", "summary")},
    "health_index": lambda entry: entry.health_index,
    "risk_within_lead_time": lambda entry: entry.failure_risk,
    "life_p05_hours": lambda entry: entry.remaining_life_hours and entry.remaining_life_hours.p05,
    "life_p50_hours": lambda entry: entry.remaining_life_hours and entry.remaining_life_hours.p50,
    "life_p95_hours": lambda entry: entry.remaining_life_hours and entry.remaining_life_hours.p95,
    "fault": lambda entry: entry.diagnosis and entry.diagnosis.label,
    "part": lambda entry: entry.diagnosis and entry.diagnosis.part,
    **{name: attrgetter(name) for name in ("captured_at", "stale", "provisional")},
}


def forecast_fleet(runtime: Runtime, *, horizon_days: float) -> FleetForecast:
    """Each gearbox's horizon counts from its newest snapshot. The dearest come first."""
    deadline = time.monotonic() + CATCH_UP_BUDGET_S
    _catch_up(runtime, deadline)
    with runtime.database.read() as connection:
        rows, stored = gearboxes.matching(connection), plans.latest_of_each(connection)
    known = []
    for row in sorted(rows, key=lambda row: row.action == "none"):
        outdated = row.plan_due and time.monotonic() < deadline
        plan = get_recommendation(runtime, row.id).plan if outdated else stored.get(row.key)
        if plan and row.assessment and (spend := expected_spend(row.assessment, plan, days=horizon_days)):
            known.append(GearboxForecast(row.id, row.action, plan.inputs.costs_assumed, spend))
    return FleetForecast(
        horizon_days=horizon_days,
        expected_failures=sum(each.expected.failures for each in known),
        expected_replacements=sum(each.expected.planned_replacements for each in known),
        expected_spend=sum(each.expected.cost for each in known),
        costs_assumed=sum(each.costs_assumed for each in known),
        unknown=len(rows) - len(known),
        gearboxes=sorted(known, key=lambda each: (-each.expected.cost, each.id)),
    )


def _catch_up(runtime: Runtime, deadline: float) -> None:
    with runtime.database.read() as connection:
        dirty = gearboxes.due(connection, gearboxes.DIRTY, now=runtime.clock(), limit=200)
    for gearbox_id in dirty:
        if (left_s := deadline - time.monotonic()) > 0:
            fresh(runtime, gearbox_id, budget_s=left_s)


def _recommendation(runtime: Runtime, row: GearboxRow, deadline: float) -> Recommendation | None:
    """The scheduler's, or a new one if the action has just changed and there is time."""
    stored = stored_recommendation(row)
    if stored or row.action == "none" or row.dirty_from or row.problem or time.monotonic() > deadline:
        return stored
    return get_recommendation(runtime, row.id)


def _entry(
    row: GearboxRow, recommendation: Recommendation | None, trend: list[float], open_alarms: int, now: datetime
) -> FleetEntry:
    health = health_of(row, now=now)
    past = [] if row.dirty_from else trend  # it may be on another model's scale
    return FleetEntry(
        **vars(health),
        id=row.id,
        type=row.type,
        description=row.description,
        heard_at=row.heard_at,
        summary=recommendation.summary if recommendation else None,
        due_at=recommendation.due_at if recommendation else None,
        open_alarms=open_alarms,
        trend=past if health.health_index is None else [*past, health.health_index],
    )
