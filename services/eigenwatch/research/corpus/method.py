"""What a method of building a corpus does: examine each photo alone, then judge a person's photos together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import msgspec
import numpy as np

from eigenwatch.common.types import Box, Floats, Pixels
from eigenwatch.research.archive.manifest import Outcome
from eigenwatch.vision.photos import Photo


class CandidateFace(msgspec.Struct, array_like=True, gc=False):
    """A face that may be the labelled person's."""

    box: Box
    features: bytes = b""
    """Float32. Empty while nothing has called for them."""
    flaw: str = ""
    prominence: float = 1
    quality: float = 1

    @property
    def vector(self) -> Floats:
        return np.frombuffer(self.features, np.float32)


@dataclass(frozen=True, slots=True)
class Examined:
    """A photo with at least one face."""

    name: str
    faces: list[CandidateFace]
    """The most prominent first."""
    jpeg: Callable[[int], bytes]
    """Fetches a face's crop."""

    def crop(self, face: int) -> Pixels:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg(face), np.uint8), cv2.IMREAD_COLOR))


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: Outcome
    reason: str
    face: int = 0
    score: float | None = None


class Method(Protocol):
    fingerprint: str
    """Equal when what `examine` found in an earlier run still holds."""
    description: str
    outcomes: Sequence[Outcome]
    """Those that `judge` gives."""

    def examine(self, photo: Photo, alone: bool) -> list[tuple[CandidateFace, Pixels]]:
        """Each face with its aligned crop. `alone`: the person has no other photo. Runs on several threads."""

    def prepare(self, files: Sequence[Path], faces: Sequence[CandidateFace]) -> list[str]:
        """Learns from a sample of the photos and a face each of many people. Returns what the user should know."""

    def judge(self, photos: Sequence[Examined]) -> list[Decision]:
        """A verdict for each of one person's photos."""


def to_jpeg(crop: Pixels) -> bytes:
    return cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
