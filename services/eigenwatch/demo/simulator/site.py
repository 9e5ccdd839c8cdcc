"""A site of 1080p cameras, where people keep to their lanes and come back. It measures cost, coverage and naming."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels
from eigenwatch.demo.simulator.camera import FPS, Sensor, infrared, read_video, room, write_video
from eigenwatch.demo.simulator.cast import Cast
from eigenwatch.demo.simulator.walks import View, Walk, picture, random_shirt

VIEW = View((1920, 1080), widths=(30, 130), horizon=200, drop=3, roll=4)
PLENTY = 10  # photos of a person, which last a site two days


@dataclass(frozen=True)
class CameraKind:
    lanes: int
    """People who can be in view at once."""
    pause: tuple[float, float]
    """Seconds between two visits in a lane."""
    rate: str = "crf=23:vbv-maxrate=4000"
    night: bool = False
    keyframe_seconds: int = 1


CAMERAS = {
    "idle": CameraKind(0, (0, 0)),
    "door": CameraKind(1, (12, 20)),
    "hall": CameraKind(3, (0.8, 3)),
    "cbr": CameraKind(1, (12, 20), rate="bitrate=3000:vbv-maxrate=3000"),
    "slowkey": CameraKind(1, (3, 6), keyframe_seconds=4),
    "night": CameraKind(1, (8, 14), night=True),
}


def make_site(
    cast: Cast,
    folder: Path,
    *,
    seed: int = 0,
    seconds: int = 60,
    cameras: Sequence[str] = tuple(CAMERAS),
    people: int = 30,
    day: int = 1,
    keyframe_seconds: int | None = None,
    substreams: bool = False,
    background: Path | None = None,
) -> Path:
    """Writes `people/`, a video for each camera, and `truth.json`.

    A camera is named for its kind, with a digit for another of that kind. Days 1 and 2 of one seed have the same
    people, and share no photo of them.
    """
    if unknown := [name for name in cameras if name.rstrip("0123456789") not in CAMERAS]:
        raise InputError(f"no kind of camera is named {unknown[0]}; there are {', '.join(CAMERAS)}")
    enrolled, strangers = _choose(cast, people, day, folder / "people", np.random.default_rng(seed))
    random, empty, truth = np.random.default_rng([seed, day]), room(VIEW.size, background), []
    for name in cameras:
        kind = CAMERAS[name.rstrip("0123456789")]
        visits = list(_visits(kind, seconds, cast, enrolled, strangers, random))
        video = write_video(
            folder / f"{name}.mp4",
            _frames(kind, [walk for _, walk in visits], seconds, empty, random),
            keyframe_seconds=keyframe_seconds or kind.keyframe_seconds,
            tuning=f":{kind.rate}:vbv-bufsize=4000:ref=1:mbtree=0",
        )
        if substreams:
            small = (cv2.resize(frame, (640, 360), interpolation=cv2.INTER_AREA) for frame in read_video(video))
            write_video(folder / "sub" / video.name, small, keyframe_seconds=2, tuning=":ref=1")
        for person, walk in visits:
            truth.append({"camera": name, "person": person, "start": walk.start, "end": walk.end, "x": walk.x})
    (folder / "truth.json").write_text(json.dumps(truth, indent=1))
    return folder


def _choose(
    cast: Cast, people: int, day: int, portraits: Path, random: np.random.Generator
) -> tuple[dict[str, Iterator[Path]], Iterator[Path]]:
    """The day's photos of each enrolled person, and of strangers."""
    counts = sorted((len(photos) for photos in cast.photos.values()), reverse=True)
    if len(counts) < people + 2 or counts[people - 1] < 3:
        raise InputError(f"there are not {people} people with three photos each, and two more to be strangers")
    known = [name for name, photos in cast.photos.items() if len(photos) >= min(PLENTY, counts[people - 1])]
    names = random.choice(known, people, replace=False).tolist()
    albums = {name: random.permutation(np.array(cast.photos[name])).tolist() for name in names}
    others = [photos for name, photos in cast.photos.items() if name not in albums]
    singles = [photos for photos in others if len(photos) == 1]
    strangers = random.permutation(np.array([photos[0] for photos in (singles if len(singles) > people else others)]))
    for name, photos in albums.items():
        cast.save_portrait(photos.pop(), portraits / name)
    enrolled: dict[str, Iterator[Path]] = {name: itertools.cycle(each[day - 1 :: 2]) for name, each in albums.items()}
    return enrolled, itertools.cycle(strangers[day - 1 :: 2])


def _visits(
    kind: CameraKind,
    seconds: int,
    cast: Cast,
    enrolled: dict[str, Iterator[Path]],
    strangers: Iterator[Path],
    random: np.random.Generator,
) -> Iterator[tuple[str | None, Walk]]:
    """Two in three are by enrolled people. Each of those has one lane, so is never in a picture twice."""
    for lane in range(kind.lanes):
        names, start = sorted(enrolled)[lane :: kind.lanes], random.uniform(1, 4)
        while (end := start + random.uniform(1.2, 5)) < seconds - 1:
            name = str(random.choice(names)) if random.random() < 2 / 3 and names else None
            head = cast.head(next(enrolled[name] if name else strangers))
            x = VIEW.size[0] * (lane + random.uniform(0.4, 0.6)) / kind.lanes
            yield name, Walk(head, start, end, x, random_shirt(random), VIEW)
            start = end + random.uniform(*kind.pause)


def _frames(
    kind: CameraKind, walks: list[Walk], seconds: int, empty: Pixels, random: np.random.Generator
) -> Iterator[Pixels]:
    sensor = Sensor(VIEW.size, 5.8 if kind.night else 2.3, random)
    for index in range(seconds * FPS):
        frame, (minute, second) = picture(empty, walks, index / FPS), divmod(index // FPS, 60)
        clock = f"2027-01-01 09:{minute:02}:{second:02}"
        cv2.putText(frame, clock, (40, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 255), 2)
        yield sensor(infrared(frame, 1.2) if kind.night else frame)
