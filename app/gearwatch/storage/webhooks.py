"""Receivers of alarms, and the queue of deliveries to them."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, func, insert, select, update

from gearwatch.storage.tables import deliveries, webhooks

w, d = webhooks.c, deliveries.c


@dataclass(frozen=True)
class Webhook:
    id: int
    kind: Literal["http", "apprise"]
    url: str
    secret: str
    created_at: datetime


@dataclass(frozen=True)
class Delivery:
    """A `skipped` one was for old data whose cause had passed, or for a receiver that was removed."""

    id: str
    alarm_id: int
    status: Literal["pending", "delivered", "skipped", "failed"]
    attempts: int
    due_at: datetime
    last_error: str | None


_WEBHOOKS = select(*(w[name] for name in Webhook.__dataclass_fields__)).where(w.removed_at.is_(None)).order_by(w.id)
_DELIVERIES = select(*(d[name] for name in Delivery.__dataclass_fields__))


def add(connection: Connection, **values: object) -> None:
    connection.execute(insert(webhooks).values(values))


def active(connection: Connection) -> list[Webhook]:
    return [Webhook(*row) for row in connection.execute(_WEBHOOKS)]


def remove(connection: Connection, webhook_id: int, *, now: datetime) -> bool:
    pending = update(deliveries).where(d.webhook_id == webhook_id, d.status == "pending")
    connection.execute(pending.values(status="skipped"))
    this = update(webhooks).where(w.id == webhook_id, w.removed_at.is_(None))
    return connection.execute(this.values(removed_at=now, url="", secret="")).rowcount == 1


def enqueue(connection: Connection, alarm_id: int, *, now: datetime) -> None:
    for webhook in active(connection):
        delivery = {"id": str(uuid.uuid4()), "webhook_id": webhook.id, "alarm_id": alarm_id}
        connection.execute(insert(deliveries).values(status="pending", attempts=0, due_at=now, **delivery))


def with_due_deliveries(connection: Connection, *, now: datetime) -> list[Webhook]:
    waiting = select(d.webhook_id).where(d.status == "pending", d.due_at <= now)
    return [Webhook(*row) for row in connection.execute(_WEBHOOKS.where(w.id.in_(waiting)))]


def next_due(connection: Connection, webhook_id: int, *, now: datetime) -> Delivery | None:
    query = _DELIVERIES.where(d.status == "pending", d.webhook_id == webhook_id, d.due_at <= now)
    row = connection.execute(query.order_by(d.due_at, d.alarm_id).limit(1)).first()
    return Delivery(*row) if row else None


def recent(connection: Connection, webhook_id: int, *, limit: int) -> list[Delivery]:
    query = _DELIVERIES.where(d.webhook_id == webhook_id).order_by(d.alarm_id.desc()).limit(limit)
    return [Delivery(*row) for row in connection.execute(query)]


def claim(connection: Connection, delivery: Delivery, *, until: datetime) -> bool:
    """Push the due time on, so that no other replica sends it meanwhile, and so that a crash only delays it."""
    unclaimed = update(deliveries).where(d.id == delivery.id, d.status == "pending", d.due_at == delivery.due_at)
    return connection.execute(unclaimed.values(due_at=until)).rowcount == 1


def settle(connection: Connection, delivery_id: str, **values: object) -> None:
    connection.execute(update(deliveries).where(d.id == delivery_id, d.status == "pending").values(values))


def count_pending(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(d.status == "pending")).scalar_one()
