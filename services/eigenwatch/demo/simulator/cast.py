"""Whose faces the footage shows."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels
from eigenwatch.demo.faces import orl_photos
from eigenwatch.vision.photos import photo_files, read_photo


@dataclass(frozen=True)
class Framing:
    """How a photo holds its face, which is in the middle. All are shares of the photo's width or height."""

    face: float
    head: tuple[float, float]
    """The oval that is cut out."""
    portrait: tuple[float, float]
    """The part that is enrolled, which leaves out most bystanders."""


TIGHT = Framing(face=0.76, head=(1.04, 1.1), portrait=(1, 1))  # as in ORL
LOOSE = Framing(face=0.38, head=(0.54, 0.76), portrait=(0.6, 0.76))  # as in Labeled Faces in the Wild


@dataclass(frozen=True)
class Head:
    photo: Pixels
    framing: Framing = TIGHT


@dataclass(frozen=True)
class Cast:
    photos: dict[str, list[Path]]
    """By person."""
    framing: Framing

    @classmethod
    def of(cls, folder: Path | None = None) -> "Cast":
        """From a folder per person, framed like Labeled Faces in the Wild. By default, the packaged ORL faces."""
        if folder is None:
            return cls(orl_photos(), TIGHT)
        albums = {each.name: list(photo_files(each)) for each in sorted(folder.glob("*")) if each.is_dir()}
        if not any(albums.values()):
            raise InputError(f"{folder}: it holds no folders of photos")
        return cls({name: photos for name, photos in albums.items() if photos}, LOOSE)

    def head(self, photo: Path) -> Head:
        return Head(read_photo(photo).pixels, self.framing)

    def save_portrait(self, photo: Path, folder: Path) -> None:
        pixels = read_photo(photo).pixels
        height, width = pixels.shape[:2]
        left, top = (
            round(width * (1 - self.framing.portrait[0]) / 2),
            round(height * (1 - self.framing.portrait[1]) / 2),
        )
        folder.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / "1.jpg"), pixels[top : height - top, left : width - left])
