"""Reading a recorded file as fast as the services take it. Nothing is dropped."""

import contextlib
import hashlib
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from eigenwatch.bus.interface import Bus
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id
from eigenwatch.messages import RECORDED, StreamEnd
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.pipeline.ingest.substream import SubstreamMotion
from eigenwatch.pipeline.ingest.watcher import Watcher
from eigenwatch.settings import Camera


class Recording:
    def __init__(self, camera: Camera, name: str, start: datetime | None = None) -> None:
        """Without `start`, the file's own creation time is used, or failing that when it was last written."""
        self.camera, self.name, self.path = camera, name, Path(camera.url)
        with contextlib.closing(Source(camera.url)) as source:
            self.seconds = source.seconds
            self.start = start.timestamp() if start else _recorded_at(source, self.path)
        # The same file gives the same visit ids, so keeping it twice stores it once.
        with self.path.open("rb") as file:
            content = hashlib.sha256(file.read(1 << 20)).hexdigest(), self.path.stat().st_size
        self.connection = RECORDED + derived_id(content, start and self.start)

    def play(self, bus: Bus, shortest_visit: float, stop: threading.Event, progress: Callable[[float], None]) -> None:
        """A damaged file raises once all that could be read has been published."""
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(contextlib.closing(Source(self.camera.url)))
            watcher = Watcher(self.camera, self.connection, source, shortest_visit)
            packets = source.packets(self.start)
            if self.camera.substream:
                small = stack.enter_context(contextlib.closing(_open_substream(self.camera.substream)))
                watcher.substream = SubstreamMotion(self.camera, small)
                packets = watcher.substream.in_step(small.packets(self.start), packets)
            try:
                for packet in packets:
                    if stop.is_set():
                        return
                    for frame in watcher.feed(packet):
                        bus.publish(frame)
                        progress(frame.time - self.start)
            finally:
                for frame in watcher.finish():
                    bus.publish(frame)
                bus.publish(StreamEnd(camera=self.camera.name, connection=self.connection, gap=False))
        watcher.decoder.check_size()
        if watcher.latest is None:
            raise InputError("none of its frames can be decoded")


def _open_substream(path: str) -> Source:
    try:
        return Source(path)
    except InputError as error:
        raise InputError(f"its sub-stream {path}: {error}") from None


def _recorded_at(source: Source, path: Path) -> float:
    with contextlib.suppress(ValueError):
        if (stated := datetime.fromisoformat(source.created or "")).year > 2000:  # unset clocks say 1970
            return stated.timestamp()
    return path.stat().st_mtime - source.seconds
