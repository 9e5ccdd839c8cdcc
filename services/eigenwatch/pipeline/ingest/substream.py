"""Watches a camera's small second stream for motion, so that its main stream need not be decoded."""

from collections.abc import Iterator

from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest.decoder import STEP, LazyDecoder
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.source import Packet, Source
from eigenwatch.pipeline.ingest.view import View
from eigenwatch.settings import Camera
from eigenwatch.vision.motion import Motion

SILENCE = 2  # seconds without a frame, after which motion is watched for in the main stream


class SubstreamMotion:
    def __init__(self, camera: Camera, source: Source, view: View) -> None:
        self._decoder = LazyDecoder(source, view, STEP, rough=True)
        self._motion = Motion(camera.zones, camera.masks)
        self._compared = self.moved = float("-inf")
        self.latest: Planes | None = None

    def feed(self, packet: Packet) -> None:
        self._decoder.hold(packet)
        if self._decoder.is_due(packet, STEP) and (planes := self._decoder.latest()):
            change = self._motion.compare(planes.luma)
            self._motion.accept(change)
            self._compared, self.latest = packet.time, planes
            if change.lively:
                self.moved = packet.time

    def is_watching(self, time: float) -> bool:
        return time - self._compared < SILENCE

    def in_step(self, own: Iterator[Packet], main: Iterator[Packet]) -> Iterator[Packet]:
        """Yields a recording's main packets, each after the sub-stream's file has been watched up to its time."""
        watched = float("-inf")
        for packet in main:
            try:
                while watched < packet.time:
                    self.feed(small := next(own))
                    watched = small.time
            except (StopIteration, InputError):
                watched = float("inf")
            yield packet
