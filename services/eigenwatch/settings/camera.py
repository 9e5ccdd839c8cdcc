"""One camera."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from eigenwatch.common.addresses import redacted
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import clean_name
from eigenwatch.settings.section import Section

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
WEBCAM = re.compile(r"webcam:(.+)|(?:/dev/video)?(\d{1,2})")
MOST_CAMERAS = 500  # in one process, where each takes up to four threads and about 40 MB


def check_camera_count(count: int) -> None:
    if count > MOST_CAMERAS:
        raise InputError(f"{count:,} cameras are over the limit of {MOST_CAMERAS} for one process; use a cluster")


def _name(name: str) -> str:
    try:
        return clean_name(name)
    except InputError as error:
        raise ValueError(error) from None


def _source(url: str) -> str:
    scheme, is_url, rest = url.strip().partition("://")
    if is_url and scheme.lower() not in SCHEMES:
        raise ValueError(f"the address must start with one of {', '.join(f'{name}://' for name in SCHEMES)}")
    if not is_url and re.search(r":.*@", scheme):
        raise ValueError("the address must start with rtsp:// or http://")
    if not scheme or not url.isprintable():
        raise ValueError("the address is empty or holds a control character")
    return f"{scheme.lower()}://{rest}" if is_url else scheme


def _ratio(aspect: str) -> float:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?)(?: ?[:/x] ?(\d+(?:\.\d+)?))?", aspect)
    ratio = float(parts[1]) / (float(parts[2] or 1) or math.inf) if parts else 0
    if not 1 / 4 <= ratio <= 4:
        raise ValueError("write the picture's width to its height, such as 16:9, from 1:4 to 4:1")
    return ratio


def _aspect(aspect: object) -> str:
    _ratio(text := str(aspect).strip())
    return text


def _degrees(degrees: object) -> object:
    """A variable gives text, and -90 is 270."""
    return int(str(degrees)) % 360 if re.fullmatch(r"-?\d{1,3}", str(degrees)) else degrees


def _fingerprint(text: str) -> str:
    digits = re.sub(r"^sha-?256( fingerprint)?[:=]|[:\s]", "", text.strip().lower())
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("write the certificate's SHA-256 fingerprint, which is 64 hexadecimal digits")
    return digits


Share = Annotated[float, Field(ge=0, le=1)]
Polygons = Annotated[
    list[Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=100)]], Field(max_length=32)
]
Address = Annotated[str, Field(max_length=2000), AfterValidator(_source)]


class Camera(Section):
    name: Annotated[str, AfterValidator(_name)]
    """Shown with its visits."""
    url: Address = Field(repr=False)
    """An RTSP, RTMP or HTTP address, `webcam:0`, or a video file."""
    substream: Address | None = Field(default=None, repr=False)
    """The camera's small second stream. Motion is watched for there, and `url` is decoded only when needed."""
    zones: Polygons = []
    """Only faces inside these polygons count. Corners are `[x, y]`, from 0 to 1. None means everywhere."""
    masks: Polygons = []
    """Motion and faces inside these polygons are ignored."""
    rotate: Annotated[Literal[0, 90, 180, 270], BeforeValidator(_degrees)] | None = None
    """The degrees clockwise that make its picture upright. Without it, the turn is found from faces."""
    aspect: Annotated[str, BeforeValidator(_aspect)] | None = None
    """The true width to height of its picture before any turn, such as `16:9`, if the stream does not declare it."""
    track: Annotated[int, Field(ge=1, le=64)] | None = None
    """Which video track to watch, from 1, if it has several."""
    certificate: Annotated[str, AfterValidator(_fingerprint)] | None = None
    """The SHA-256 fingerprint of the one certificate to trust, for a camera that signs its own."""

    @property
    def aspect_ratio(self) -> float | None:
        return _ratio(self.aspect) if self.aspect else None

    @property
    def address(self) -> str:
        """The URL without anything that may be secret."""
        return redacted(self.url)

    def within(self, folder: Path) -> "Camera":
        """With any relative path to a file taken from this folder."""
        urls = {"url": self.url, "substream": self.substream}
        files = {key: str(folder / Path(url).expanduser()) for key, url in urls.items() if url and not is_live(url)}
        return self.model_copy(update=files)


def is_live(url: str) -> bool:
    return "://" in url or WEBCAM.fullmatch(url) is not None
