"""How a camera's frames become upright pictures with square pixels, and how its turn is found from faces."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from eigenwatch.common.types import Box, Pixels
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.settings import Camera
from eigenwatch.vision.motion import Motion, Movement

FindTurn: TypeAlias = Callable[[Pixels, int], tuple[int, Box] | None]
"""Given a picture and the turns that it has had: the turns that a face in it needs in all, and the face's box."""

AGREEING_FRAMES = 3
UPRIGHT_WEIGHT = 2  # most cameras are upright, so such a sighting outweighs another
SURE_LEAD = 4
MOST_SIGHTINGS = 20
FIRST_INTERVAL, LONGEST_INTERVAL = 0.5, 3  # seconds between two searches of a moving scene
SLOWING = 0.05  # seconds more after each
LONGEST_STILLNESS = 1.5  # seconds between two agreeing frames
BREAK = 10  # seconds between two sightings
SAME_PLACE = 0.1  # of the frame
PICTURE_SIDE = 960


class Sighting(NamedTuple):
    """A face that moved, the same way up in several frames. Its place is in shares of the frame as it was sent."""

    turns: int
    x: float
    y: float


class View:
    """The turn with most sightings is used. One upright face undoes an odd one, and the search ends at a clear lead.

    A face is a new sighting only after a break and in a new place, so somebody on a sofa counts once.
    """

    def __init__(self, camera: Camera, find_turn: FindTurn | None = None, sightings: tuple[Sighting, ...] = ()) -> None:
        self._aspect, self.sightings = camera.aspect_ratio, sightings
        self._find_turn = find_turn if camera.rotate is None else None
        self.turns = (camera.rotate or 0) // 90
        self._motion = Motion()  # zones are drawn upright, so they mean nothing yet
        self._due, self._interval = -math.inf, FIRST_INTERVAL
        self._last: int | None = None
        self._agreeing, self._searched_at, self._sighted_at = 0, -math.inf, [-math.inf] * 4
        if camera.rotate is None:
            self._weigh()

    @property
    def is_settled(self) -> bool:
        return self._find_turn is None

    @property
    def wants_frames(self) -> bool:
        """A face has been seen, and the next frames will tell whether it counts."""
        return not self.is_settled and 0 < self._agreeing < AGREEING_FRAMES

    def settle(self) -> None:
        self._find_turn = None

    def planes(self, frame: Any, tag: int, pixel_aspect: Any) -> Planes:
        """`tag` is the file's own rotation, in degrees anticlockwise, and `pixel_aspect` what it declares, if any."""
        shape = self._aspect * frame.height / frame.width if self._aspect else float(pixel_aspect or 1)
        return Planes(frame, self.turns - round(tag / 90), shape)

    def observe(self, planes: Planes) -> bool:
        """Whether this frame has changed the turn."""
        if self._find_turn is None or planes.time < self._due:
            return False
        if planes.time > self._searched_at + LONGEST_STILLNESS and self.wants_frames:
            self._agreeing = 0
        change = self._motion.compare(planes.luma)
        self._motion.accept(change)
        if not change.lively:
            return False
        before = self.turns
        self._count(self._search(planes, change, self._find_turn), planes.time)
        self._searched_at, self._interval = planes.time, min(LONGEST_INTERVAL, self._interval + SLOWING)
        self._due = planes.time + (0 if self.wants_frames else self._interval)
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
        return Sighting(turns, round(x, 3), round(y, 3))

    def _count(self, sighting: Sighting | None, time: float) -> None:
        if sighting is None:
            self._agreeing = 0
            return
        self._agreeing, self._last = self._agreeing + 1 if sighting.turns == self._last else 1, sighting.turns
        if self._agreeing >= AGREEING_FRAMES:
            if time > self._sighted_at[sighting.turns] + BREAK and self._is_new(sighting):
                self.sightings += (sighting,)
                self._weigh()
            self._sighted_at[sighting.turns] = time

    def _is_new(self, new: Sighting) -> bool:
        return not any(old.turns == new.turns and math.dist(old[1:], new[1:]) < SAME_PLACE for old in self.sightings)

    def _weigh(self) -> None:
        scores = [sum(each.turns == turns for each in self.sightings) for turns in range(4)]
        scores[0] *= UPRIGHT_WEIGHT
        self.turns = scores.index(max(scores))
        lead = scores[self.turns] - sorted(scores)[-2]
        if lead >= (SURE_LEAD if self.turns else UPRIGHT_WEIGHT) or len(self.sightings) >= MOST_SIGHTINGS:
            self.settle()
