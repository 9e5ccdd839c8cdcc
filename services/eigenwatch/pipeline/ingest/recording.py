"""Reading a recorded file as fast as the services take it. Nothing is dropped."""

import contextlib
import hashlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Generator, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from eigenwatch.bus.interface import Bus
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id
from eigenwatch.messages import RECORDED, Frame, StreamEnd
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.pipeline.ingest.substream import SubstreamMotion
from eigenwatch.pipeline.ingest.view import FindTurn, View
from eigenwatch.pipeline.ingest.watcher import REFRESH, Watcher
from eigenwatch.settings import Camera

EARLIEST = datetime(2001, 1, 1, tzinfo=UTC).timestamp()  # an unset clock says 1970 or 2000


class Recording:
    """One video track of a file."""

    def __init__(
        self, camera: Camera, name: str, start: datetime | None = None, find_turn: FindTurn | None = None
    ) -> None:
        """Without `start`, the file's own time is used, or failing that when it was last written."""
        self.camera, self.name, self.path = camera, name, Path(camera.url)
        self.view = View(camera, find_turn)
        with contextlib.closing(self.open()) as source:
            self.seconds, self.track, self.tracks = source.seconds, source.track, source.tracks
            self.start = start.timestamp() if start else _recorded_at(source, self.path)
            is_main = source.is_main_track
        # The same file gives the same visit ids, so keeping it twice stores it once.
        with self.path.open("rb") as file:
            content = hashlib.sha256(file.read(1 << 20)).hexdigest(), self.path.stat().st_size
        self._id = RECORDED + derived_id(content, start and self.start) + ("" if is_main else f"-track{self.track}")

    @property
    def connection(self) -> str:
        """It changes when the picture is turned. What was seen before that is void."""
        return self._id + (f"-turned{self.view.turns}" if self.view.turns else "")

    def open(self) -> Source:
        return Source(self.camera.url, track=self.camera.track)

    def play(self, bus: Bus, shortest_visit: float, stop: threading.Event, progress: Callable[[float], None]) -> None:
        """A damaged file raises once all that could be read has been published.

        One that proves not to be upright is read on until its turn is known, and then played again.
        """
        turns = self.view.turns
        with contextlib.closing(self._frames(shortest_visit, stop)) as frames:
            self._publish(itertools.takewhile(lambda _: self.view.turns == turns, frames), bus, progress)
            if self.view.turns == turns:
                return
            with contextlib.suppress(InputError):  # it is met again below
                while not self.view.is_settled and next(frames, None):
                    pass
        self.view.settle()
        self._publish(self._frames(shortest_visit, stop), bus, progress)

    def _publish(self, frames: Iterator[Frame], bus: Bus, progress: Callable[[float], None]) -> None:
        end = partial(StreamEnd, camera=self.camera.name, connection=self.connection)
        last = math.inf
        try:
            for frame in frames:
                if frame.time - last >= REFRESH:  # the recorder paused, and nobody can be said to have stayed
                    bus.publish(end(gap=True))
                bus.publish(frame)
                progress((last := frame.time) - self.start)
        finally:
            bus.publish(end(gap=False))

    def _frames(self, shortest_visit: float, stop: threading.Event) -> Generator[Frame, None, None]:
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(contextlib.closing(self.open()))
            watcher = Watcher(self.camera, self.connection, source, self.view, shortest_visit)
            packets = source.packets(self.start + source.delay)
            if self.camera.substream:
                small = stack.enter_context(contextlib.closing(_open_substream(self.camera.substream)))
                watcher.substream = SubstreamMotion(self.camera, small, self.view)
                packets = watcher.substream.in_step(small.packets(self.start), packets)
            try:
                for packet in itertools.takewhile(lambda _: not stop.is_set(), packets):
                    yield from watcher.feed(packet)
            except InputError:
                yield from watcher.finish()
                raise
            yield from watcher.finish()
        watcher.decoder.check_size()
        if watcher.latest is None and not stop.is_set():
            raise InputError("none of its frames can be decoded")


def _open_substream(path: str) -> Source:
    try:
        return Source(path)
    except InputError as error:
        raise InputError(f"its sub-stream {path}: {error}") from None


def _recorded_at(source: Source, path: Path) -> float:
    now = time.time()
    written = min(path.stat().st_mtime, now) - source.seconds
    return next((stated for stated in source.stated_starts() if EARLIEST <= stated <= now), written)
