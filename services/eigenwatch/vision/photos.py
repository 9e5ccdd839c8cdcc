"""Reading photographs as users really save them."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels

MAX_MEGAPIXELS = 80
WORKING_SIDE = 2000  # larger photos shrink towards this; a face crop is only 112 px
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "HEIF")
CLUTTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
CLUTTER_SUFFIXES = {".aae", ".csv", ".html", ".json", ".jsonl", ".md", ".txt", ".xmp"}

pi_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    scale: float
    """Pixels of the file for each pixel here."""


def read_photo(source: Path | bytes) -> Photo:
    """Decode a file or an upload, upright and in BGR. The error's text is the cause alone."""
    too_large = InputError(f"the picture is over the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            side = max(image.size)
            pixels = _decode(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(getattr(error, "strerror", None) or f"damaged picture ({error})") from None
    return Photo(pixels, side / max(pixels.shape[:2]))


def _decode(image: Image.Image) -> Pixels:
    shrink = max(1, max(image.size) // WORKING_SIDE)
    image.draft("RGB", (max(1, image.width // shrink), max(1, image.height // shrink)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if (shrink := max(image.size) // WORKING_SIDE) > 1:
        image = image.reduce(shrink)
    return cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)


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
