"""The ingest service: runs the cameras that it is given, and follows changes to them."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence

from eigenwatch.bus.interface import Bus
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import UnavailableError
from eigenwatch.pipeline.ingest.known_turns import KnownTurns
from eigenwatch.pipeline.ingest.live import LiveCamera
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.view import FindTurn, View
from eigenwatch.settings import Camera
from eigenwatch.storage.status import StatusCache, post_camera, post_snapshot

log = logging.getLogger(__name__)
SNAPSHOT_SIDE = 640
SNAPSHOT_SECONDS = 3


class Ingest:
    def __init__(
        self,
        cameras: Callable[[], Sequence[Camera]],
        bus: Bus,
        status_cache: StatusCache,
        shortest_visit: float,
        find_turn: FindTurn,
        known_turns: KnownTurns,
    ) -> None:
        """`cameras` is asked every second. While it is unavailable, the running ones go on."""
        self._cameras, self._bus, self._status_cache, self._shortest_visit = cameras, bus, status_cache, shortest_visit
        self._find_turn, self._known_turns, self._sign_ins = find_turn, known_turns, SignIns()
        self._running: dict[str, LiveCamera] = {}
        self._snapshot_at = 0.0

    @property
    def is_finished(self) -> bool:
        """Every camera was a file, and has ended."""
        running = list(self._running.values())
        return bool(running) and all(camera.is_finished for camera in running)

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                with contextlib.suppress(UnavailableError):
                    self._keep_only(self._cameras())
                with contextlib.suppress(UnavailableError):
                    self._report()
                with contextlib.suppress(UnavailableError):
                    for live in self._running.values():
                        self._known_turns.save(live.camera, live.view.mounting)
                stop.wait(1)
        finally:
            self._keep_only([])

    def _keep_only(self, cameras: Sequence[Camera]) -> None:
        wanted = {camera.name: camera for camera in cameras}
        unwanted = [live for name, live in self._running.items() if wanted.get(name) != live.camera]
        for live in unwanted:
            live.stop()
        for live in unwanted:
            live.join()
            del self._running[live.camera.name]
            for url in filter(None, (live.camera.url, live.camera.substream)):
                self._sign_ins.forget(url)  # after an edit, a refused camera is tried at once
        for name in wanted.keys() - self._running.keys():
            view = View(wanted[name], self._find_turn, self._known_turns.load(wanted[name]))
            self._running[name] = LiveCamera(wanted[name], view, self._bus, self._sign_ins, self._shortest_visit)

    def _report(self) -> None:
        for status in [live.status() for live in self._running.values()]:
            post_camera(self._status_cache, status)
        if time.monotonic() >= self._snapshot_at:
            self._snapshot_at = time.monotonic() + SNAPSHOT_SECONDS
            for name, live in self._running.items():
                if planes := live.latest():
                    post_snapshot(self._status_cache, name, Picture(planes.preview(SNAPSHOT_SIDE)).jpeg)
