"""How a camera's frames become upright pictures with square pixels, and how its turn is found from faces."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from eigenwatch.common.types import Box, Pixels
from eigenwatch.pipeline.ingest.mounting import Mounting, Sighting
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.settings import Camera
from eigenwatch.vision.motion import Motion, Movement

FindTurn: TypeAlias = Callable[[Pixels, int], tuple[int, Box] | None]
"""Given a picture and the turns that it has had: the turns that a face in it needs in all, and the face's box."""

AGREEING_FRAMES = 3
FIRST_INTERVAL, LONGEST_INTERVAL = 0.5, 8  # seconds between two searches of a moving scene
SLOWING = 0.25  # seconds more after each
RECOVERY = 0.02  # seconds less for each second of stillness, so that a quiet camera searches its next visitor closely
LONGEST_STILLNESS = 1.5  # seconds between two agreeing frames
BREAK = 10  # seconds without a face, after which the next is another sighting
PICTURE_SIDE = 960


class View:
    """Looks for faces in all four turns, from each connection until one agrees with how the camera is mounted.

    A camera of which nothing is known follows an odd face while it is in view, since that may be its first visitor.
    """

    def __init__(self, camera: Camera, find_turn: FindTurn | None = None, mounting: Mounting | None = None) -> None:
        self._aspect, self.mounting = camera.aspect_ratio, mounting or Mounting()
        self._find_turn = find_turn if camera.rotate is None else None
        self.turns = self.mounting.turns if camera.rotate is None else camera.rotate // 90
        self._motion = Motion()  # zones are drawn upright, so they may be in the wrong place yet
        self._agreeing, self._last = 0, 0
        self._sighted_at = [-math.inf] * 4
        self._counted: set[int] = set()  # the turns whose face in view has had its say
        self.doubt()

    @property
    def wants_frames(self) -> bool:
        """A face has been seen, and the next frames will tell whether it counts."""
        return not self.is_settled and 0 < self._agreeing < AGREEING_FRAMES

    def doubt(self) -> None:
        """A camera that was off may have been mounted anew."""
        self.is_settled = self._find_turn is None
        self._due, self._searched_at, self._interval = -math.inf, -math.inf, FIRST_INTERVAL

    def settle(self) -> None:
        self.turns, self.is_settled = self.mounting.best_guess, True

    def planes(self, frame: Any, tag: int, pixel_aspect: Any) -> Planes:
        """`tag` is the file's own rotation, in degrees anticlockwise, and `pixel_aspect` what it declares, if any."""
        shape = self._aspect * frame.height / frame.width if self._aspect else float(pixel_aspect or 1)
        return Planes(frame, self.turns - round(tag / 90), shape)

    def observe(self, planes: Planes) -> bool:
        """Whether this frame has changed the turn."""
        if self.is_settled or self._find_turn is None or planes.time < self._due:
            return False
        before = self.turns
        if planes.time > self._searched_at + (LONGEST_STILLNESS if self.wants_frames else BREAK):
            self._agreeing = 0
        change = self._motion.compare(planes.luma)
        self._motion.accept(change)
        if change.lively:
            slower = self._interval + SLOWING - RECOVERY * (planes.time - self._due)
            self._searched_at, self._interval = planes.time, min(LONGEST_INTERVAL, max(FIRST_INTERVAL, slower))
            self._count(self._search(planes, change, self._find_turn), planes.time)
            self._due = planes.time + (0 if self.wants_frames else self._interval)
        latest = self._sighted_at.index(max(self._sighted_at))
        follows = not (self.mounting.is_sure or self.mounting.turns) and planes.time < self._sighted_at[latest] + BREAK
        self.turns = latest if follows else self.mounting.turns
        return self.turns != before

    def _search(self, planes: Planes, change: Movement, find_turn: FindTurn) -> Sighting | None:
        picture = planes.preview(PICTURE_SIDE)
        scale = picture.shape[1] / change.cells.shape[1]
        largest = max(change.lively, key=lambda each: (each[2] - each[0]) * (each[3] - each[1]))
        left, top, right, bottom = (round(edge * scale) for edge in largest)
        if not (found := find_turn(picture[top:bottom, left:right], self.turns)):
            return None
        turns, (x, y, width, height) = found
        x, y = (left + x + width / 2) / picture.shape[1], (top + y + height / 2) / picture.shape[0]
        for _ in range(self.turns):
            x, y = y, 1 - x
        return Sighting(turns, x, y, width / max(picture.shape[:2]))

    def _count(self, sighting: Sighting | None, time: float) -> None:
        if sighting is None:
            self._agreeing = 0
            return
        turns = sighting.turns
        self._agreeing, self._last = self._agreeing + 1 if turns == self._last else 1, turns
        if time > self._sighted_at[turns] + BREAK:
            if self._agreeing < AGREEING_FRAMES:
                return
            self._counted.discard(turns)
            self._interval = FIRST_INTERVAL
        self._sighted_at[turns] = time
        if turns not in self._counted and (mounting := self.mounting.after(sighting)) is not self.mounting:
            self._counted.add(turns)
            self.mounting, self.is_settled = mounting, mounting.is_sure and not mounting.against
