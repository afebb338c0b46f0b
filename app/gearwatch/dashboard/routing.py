"""What every dashboard route shares: its security headers, and errors as pages."""

import logging
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from gearwatch.api.errors import HEADERS, status_and_cause
from gearwatch.core.errors import GearwatchError, UnauthenticatedError
from gearwatch.dashboard.rendering import render
from gearwatch.dashboard.wording import Notice

SECURITY_HEADERS = {
    "Content-Security-Policy": (  # plotly.js writes style elements, and exports a chart's picture through a blob
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

logger = logging.getLogger(__name__)


class PageRoute(APIRoute):
    """A class of route in place of middleware, so that requests to the API pay nothing for it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_page(request: Request) -> Response:
            try:
                response = await handle(request)
            except UnauthenticatedError:
                response = _to_sign_in(request)
            except (GearwatchError, RequestValidationError) as error:
                response = _error_page(request, *status_and_cause(error))
            except HTTPException as error:
                response = _error_page(request, error.status_code, error.detail)
            except Exception:
                logger.exception("a page failed", extra={"path": request.url.path})
                response = _error_page(request, 500, "this page failed; the cause is in the service's log")
            finally:
                await request.close()
            response.headers.update(SECURITY_HEADERS)
            return response

        return handle_page


def page_router(**options: Any) -> APIRouter:
    return APIRouter(route_class=PageRoute, **options)


def see_other(path: str, notice: Notice | None = None) -> RedirectResponse:
    """A notice travels as its name, so that a link cannot put words of its own on a page."""
    return RedirectResponse(f"{path}{'&' if '?' in path else '?'}done={notice}" if notice else path, 303)


def local_path(target: str | None, default: str = "/") -> str:
    """`target`, if it can only lead to this site. Browsers read a backslash as a slash, and skip tabs and newlines."""
    is_local = target and target.startswith("/") and not target.startswith("//")
    return target if target and is_local and target.isprintable() and "\\" not in target else default


async def no_such_page(request: Request, error: Exception) -> Response:
    """A page for a browser that has lost its way, and the API's own answer for anything else."""
    if request.url.path.startswith("/v1/") or "text/html" not in request.headers.get("accept", ""):
        answer: Response = await request.app.exception_handlers[HTTPException](request, error)
        return answer
    response = _error_page(request, 404, "there is no page at this address")
    response.headers.update(SECURITY_HEADERS)
    return response


def _to_sign_in(request: Request) -> Response:
    """Afterwards, go on to the page that was asked for, or back to the one whose form was sent."""
    wanted = urlsplit(str(request.url) if request.method == "GET" else request.headers.get("referer", "/"))
    target = f"{wanted.path}?{wanted.query}" if wanted.query else wanted.path
    return see_other("/sign-in" if target == "/" else f"/sign-in?{urlencode({'next': target})}")


def _error_page(request: Request, status: int, cause: str) -> Response:
    heading = "That cannot be done" if status == 422 else HTTPStatus(status).phrase
    response = render(request, "error.html", status=status, heading=heading, cause=cause)
    response.headers.update(HEADERS.get(status, {}))
    return response
