"""A corridor through which people keep coming, one at a time."""

from collections.abc import Callable

import numpy as np

from eigenwatch.common.types import Pixels
from eigenwatch.demo.simulator.camera import Sensor, corridor, infrared
from eigenwatch.demo.simulator.cast import Head
from eigenwatch.demo.simulator.walks import CORRIDOR, Colour, Walk, picture, random_shirt

NIGHT_BLUR, NIGHT_NOISE = 2.6, 2.6


class Scene:
    def __init__(self, tint: Colour, next_photo: Callable[[], Pixels], seed: int, *, night: bool = False) -> None:
        self._background, self._next_photo, self._random = corridor(tint), next_photo, np.random.default_rng(seed)
        self._night_sensor = Sensor(CORRIDOR.size, NIGHT_NOISE, self._random) if night else None
        self._walk: Walk | None = None

    def frame(self, time: float) -> Pixels:
        if self._walk is None or time >= self._walk.end:
            random = self._random
            start = time + (random.uniform(2.4, 3.2) if self._walk else random.uniform(0.2, 1.5))
            shirt, end = random_shirt(random), start + random.uniform(1.8, 2.6)
            self._walk = Walk(Head(self._next_photo()), start, end, random.uniform(170, 470), shirt)
        frame = picture(self._background, [self._walk], time)
        return self._night_sensor(infrared(frame, NIGHT_BLUR)) if self._night_sensor else frame
