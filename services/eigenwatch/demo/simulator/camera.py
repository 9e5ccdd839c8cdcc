"""What a camera adds: the room, infrared, sensor noise and compression."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from eigenwatch.common.types import Pixels
from eigenwatch.demo.simulator.walks import CORRIDOR, Colour

FPS = 25
GRAIN_MARGIN = 256  # pixels


def corridor(tint: Colour = (200, 195, 185)) -> Pixels:
    width, height = CORRIDOR.size
    light = np.linspace(1.0, 0.6, height)[:, None, None] * np.array(tint)
    frame = np.ascontiguousarray(np.broadcast_to(light, (height, width, 3)), np.uint8)
    dark = tuple(int(0.45 * value) for value in tint)
    cv2.fillPoly(frame, [np.array([(0, height), (200, 230), (440, 230), (width, height)])], dark)
    cv2.rectangle(frame, (270, 60), (370, 230), tuple(int(0.6 * value) for value in tint), -1)
    for x, corner in ((200, 0), (440, width)):
        cv2.polylines(frame, [np.array([(x, 230), (x, 30), (corner, -60)])], False, dark, 1, cv2.LINE_AA)
    return frame


def room(size: tuple[int, int], video: Path | None) -> Pixels:
    """A video's first frame, which costs a decoder more than the drawn corridor does."""
    return cv2.resize(next(read_video(video)) if video else corridor(), size, interpolation=cv2.INTER_CUBIC)


def infrared(frame: Pixels, blur: float) -> Pixels:
    soft = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (0, 0), blur)
    return cv2.cvtColor(cv2.convertScaleAbs(soft, alpha=0.6), cv2.COLOR_GRAY2BGR)


class Sensor:
    """Adds noise. Each frame gets another part of one field of it, which is much quicker than drawing it anew."""

    def __init__(self, size: tuple[int, int], spread: float, random: np.random.Generator) -> None:
        grain = random.normal(0, spread, (size[1] + GRAIN_MARGIN, size[0] + GRAIN_MARGIN)).round().astype(np.int8)
        self._grain, self._random = np.dstack([grain] * 3), random

    def __call__(self, frame: Pixels) -> Pixels:
        (top, left), (rows, columns) = self._random.integers(GRAIN_MARGIN, size=2), frame.shape[:2]
        return cv2.add(frame, self._grain[top : top + rows, left : left + columns], dtype=cv2.CV_8U)


def write_video(
    path: Path,
    frames: Iterable[Pixels],
    *,
    codec: str = "libx264",
    fps: int = FPS,
    keyframe_seconds: float = 1,
    b_frames: int = 0,
    tuning: str = "",
    container_options: dict[str, str] | None = None,
) -> Path:
    """`tuning` holds more of x264's or x265's parameters, each after a colon."""
    parameters = f"keyint={round(fps * keyframe_seconds)}:scenecut=0:bframes={b_frames}{tuning}"
    options = {"preset": "veryfast", "x264-params": parameters, "x265-params": f"{parameters}:log-level=none"}
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, fps, options)
        assert isinstance(stream, av.VideoStream)
        if codec == "mpeg4":  # whose default rate smears a face
            stream.bit_rate = 2_000_000
        for index, pixels in enumerate(frames):
            if not index:
                stream.height, stream.width = pixels.shape[:2]
            planes = cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420)  # several times as fast as FFmpeg's conversion
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")))
        container.mux(stream.encode())
    return path


def read_video(path: Path) -> Iterator[Pixels]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="bgr24")
