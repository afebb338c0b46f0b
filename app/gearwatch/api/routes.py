"""The whole API, as one router."""

from fastapi import APIRouter

from gearwatch.api import administration, alarms, events, fleet, gearboxes, monitoring, planning, snapshots
from gearwatch.api.errors import refusals


def api_router() -> APIRouter:
    router = APIRouter()
    for subject in (snapshots, gearboxes, planning, fleet, events, alarms, administration):
        router.include_router(subject.router, prefix="/v1", responses=refusals(401, 403, 422, 503))
    router.include_router(monitoring.router)
    return router
