"""A copy of a recording with boxes and names drawn on it."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Box, Pixels
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.recording import Recording
from eigenwatch.pipeline.ingest.source import Source

NAMED, UNNAMED = (90, 200, 60), (40, 170, 250)  # BGR


@dataclass(frozen=True)
class Trail:
    label: str
    is_named: bool
    start: float
    end: float
    path: Sequence[tuple[float, Box]]

    def box_at(self, time: float) -> list[int]:
        times, boxes = zip(*self.path, strict=True)
        return [round(float(np.interp(time, times, values))) for values in zip(*boxes, strict=True)]


def annotate(recording: Recording, trails: Sequence[Trail], target: Path) -> None:
    try:
        with (
            contextlib.closing(recording.open()) as source,
            av.open(f"file:{target.absolute()}", "w") as output,
        ):
            stream = None
            rate = Fraction(1 / source.frame_seconds).limit_denominator(1001)
            for planes in _frames(source, recording):
                if stream is None:
                    stream = output.add_stream("libx264", rate, {"preset": "superfast", "crf": "26"})
                    stream.codec_context.thread_type = "FRAME"
                    stream.codec_context.width, stream.codec_context.height = planes.size
                    stream.codec_context.time_base = Fraction(1, 90_000)
                pixels = planes.colour()
                for trail in trails:
                    if trail.start - 0.01 <= planes.time <= trail.end + 0.01:
                        _draw(pixels, trail, planes.time)
                planar: Pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420)  # faster than the encoder's conversion
                frame = av.VideoFrame.from_ndarray(planar, "yuv420p")
                frame.pts, frame.time_base = round((planes.time - recording.start) * 90_000), Fraction(1, 90_000)
                output.mux(stream.encode(frame))
            if stream:
                output.mux(stream.encode())
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{target}: cannot write it: {getattr(error, 'strerror', None) or error}") from None


def _frames(source: Source, recording: Recording) -> Iterator[Planes]:
    def packets() -> Iterator[Any]:
        with contextlib.suppress(InputError):  # the scan has already said that the file is damaged
            yield from (packet.data for packet in source.packets(recording.start + source.delay))
        yield None

    latest = float("-inf")
    for data in packets():
        with contextlib.suppress(av.FFmpegError):
            for frame in source.codec.decode(data):
                if frame.pts is not None and frame.pts > latest + 100:
                    latest = frame.pts
                    yield recording.view.planes(
                        frame, frame.rotation, source.pixel_aspect or source.codec.sample_aspect_ratio
                    )


def _draw(pixels: Pixels, trail: Trail, time: float) -> None:
    left, top, width, height = trail.box_at(time)
    colour, size = NAMED if trail.is_named else UNNAMED, max(14, pixels.shape[0] // 40)
    cv2.rectangle(pixels, (left, top), (left + width, top + height), colour, max(2, size // 10))
    label = _label(trail.label, size, colour)
    x, y = max(0, min(left, pixels.shape[1] - label.shape[1])), max(0, top - len(label))
    place = pixels[y : y + len(label), x : x + label.shape[1]]
    place[:] = label[: place.shape[0], : place.shape[1]]


@functools.lru_cache(256)
def _label(text: str, size: int, colour: tuple[int, int, int]) -> Pixels:
    import matplotlib  # for its font, which unlike OpenCV's has accents, Greek and Cyrillic

    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
    image = Image.new("RGB", (int(font.getlength(text)) + size // 2, size * 4 // 3), colour)
    ImageDraw.Draw(image).text((size // 4, size // 12), text, "black", font)
    return np.asarray(image)
