"""The faces in a photo, ready to become samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id
from eigenwatch.common.types import Box, Embedding
from eigenwatch.vision.detection import centre, resized
from eigenwatch.vision.faces import Face, find_faces
from eigenwatch.vision.features import embed, embed_portrait
from eigenwatch.vision.photos import Photo, work_on_photo
from eigenwatch.vision.stack import Stack

PORTRAIT_SIDE = 320
DOMINANCE = 2  # times the area of any other face
EDGE = 0.02  # of a face's width: closer than this to the photo's edge, it is probably cut by it


@dataclass(frozen=True)
class PhotoFace:
    box: Box
    embedding: Embedding
    crop: Picture
    portrait: bytes | None = None

    @cached_property
    def id(self) -> str:
        """The same for the same face in the same photo, wherever its file is."""
        return derived_id(self.crop.jpeg)


def faces_in(stack: Stack, source: Path | bytes) -> list[PhotoFace]:
    """Widest first, and never none. An error's text is the cause alone."""
    return [encoded(stack, face) for face in find_in(stack, source)[1]]


def find_in(stack: Stack, source: Path | bytes) -> tuple[Photo, list[Face]]:
    photo, faces = work_on_photo(source, lambda photo: (photo, find_faces(stack.detector, photo.pixels, photo.scale)))
    if not faces:
        raise InputError("no face found")
    return photo, faces


def encoded(stack: Stack, face: Face, portrait: bytes | None = None) -> PhotoFace:
    crop = Picture(face.crop)
    embedding = (embed_portrait if portrait else embed)(stack.encoder, crop, face.traits)
    return PhotoFace(face.box, embedding, crop, portrait)


def dominant(photo: Photo, faces: Sequence[Face]) -> Face | None:
    """The face that is much larger than the others, if any. Position is ignored: a group photo has a middle too."""

    def weight(face: Face) -> float:
        return face.box[2] * face.box[3] * (0.4 if _is_cut_off(photo, face.box) else 1)

    first, *others = sorted(faces, key=weight, reverse=True)
    return first if all(weight(first) >= DOMINANCE * weight(other) for other in others) else None


def _is_cut_off(photo: Photo, box: Box) -> bool:
    left, top, width, height = (value / photo.scale for value in box)
    return min(left, top, photo.pixels.shape[1] - left - width, photo.pixels.shape[0] - top - height) < EDGE * width


def portrait_of(photo: Photo, face: Face) -> bytes:
    x, y = (value / photo.scale for value in centre(face.box))
    reach = 0.9 * max(face.box[2:]) / photo.scale
    around = photo.pixels[max(0, int(y - reach)) : int(y + reach), max(0, int(x - reach)) : int(x + reach)]
    return Picture(resized(around, min(1.0, PORTRAIT_SIDE / (2 * reach)))).jpeg
