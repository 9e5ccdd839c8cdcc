"""Turns one connection's packets into frames that hold only what moved."""

import itertools
from collections.abc import Iterator

from eigenwatch.codec import Picture
from eigenwatch.ingest.planes import Planes
from eigenwatch.ingest.reel import STEP, Reel
from eigenwatch.ingest.sentry import Sentry
from eigenwatch.ingest.source import Packet, Source
from eigenwatch.messages import Frame, Region
from eigenwatch.settings import Camera
from eigenwatch.vision.motion import Change, Motion, Rectangle, merged, overlap, pace

CALM_GAP = 0.62  # of the shortest visit: how long before a keyframe the looks at a calm scene may end
BRISK = 1  # times its own size a second; what moves faster needs every look, or the tracker would lose it
REFRESH = 30  # seconds between whole pictures, which settle any track whose leaving was missed
SMALLEST_REGION = 16


class Watcher:
    def __init__(self, camera: Camera, connection: str, source: Source, shortest_visit: float) -> None:
        self._camera, self._connection, self._shortest_visit = camera, connection, shortest_visit
        self.reel = Reel(source.codec, shortest_visit + STEP)
        self._motion = Motion(camera.zones, camera.masks)
        self._indexes = itertools.count()
        self._refresh_at = self._sent = self._alerted = float("-inf")
        self._lingering: list[Rectangle] = []
        self._size = (0, 0)
        self._calm_gap, self._is_brisk = CALM_GAP * min(1, shortest_visit), False
        self.sentry: Sentry | None = None
        self.latest: Planes | None = None

    def feed(self, packet: Packet) -> Iterator[Frame]:
        self.reel.hold(packet)
        sentry = self.sentry if self.sentry and self.sentry.is_watching(packet.time) else None
        alerted = sentry is not None and sentry.moved > self._alerted
        if alerted or self._is_awake:
            due = self.reel.is_due(packet, STEP, 0 if self._is_brisk else self._calm_gap)
        elif sentry and packet.time < self._refresh_at + (0 if packet.is_key else REFRESH):
            due = False
        else:
            due = self.reel.is_due(packet, self._shortest_visit)
        if due and (planes := self.reel.latest()):
            self._alerted = sentry.moved if sentry else self._alerted
            yield from self._look(planes)
        elif sentry and self.latest and packet.time > self._sent + 2 * self._shortest_visit + STEP:
            yield self._frame(self._sent + self._shortest_visit, [])  # stays behind whatever a waking could send

    def finish(self) -> Iterator[Frame]:
        if planes := self.reel.latest(final=True):
            yield from self._look(planes)

    def refresh_soon(self) -> None:
        """For when frames were dropped, and with them perhaps somebody's leaving."""
        self._refresh_at = min(self._refresh_at, self._sent + 5)

    @property
    def _is_awake(self) -> bool:
        return bool(self._lingering)

    def _look(self, planes: Planes) -> Iterator[Frame]:
        refresh = planes.time >= self._refresh_at
        change = self._motion.compare(planes.luma, everywhere=refresh)
        if change.lively and not self._is_awake and self.latest:
            for earlier in self.reel.passed_over(planes, self._calm_gap):
                yield from self._send(earlier, self._motion.compare(earlier.luma))
            change = self._motion.compare(planes.luma, everywhere=refresh)
        if refresh:
            self._refresh_at = planes.time + REFRESH
        yield from self._send(planes, change)

    def _send(self, planes: Planes, change: Change) -> Iterator[Frame]:
        if planes.time <= self._sent:
            return
        self._motion.accept(change)
        # What just stopped moving gets one more look, so that one blurred frame does not decide.
        lingering = [
            old
            for old in self._lingering
            if planes.size == self._size and not any(overlap(old, new) for new in change.rectangles)
        ]
        self._is_brisk = pace(self._lingering, change.rectangles) > BRISK * (planes.time - self._sent)
        self._lingering = change.rectangles if change.lively else []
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

    def _in_pixels(self, cells: Rectangle, change: Change) -> Rectangle:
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
