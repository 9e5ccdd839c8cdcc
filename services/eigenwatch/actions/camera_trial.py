"""Trying a camera's settings before they are saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from eigenwatch.actions.cameras import stored_camera, updated
from eigenwatch.actions.context import SiteContext
from eigenwatch.common.addresses import redacted
from eigenwatch.common.errors import InputError
from eigenwatch.common.substreams import likely_substream
from eigenwatch.common.types import Pixels
from eigenwatch.settings.camera import Camera, is_live
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.quality import SMALLEST_USABLE

WIDE_ENOUGH = 60  # pixels of face width; at a real doorway a narrower face often scores too low for a name
FaceSize = Literal["enough", "small", "too small"]


@dataclass(frozen=True)
class Glimpse:
    """What one stream gave when it was opened: a picture or a cause."""

    picture: Pixels | None = None
    description: str = ""
    advice: list[str] = field(default_factory=list)
    cause: str | None = None
    fingerprint: str | None = None
    """Of a certificate that is not trusted."""


OpenCamera = Callable[[Camera, bool], Glimpse]
"""Opens its main stream or, with True, its sub-stream."""


@dataclass(frozen=True)
class Trial:
    main: Glimpse
    face_width: int | None = None
    """Of the widest face in the picture."""
    substream_cause: str | None = None
    offered_substream: str | None = None
    """One that answered, for a camera that has none. It is redacted, and can be saved as it is."""

    @property
    def face_size(self) -> FaceSize | None:
        if self.face_width is None:
            return None
        if self.face_width < SMALLEST_USABLE:
            return "too small"
        return "small" if self.face_width < WIDE_ENOUGH else "enough"


def try_camera(context: SiteContext, name: str | None, fields: Mapping[str, Any], open_camera: OpenCamera) -> Trial:
    """These fields alone, or as changes to the camera of this name. Nothing is stored, and no file is opened."""
    with context.database.read() as connection:
        key, old = stored_camera(connection, name) if name else ("trial", None)
    camera = updated(old, {**fields, "name": key}, allow_files=False)
    if not all(is_live(url) for url in (camera.url, camera.substream) if url):
        raise InputError("a file on the server cannot be tested here; use `eigenwatch doctor`")
    main = open_camera(camera, False)
    if main.picture is None:
        return Trial(main)
    width = max((round(face.box[2]) for face in find_faces(context.stack().detector, main.picture)), default=None)
    if camera.substream:
        return Trial(main, width, substream_cause=open_camera(camera, True).cause)
    if guess := likely_substream(camera.url):
        small = open_camera(camera.model_copy(update={"substream": guess}), True).picture
        if small is not None and small.size < main.picture.size:
            return Trial(main, width, offered_substream=redacted(guess))
    return Trial(main, width)
