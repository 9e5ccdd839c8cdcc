"""What the services say to each other. Times are capture times, in seconds since 1970 UTC.

A message's `type` ends in its version. Adding a field with a default keeps the version.
"""

from typing import Any, ClassVar, Literal, TypeAlias

import msgspec
import numpy as np

from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Box, Embedding, Polygon, Traits

Topic: TypeAlias = Literal["frames", "faces", "visits", "models"]
Verdict: TypeAlias = Literal["named", "unknown", "unusable"]
POSTER_SECONDS = 60  # nobody keeps place and expression for so long
RECORDED = "recorded-"
"""Begins the connection of a file that was scanned, which says nothing of who is there now."""


class Message(msgspec.Struct, frozen=True, kw_only=True):
    topic: ClassVar[Topic]

    @property
    def key(self) -> str:
        """Messages with one key arrive in order."""
        return self.topic


class CameraMessage(Message, frozen=True, kw_only=True):
    camera: str
    connection: str
    """One unbroken stream from the camera."""

    @property
    def key(self) -> str:
        return self.camera


class Region(msgspec.Struct, frozen=True):
    """A part of a frame in which something moved, at full resolution."""

    left: int
    top: int
    picture: Picture


class Frame(CameraMessage, frozen=True, kw_only=True, tag="frame.1"):
    """One sampled frame of a camera. With no regions it is a heartbeat: time passed and nothing moved."""

    topic = "frames"
    index: int
    time: float
    size: tuple[int, int]
    regions: list[Region] = []
    zones: list[Polygon] = []
    masks: list[Polygon] = []


class StreamEnd(CameraMessage, frozen=True, kw_only=True, tag="stream-end.1"):
    topic = "frames"
    gap: bool
    """The camera is expected back."""


class Crop(msgspec.Struct, frozen=True):
    """One aligned picture of a face."""

    frame: int
    box: Box
    traits: Traits
    picture: Picture
    vector: np.ndarray | None = None
    """Its features, if detect had to encode it."""


class TrackMessage(CameraMessage, frozen=True, kw_only=True):
    id: str
    """The visit's."""
    revision: int
    start: float
    end: float
    ended: bool
    moving: bool
    poster: bool = False
    """It has never moved, and either was not seen to come or has been there for `POSTER_SECONDS`."""
    image: bool = False
    """A reflection of another face in view, or a print on somebody's clothes."""
    beside: list[str] = []
    """Visits that shared a frame with this one."""
    joined: list[str] = []
    """Visits that turned out to be pieces of this one, and are withdrawn."""
    encoder: str = ""
    """The fingerprint of the encoder that made its vectors."""


class Faces(TrackMessage, frozen=True, kw_only=True, tag="faces.1"):
    """A track's best crops so far, the best first."""

    topic = "faces"
    crops: list[Crop]
    in_view: bool = True
    """Whether better crops may soon follow. A hidden face's visit stays open for a while."""


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    person: str | None = None
    stranger: bool = False
    """Not named, though seen well enough that an enrolled person would have been."""
    nearest: str | None = None
    """The most similar person, named or not."""
    score: float = 0.0
    threshold: float = 0.0
    reason: str
    model: int


class Visit(TrackMessage, frozen=True, kw_only=True, tag="visit.1"):
    topic = "visits"
    judgement: Judgement
    crop: Crop
    embeddings: list[Embedding] = []
    """What was judged, starting with the crop's. Empty if the face was unusable."""


class ModelPublished(Message, frozen=True, kw_only=True, tag="model-published.1"):
    """Only an announcement: the model itself is in the database."""

    topic = "models"
    version: int


TOPICS: dict[Topic, Any] = {"frames": Frame | StreamEnd, "faces": Faces, "visits": Visit, "models": ModelPublished}
