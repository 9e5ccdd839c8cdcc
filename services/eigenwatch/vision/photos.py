"""Reading photographs as users really save them."""

import contextlib
import ctypes
import io
import math
import os
import platform
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels

MAX_MEGAPIXELS = 80
TOO_LARGE = f"the picture is over the limit of {MAX_MEGAPIXELS} megapixels"
WORKING_SIDE = 2000  # larger photos shrink towards this; a face crop is only 112 px
LARGE = 16_000_000  # pixels, of four bytes each while they are decoded
STRIP = 16  # rows of the shrunken photo
JPEG_END = b"\xff\xd9"
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "HEIF")
CLUTTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
CLUTTER_SUFFIXES = {".aae", ".csv", ".html", ".json", ".jsonl", ".md", ".txt", ".xmp"}

Result = TypeVar("Result")
_large_photos = ThreadPoolExecutor(1, "large photo")  # one thread, since the C library keeps what each has freed
# The C library hands only blocks of over 32 MB straight back to the system.
Image.core.set_block_size(64 << 20)  # type: ignore[attr-defined]
pi_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    scale: float
    """Pixels of the file for each pixel here."""


def read_photo(source: Path | bytes) -> Photo:
    """Decode a file or an upload, upright and in BGR. The error's text is the cause alone."""
    return work_on_photo(source, lambda photo: photo)


def work_on_photo(source: Path | bytes, work: Callable[[Photo], Result]) -> Result:
    """Reads it for `work`. Large photos take turns, work included, since its memory would add to the next one's."""
    with _explained():
        image, side = _open(source)
    with contextlib.closing(image):

        def finish() -> Result:
            with _explained():
                try:
                    pixels = _decode(image)
                except OSError:
                    if image.format not in ("JPEG", "MPO") or (mended := _decode_unended(source)) is None:
                        raise
                    pixels = mended
            return work(Photo(pixels, side / max(pixels.shape[:2])))

        if image.width * image.height <= LARGE:
            return finish()
        _large_photos.submit(_release_freed_memory)
        return _large_photos.submit(finish).result()


def _open(source: Path | bytes) -> tuple[Image.Image, int]:
    """Ready to be decoded, and the longer side of the file's own picture."""
    image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        image.close()
        raise InputError(TOO_LARGE)
    side = max(image.size)
    shrink = max(1, side // WORKING_SIDE)
    image.draft("RGB", (max(1, image.width // shrink), max(1, image.height // shrink)))
    return image, side


def _decode_unended(source: Path | bytes) -> Pixels | None:
    """A JPEG that lacks only its end marker. If more is missing, bytes put before that marker change the picture."""
    data = (source if isinstance(source, bytes) else source.read_bytes()).removesuffix(b"\xff")
    ended, padded = (_decode(_open(data + filler + JPEG_END)[0]) for filler in (b"", b"\xaa" * 64))
    return ended if np.array_equal(ended, padded) else None


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(getattr(error, "strerror", None) or f"damaged picture ({error})") from None


def _release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _decode(image: Image.Image) -> Pixels:
    """Shrinks a strip at a time, and turns it afterwards, so that it is never held whole twice."""
    with contextlib.closing(image):
        image.load()
        shrink = max(1, max(image.size) // WORKING_SIDE)
        small = Image.new("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
        for top in range(0, image.height, STRIP * shrink):
            strip = image.crop((0, top, image.width, min(image.height, top + STRIP * shrink)))
            small.paste(_as_rgb(strip).reduce(shrink), (0, top // shrink))
        small.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(small, in_place=True)
    return cv2.cvtColor(np.asarray(small), cv2.COLOR_RGB2BGR)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def is_clutter(path: Path) -> bool:
    """Whether this is something that systems and tools leave beside photos."""
    return path.name.startswith(".") or path.name.lower() in CLUTTER


def photo_files(path: Path, *, below: bool = True) -> Iterator[Path]:
    """The path itself, or every file below a folder in a stable order. Content decides what is a photo."""
    if not path.is_dir():
        yield path
        return
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if below and not is_clutter(Path(name)))
        for file in map(Path, sorted(files)):
            if not is_clutter(file) and file.suffix.lower() not in CLUTTER_SUFFIXES:
                yield folder / file


def given_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files at or below each path. A folder with none stands for itself, so that it can be reported."""
    for path in paths:
        yield from [*photo_files(path)] or [path]
