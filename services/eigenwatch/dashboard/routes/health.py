"""How the site is doing, for people and for monitors."""

import contextlib
import shutil
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from eigenwatch.common.errors import UnavailableError
from eigenwatch.dashboard.callers import SiteBackend
from eigenwatch.dashboard.shapes import Shown
from eigenwatch.storage.clock import read_clock
from eigenwatch.storage.status import process_statuses
from eigenwatch.storage.visits import VisitFilter, list_visits

router = APIRouter(tags=["health"])
NEEDED = ("ingest", "detect", "recognize", "record", "retrain")


class Process(Shown):
    process: str
    services: list[str]
    lag: dict[str, int]
    """Messages waiting, by service."""
    dead_letters: int
    model: int | None
    latency: float | None
    """Seconds from a frame to its stored verdict, for the slowest 5% of recent ones."""


class Disk(Shown):
    """In bytes, where this dashboard's site folder is."""

    total: int
    free: int
    site: int


class Health(Shown):
    processes: list[Process]
    missing: list[str]
    """Services that are not running anywhere."""
    disk: Disk
    clock_doubted_for: float
    """Seconds for which deletion for age still waits, since the clock has jumped. Usually 0."""


@router.get("/healthz", openapi_extra={"security": []}, responses={503: {"description": "Held up"}})
def healthz(backend: SiteBackend, response: Response) -> dict[str, str]:
    """`ok`, or `waiting` while visits cannot be read or a service here is held up. It tells no cause."""
    with contextlib.suppress(UnavailableError), backend.database.read() as connection:
        list_visits(connection, VisitFilter(), 1)
        if not backend.is_waiting():
            return {"status": "ok"}
    response.status_code = 503
    return {"status": "waiting"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    """This process's metrics, for Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/health")
def get_health(backend: SiteBackend) -> Health:
    """Dropped frames are listed with the cameras."""
    processes = sorted(
        map(Process.model_validate, process_statuses(backend.status_cache)), key=lambda each: each.process
    )
    usage = shutil.disk_usage(backend.folder)
    with backend.database.read() as connection:
        clock = read_clock(connection)
    return Health(
        clock_doubted_for=clock.doubted_for,
        processes=processes,
        missing=[name for name in NEEDED if not any(name in process.services for process in processes)],
        disk=Disk(total=usage.total, free=usage.free, site=sum(map(_size, backend.folder.iterdir()))),
    )


def _size(path: Path) -> int:
    with contextlib.suppress(FileNotFoundError):  # SQLite's log comes and goes
        return path.stat().st_size
    return 0
