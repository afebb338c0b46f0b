"""Post one snapshot, and tell what the answer means for its file."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import httpx

from gearwatch.formats.times import format_time

REFUSING_STATUSES = (400, 409, 413, 415, 422)
WORTH_COMPRESSING = 0.9  # of the size


@dataclass(frozen=True)
class Reply:
    """`status` is None when no answer came."""

    verdict: Literal["acknowledged", "refused", "retry"]
    detail: str
    status: int | None = None
    retry_after_s: float = 0.0


@dataclass(frozen=True)
class Uplink:
    """`facts` are the query parameters that every snapshot shares, such as its rate and unit."""

    client: httpx.Client
    gearbox_id: str
    facts: Mapping[str, str | float]

    def post(self, body: bytes, *, media_type: str, captured_at: datetime) -> Reply:
        headers = {"Content-Type": media_type}
        packed = gzip.compress(body, compresslevel=1, mtime=0)
        if len(packed) < WORTH_COMPRESSING * len(body):
            body, headers["Content-Encoding"] = packed, "gzip"
        query = {"captured_at": format_time(captured_at), **self.facts}
        try:
            response = self.client.post(
                f"/v1/gearboxes/{self.gearbox_id}/snapshots", params=query, content=body, headers=headers
            )
        except httpx.RequestError as error:
            return Reply("retry", f"no answer from the service: {error or type(error).__name__}")
        return _understand(response)


def _understand(response: httpx.Response) -> Reply:
    status, content = response.status_code, _json_object(response)
    if status in (200, 201):
        if "state" in content:
            return Reply("acknowledged", f"{content['state']}, action {content.get('action')}", status)
        return Reply("retry", f"{status}, but not from Gearwatch: check the URL and any proxy", status)
    detail = f"{status}: {content.get('detail') or response.reason_phrase}"
    if status in REFUSING_STATUSES:
        return Reply("refused", detail, status)
    wait = response.headers.get("Retry-After", "")
    return Reply("retry", detail, status, float(wait) if wait.isdecimal() else 0.0)


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        content = response.json()
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}
