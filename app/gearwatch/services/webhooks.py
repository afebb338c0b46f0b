"""Register the receivers of alarms."""

import base64
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import HttpUrl, ValidationError

from gearwatch.core.errors import InvalidInputError, NotFoundError
from gearwatch.services.runtime import Runtime
from gearwatch.storage import webhooks
from gearwatch.storage.webhooks import Delivery, Webhook

MOST_WEBHOOKS = 32
SECRET_PREFIX = "whsec_"


@dataclass(frozen=True)
class Receiver:
    """A webhook as it is shown: without its secret, and without the parts of its URL that may hold one."""

    id: int
    kind: str
    url: str
    created_at: datetime
    recent_deliveries: list[Delivery]


def add_webhook(runtime: Runtime, url: str) -> Webhook:
    """An http(s) URL gets signed JSON. Any other is an Apprise URL, for e-mail or chat. Adding one twice keeps one."""
    kind = "http" if url.lower().startswith(("http:", "https:")) else "apprise"
    if kind == "http":
        try:
            url = str(HttpUrl(url))
        except ValidationError as error:
            raise InvalidInputError(f"url: {error.errors()[0]['msg']}") from None
    else:
        apprise_service(url)
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    with runtime.database.write(fleet_wide=True) as connection:
        known = {webhook.url: webhook for webhook in webhooks.active(connection)}
        if url in known:
            return known[url]
        if len(known) >= MOST_WEBHOOKS:
            raise InvalidInputError(f"there are already {MOST_WEBHOOKS} webhooks, which is the limit")
        webhooks.add(connection, kind=kind, url=url, secret=secret, created_at=runtime.clock())
        return webhooks.active(connection)[-1]


def list_webhooks(runtime: Runtime) -> list[Receiver]:
    with runtime.database.read() as connection:
        return [
            Receiver(each.id, each.kind, _shown(each), each.created_at, webhooks.recent(connection, each.id, limit=10))
            for each in webhooks.active(connection)
        ]


def remove_webhook(runtime: Runtime, webhook_id: int) -> None:
    with runtime.database.write() as connection:
        if not webhooks.remove(connection, webhook_id, now=runtime.clock()):
            raise NotFoundError(f"there is no webhook {webhook_id}")


def _shown(webhook: Webhook) -> str:
    if webhook.kind == "apprise":
        return f"{webhook.url.partition(':')[0]}://…"
    url = HttpUrl(webhook.url)
    return f"{url.scheme}://{url.host}:{url.port}/…"


def apprise_service(url: str) -> Any:
    try:
        import apprise
    except ImportError:
        raise InvalidInputError(
            "url must begin with http:// or https://; e-mail and chat need the notify extra: pip install '.[notify]'"
        ) from None
    service = apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(http_redirects=False))
    if service is None:
        raise InvalidInputError(
            "url is neither http(s) nor a service that Apprise knows, such as mailto:// or slack://"
        )
    return service
