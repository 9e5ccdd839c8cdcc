"""A crowd whose people cross, hide each other, stop and turn away. Nobody passes twice. It measures tracking."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eigenwatch.demo.simulator.camera import FPS, Sensor, room, write_video
from eigenwatch.demo.simulator.cast import Cast
from eigenwatch.demo.simulator.labels import COLUMNS
from eigenwatch.demo.simulator.walks import NEVER, View, Walk, picture, present, random_shirt

VIEW = View((1280, 720), widths=(24, 120), horizon=110, drop=2.6, near_light=0.55)
LEAST_VISIBLE = 0.7  # of a face, for it to be labelled


def make_crowd(
    cast: Cast,
    folder: Path,
    *,
    seed: int = 0,
    seconds: int = 60,
    fps: int = FPS,
    keyframe_seconds: int = 2,
    background: Path | None = None,
) -> Path:
    """Writes `people/`, `crowd.mp4` and its labels, `crowd.csv`. One person in three is a stranger."""
    random = np.random.default_rng(seed)
    walks = dict(_walks(cast, seconds, folder / "people", random))
    empty, sensor = room(VIEW.size, background), Sensor(VIEW.size, 2, random)
    times = [index / fps for index in range(seconds * fps)]
    frames = (sensor(picture(empty, walks.values(), time)) for time in times)
    write_video(folder / "crowd.mp4", frames, fps=fps, keyframe_seconds=keyframe_seconds, tuning=":ref=1")
    with (folder / "crowd.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *(row for time in times for row in _labels(walks, time))])
    return folder


def _walks(cast: Cast, seconds: int, portraits: Path, random: np.random.Generator) -> Iterator[tuple[str, Walk]]:
    start = 2.0
    for name in random.permutation([name for name, photos in cast.photos.items() if len(photos) >= 4]).tolist():
        portrait, first, later = random.choice(np.array(cast.photos[name]), 3, replace=False)
        length, wait = random.uniform(3, 6), random.choice([0, random.uniform(2, 5)], p=[0.8, 0.2])
        if (end := start + length + wait) > seconds - 1:
            return
        stops, turns = start + 0.7 * length, start + random.uniform(0.3, 0.5) * length
        turned = (turns, min(turns + random.uniform(0.8, 3), end - 1.2)) if random.random() < 0.3 else NEVER
        x, last_x = random.uniform(450, 830), random.uniform(200, VIEW.size[0] - 200)
        walk = cast.head(first), start, end, x, random_shirt(random), VIEW
        yield (
            name,
            Walk(*walk, drift=last_x - x, pause=(stops, stops + wait), turned=turned, later_head=cast.head(later)),
        )
        if random.random() < 2 / 3:
            cast.save_portrait(portrait, portraits / name)
        start += random.uniform(0.4, 1.6)


def _labels(walks: dict[str, Walk], time: float) -> Iterator[tuple[object, ...]]:
    names, covered = {id(walk): name for name, walk in walks.items()}, np.zeros(VIEW.size[::-1], np.uint8)
    for walk in reversed(present(walks.values(), time)):
        left, top, width, height = map(int, walk.box(time))
        if walk.is_facing(time) and (covered[top : top + height, left : left + width] == 0).mean() > LEAST_VISIBLE:
            yield f"{time:.2f}", names[id(walk)], left, top, width, height
        walk.draw_outline(covered, time, (255,), (255,))
