"""The status cache: what running services say about the present. Nothing in it is kept for long."""

import time
from typing import Literal, Protocol, TypeAlias

import msgspec

from eigenwatch.common.codec import pack, unpack

LIFETIME = 15  # seconds
CameraState: TypeAlias = Literal["connecting", "up", "down", "ended"]


class StatusCache(Protocol):
    def post(self, key: str, value: bytes) -> None:
        """It is gone after `LIFETIME` unless posted again."""

    def get(self, key: str) -> bytes | None: ...

    def under(self, prefix: str) -> list[bytes]: ...


class MemoryStatusCache(StatusCache):
    def __init__(self) -> None:
        self._posts: dict[str, tuple[float, bytes]] = {}

    def post(self, key: str, value: bytes) -> None:
        self._posts[key] = time.monotonic() + LIFETIME, value

    def get(self, key: str) -> bytes | None:
        expires, value = self._posts.get(key, (0, b""))
        if expires > time.monotonic():
            return value
        self._posts.pop(key, None)
        return None

    def under(self, prefix: str) -> list[bytes]:
        return [value for key in list(self._posts) if key.startswith(prefix) and (value := self.get(key))]


class CameraStatus(msgspec.Struct, frozen=True):
    camera: str
    state: CameraState
    since: float
    reason: str = ""
    """Why it is down."""
    substream_reason: str = ""
    """Why its sub-stream is not in use."""
    frames: int = 0
    dropped: int = 0
    size: tuple[int, int] | None = None
    keyframe_seconds: float = 0


class ProcessStatus(msgspec.Struct, frozen=True):
    process: str
    services: list[str]
    lag: dict[str, int]
    """Messages waiting, by service."""
    dead_letters: int
    model: int | None
    latency: float | None
    """Seconds from a frame to its stored verdict, for the slowest 5% of recent ones."""
    given: list[str] | None = None
    """If it was started with sources of its own, the cameras that still run from those."""


def post_camera(status_cache: StatusCache, status: CameraStatus) -> None:
    status_cache.post(f"camera/{status.camera}", pack(status))


def camera_statuses(status_cache: StatusCache) -> dict[str, CameraStatus]:
    """A camera that no ingest service is running has none."""
    statuses = [unpack(value, CameraStatus) for value in status_cache.under("camera/")]
    return {status.camera: status for status in statuses}


def post_snapshot(status_cache: StatusCache, camera: str, jpeg: bytes) -> None:
    status_cache.post(f"snapshot/{camera}", jpeg)


def snapshot(status_cache: StatusCache, camera: str) -> bytes | None:
    return status_cache.get(f"snapshot/{camera}")


def post_process(status_cache: StatusCache, status: ProcessStatus) -> None:
    status_cache.post(f"process/{status.process}", pack(status))


def process_statuses(status_cache: StatusCache) -> list[ProcessStatus]:
    return [unpack(value, ProcessStatus) for value in status_cache.under("process/")]
