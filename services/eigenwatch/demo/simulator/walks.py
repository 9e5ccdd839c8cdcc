"""People on their way towards a camera."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from eigenwatch.common.types import Box, Pixels
from eigenwatch.demo.simulator.cast import Head

NEVER = (math.inf, math.inf)
HAIR = (30, 35, 45)
Colour = tuple[int, ...]


@dataclass(frozen=True)
class View:
    """What a camera makes of somebody who walks towards it. Lengths are in pixels."""

    size: tuple[int, int]
    widths: tuple[float, float]
    """Of a face, at the start and the end of a walk."""
    horizon: float
    drop: float
    """A face is this many of its own widths below the horizon."""
    is_deep: bool = True
    """A face stays small for most of its walk. Otherwise it grows evenly."""
    roll: float = 0
    """Degrees by which a head leans with each step."""
    near_light: float = 1
    """A face's brightness at the end of a walk. Below 1, the light is behind it."""


CORRIDOR = View((640, 360), widths=(38.5, 80.5), horizon=70, drop=8 / 7, is_deep=False)


@dataclass(frozen=True)
class Walk:
    head: Head
    start: float
    end: float
    x: float
    shirt: Colour
    view: View = CORRIDOR
    drift: float = 0
    """Pixels to the right, over the whole walk."""
    pause: tuple[float, float] = NEVER
    """From and until when they stand still."""
    turned: tuple[float, float] = NEVER
    """From and until when they look away."""
    later_head: Head | None = None
    """How they look once they have turned back."""

    def is_facing(self, time: float) -> bool:
        return not self.turned[0] <= time < self.turned[1]

    def box(self, time: float) -> Box:
        x, y, width = self._place(time)
        return x - width / 2, y - 0.65 * width, width, 1.3 * width

    def draw(self, frame: Pixels, time: float) -> None:
        if self.is_facing(time):
            self.draw_outline(frame, time, self.shirt, None)
            self._draw_face(frame, time)
        else:
            self.draw_outline(frame, time, self.shirt, HAIR)

    def draw_outline(self, frame: Pixels, time: float, body: Colour, head: Colour | None) -> None:
        x, y, width = self._place(time)
        for colour, below, across, down in ((body, 3.4, 1.3, 2.8), (head, 0, 0.65, 0.9)):
            if colour is not None:
                oval = (int(x), int(y + below * width)), (int(across * width), int(down * width))
                cv2.ellipse(frame, *oval, 0, 0, 360, colour, -1, cv2.LINE_AA)

    def _draw_face(self, frame: Pixels, time: float) -> None:
        x, y, width = self._place(time)
        head = self.later_head if self.later_head and time >= self.turned[1] else self.head
        photo, (rows, columns) = head.photo, head.photo.shape[:2]
        if lean := self.view.roll * self._sway(time):
            photo = cv2.warpAffine(photo, cv2.getRotationMatrix2D((columns / 2, rows / 2), lean, 1), (columns, rows))
        scale = width / (head.framing.face * columns)
        photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        photo = cv2.convertScaleAbs(photo, alpha=float(np.interp(width, self.view.widths, (1, self.view.near_light))))
        rows, columns = photo.shape[:2]
        oval = (columns / 2, rows / 2), (columns * head.framing.head[0], rows * head.framing.head[1]), 0
        mask = cv2.ellipse(np.zeros((rows, columns), np.float32), oval, (1,), -1)
        mask = cv2.GaussianBlur(mask, (0, 0), columns / 60, borderType=cv2.BORDER_CONSTANT)
        top, left = int(y - rows / 2), int(x - columns / 2)
        place = frame[top : top + rows, left : left + columns]
        place[:] = cv2.blendLinear(photo, place, mask, 1 - mask)

    def _place(self, time: float) -> tuple[float, float, float]:
        """The centre of the face, and its width."""
        progress, (far, near) = self._walked(time) / self._walked(self.end), self.view.widths
        width = far / (1 - progress * (1 - far / near)) if self.view.is_deep else far + progress * (near - far)
        x = self.x + progress * self.drift + 0.1 * width * self._sway(time)
        return x, self.view.horizon + self.view.drop * width, width

    def _walked(self, time: float) -> float:
        return time - self.start - max(0, min(time, self.pause[1]) - self.pause[0])

    def _sway(self, time: float) -> float:
        return math.sin(6 * (self.start + self._walked(time)))


def present(walks: Iterable[Walk], time: float) -> list[Walk]:
    """The farthest first."""
    return sorted((walk for walk in walks if walk.start <= time < walk.end), key=lambda walk: walk.box(time)[2])


def picture(background: Pixels, walks: Iterable[Walk], time: float) -> Pixels:
    frame = background.copy()
    for walk in present(walks, time):
        walk.draw(frame, time)
    return frame


def random_shirt(random: np.random.Generator) -> Colour:
    return tuple(random.integers(20, 200, 3).tolist())
