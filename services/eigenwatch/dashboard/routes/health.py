"""How the site is doing, for people and for monitors."""

import contextlib
import shutil
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from eigenwatch.dashboard.callers import SiteBackend
from eigenwatch.dashboard.shapes import Shown
from eigenwatch.storage.status import process_statuses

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


@router.get("/healthz", openapi_extra={"security": []})
async def healthz() -> dict[str, str]:
    """Answers while the process is alive, and tells nothing else."""
    return {"status": "ok"}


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
    return Health(
        processes=processes,
        missing=[name for name in NEEDED if not any(name in process.services for process in processes)],
        disk=Disk(total=usage.total, free=usage.free, site=sum(map(_size, backend.folder.iterdir()))),
    )


def _size(path: Path) -> int:
    with contextlib.suppress(FileNotFoundError):  # SQLite's log comes and goes
        return path.stat().st_size
    return 0
