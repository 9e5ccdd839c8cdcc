"""Turns one connection's packets into frames that hold only what moved."""

import itertools
from collections.abc import Iterator

from eigenwatch.common.codec import Picture
from eigenwatch.messages import Frame, Region
from eigenwatch.pipeline.ingest.decoder import SLACK, STEP, LazyDecoder
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.source import Packet, Source
from eigenwatch.pipeline.ingest.substream import SubstreamMotion
from eigenwatch.pipeline.ingest.view import View
from eigenwatch.settings import Camera
from eigenwatch.vision.motion import Motion, Movement, Rectangle, merged, overlap, pace

# Slow motion is sampled less often, and not shortly before a keyframe, so that those packets need no decoding.
CALM_STEP = 0.31  # seconds; a fast walker's first step must stay within the tracker's reach
CALM_GAP = 0.68  # of the shortest visit
BRISK = 1  # times its own size a second; what moves faster needs every frame, or the tracker would lose it
REFRESH = 30  # seconds between whole pictures, which settle any track whose leaving was missed
SMALLEST_REGION = 16


class Watcher:
    def __init__(self, camera: Camera, connection: str, source: Source, view: View, shortest_visit: float) -> None:
        self._camera, self._connection, self._shortest_visit = camera, connection, shortest_visit
        self.decoder = LazyDecoder(source, view, shortest_visit + STEP)
        self._view = view
        self._motion = Motion(camera.zones, camera.masks)
        self._indexes = itertools.count()
        self._refresh_at = self._now = self._sent = self._alerted = float("-inf")
        self._lingering: list[Rectangle] = []
        self._size = (0, 0)
        self._calm_gap = CALM_GAP * min(1, shortest_visit)
        self._calm_step = min(CALM_STEP, self._calm_gap)
        self._is_awake = self._is_brisk = False
        self.substream: SubstreamMotion | None = None
        self.latest: Planes | None = None

    def feed(self, packet: Packet) -> Iterator[Frame]:
        self.decoder.check_size()
        self.decoder.hold(packet)
        self._now = packet.time
        substream = self.substream if self.substream and self.substream.is_watching(packet.time) else None
        alerted = substream is not None and substream.moved > self._alerted
        if (self._is_awake and self._is_brisk) or self._view.wants_frames:
            due = self.decoder.is_due(packet, STEP)
        elif self._is_awake or alerted:
            due = self.decoder.is_due(packet, self._calm_step if self._is_awake else STEP, self._calm_gap)
        elif substream and packet.time < self._refresh_at + (0 if packet.is_key else REFRESH):
            due = self.decoder.is_far_behind
        else:
            due = self.decoder.is_due_when_still(packet, self._shortest_visit)
        if due and (planes := self.decoder.latest()):
            self._alerted = substream.moved if substream else self._alerted
            yield from self._examine(planes)
        elif substream and self.latest and packet.time > self._sent + 2 * self._shortest_visit + STEP:
            yield self._frame(self._sent + self._shortest_visit, [])  # dated before any frame that may yet be decoded

    def finish(self) -> Iterator[Frame]:
        """A still scene's last moments are too few to hold a visit, and are not decoded."""
        if self.latest and not self._is_awake and self._now - self._sent < self._shortest_visit:
            yield self._frame(self._now, [])
        elif planes := self.decoder.latest(final=True):
            yield from self._examine(planes)

    def refresh_soon(self) -> None:
        """Sends a whole picture soon: the frames that were dropped may have shown somebody leaving."""
        self._refresh_at = min(self._refresh_at, self._sent + 5)

    def _examine(self, planes: Planes) -> Iterator[Frame]:
        if self._view.observe(planes):  # this frame is the last that is the wrong way up
            self._motion, self._lingering = Motion(self._camera.zones, self._camera.masks), []
            self._is_awake = self._is_brisk = True
            return
        refresh = planes.time >= self._refresh_at
        change = self._motion.compare(planes.luma, everywhere=refresh)
        if change.lively and not self._is_awake and self.latest:
            yield from self._catch_up(planes, change.lively)
            change = self._motion.compare(planes.luma, everywhere=refresh)
        if refresh:
            self._refresh_at = planes.time + REFRESH
        yield from self._send(planes, change)

    def _catch_up(self, latest: Planes, woken_by: list[Rectangle]) -> Iterator[Frame]:
        """Examines the frames skipped while the scene was still. Those not yet decoded are sampled at the calm pace."""
        closely = len(woken_by) > 1 or not self.decoder.has_jumped  # of two who came, one came first
        for planes in self.decoder.passed_over(latest):
            ahead = latest.time - planes.time
            is_near = ahead <= self._calm_gap + SLACK
            if planes.time - self._sent + SLACK >= (STEP if closely or is_near else self._calm_step):
                change = self._motion.compare(planes.luma)
                yield from self._send(planes, change)
                has_gone = any(not any(overlap(old, new) for new in woken_by) for old in change.lively)
                closely = closely or has_gone or pace(change.lively, woken_by) > BRISK * ahead
                if is_near and not closely:
                    return

    def _send(self, planes: Planes, change: Movement) -> Iterator[Frame]:
        if planes.time <= self._sent:
            return
        self._motion.accept(change)
        # What just stopped moving is sent once more, so that one blurred frame does not decide.
        lingering = [
            old
            for old in self._lingering
            if planes.size == self._size and not any(overlap(old, new) for new in change.rectangles)
        ]
        self._is_brisk = self._is_awake and pace(self._lingering, change.lively) > BRISK * (planes.time - self._sent)
        self._is_awake = bool(change.lively) and not self._motion.is_at_rest()
        self._lingering = change.lively
        self.latest, self._size = planes, planes.size
        rectangles = [self._in_pixels(cells, change) for cells in merged(change.rectangles + lingering)]
        yield self._frame(
            planes.time,
            [
                Region(left, top, Picture(planes.colour((left, top, right, bottom))))
                for left, top, right, bottom in rectangles
                if min(right - left, bottom - top) >= SMALLEST_REGION
            ],
        )

    def _in_pixels(self, cells: Rectangle, change: Movement) -> Rectangle:
        across, down = (self._size[0] / change.cells.shape[1] / 2, self._size[1] / change.cells.shape[0] / 2)
        left, top, right, bottom = cells
        return 2 * round(left * across), 2 * round(top * down), 2 * round(right * across), 2 * round(bottom * down)

    def _frame(self, time: float, regions: list[Region]) -> Frame:
        self._sent, camera = time, self._camera
        return Frame(
            camera=camera.name,
            connection=self._connection,
            index=next(self._indexes),
            time=time,
            size=self._size,
            regions=regions,
            zones=camera.zones if regions else [],
            masks=camera.masks if regions else [],
        )
