"""Drawing a corridor in which photographs walk towards the camera."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from eigenwatch.common.types import Pixels

WIDTH, HEIGHT = 640, 360
NIGHT_BLUR = 2.6
FAR, NEAR = 0.55, 1.15  # a photo's scale at the start and the end of a walk


@dataclass(frozen=True)
class Walk:
    photo: Pixels
    start: float
    end: float
    x: float
    shirt: tuple[int, ...]

    def draw(self, frame: Pixels, time: float) -> None:
        scale = FAR + (NEAR - FAR) * (time - self.start) / (self.end - self.start)
        x, y = self.x + 5 * np.sin(5 * time), 70 + 80 * scale
        cv2.ellipse(
            frame,
            (int(x), int(y + 190 * scale)),
            (int(85 * scale), int(145 * scale)),
            0,
            0,
            360,
            self.shirt,
            -1,
            cv2.LINE_AA,
        )
        head = cv2.resize(self.photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        height, width = head.shape[:2]
        shape = cv2.ellipse(
            np.zeros((height, width), np.float32), ((width / 2, height / 2), (width * 1.04, height * 1.1), 0), (1,), -1
        )
        shape = cv2.GaussianBlur(shape, (0, 0), 1.5, borderType=cv2.BORDER_CONSTANT)
        top, left = int(y - height / 2), int(x - width / 2)
        place = frame[top : top + height, left : left + width]
        place[:] = cv2.blendLinear(head, place, shape, 1 - shape)


def corridor(tint: tuple[int, int, int]) -> Pixels:
    light = np.linspace(1.0, 0.6, HEIGHT)[:, None, None] * np.array(tint)
    frame = np.ascontiguousarray(np.broadcast_to(light, (HEIGHT, WIDTH, 3)), np.uint8)
    dark = tuple(int(0.45 * value) for value in tint)
    cv2.fillPoly(frame, [np.array([(0, HEIGHT), (200, 230), (440, 230), (WIDTH, HEIGHT)])], dark)
    cv2.rectangle(frame, (270, 60), (370, 230), tuple(int(0.6 * value) for value in tint), -1)
    for x, corner in ((200, 0), (440, WIDTH)):
        cv2.polylines(frame, [np.array([(x, 230), (x, 30), (corner, -60)])], False, dark, 1, cv2.LINE_AA)
    return frame


class Scene:
    def __init__(
        self, tint: tuple[int, int, int], next_photo: Callable[[], Pixels], seed: int, *, night: bool = False
    ) -> None:
        self._night = night
        self._background, self._next_photo, self._random = corridor(tint), next_photo, np.random.default_rng(seed)
        self._walk: Walk | None = None

    def frame(self, time: float) -> Pixels:
        if self._walk is None or time >= self._walk.end:
            random = self._random
            # Longer than the tracker waits for a hidden face, so that each walk is a visit of its own.
            start = time + (random.uniform(2.4, 3.2) if self._walk else random.uniform(0.2, 1.5))
            shirt = tuple(random.integers(30, 190, 3).tolist())
            self._walk = Walk(
                self._next_photo(), start, start + random.uniform(1.8, 2.6), random.uniform(170, 470), shirt
            )
        frame = self._background.copy()
        if time >= self._walk.start:
            self._walk.draw(frame, time)
        return self._infrared(frame) if self._night else frame

    def _infrared(self, frame: Pixels) -> Pixels:
        soft = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (0, 0), NIGHT_BLUR)
        noise = self._random.integers(-4, 5, soft.shape, np.int16)
        dim: Pixels = cv2.convertScaleAbs(0.6 * soft + noise)
        return cv2.cvtColor(dim, cv2.COLOR_GRAY2BGR)
