"""Closed-set recognition, cross-validated on N people with M photos each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenwatch.archive.prominence import prominence
from eigenwatch.errors import InputError
from eigenwatch.evaluate.faces import People, Reader, chosen
from eigenwatch.evaluate.kepenekci import kepenekci_scores, keypoints
from eigenwatch.learning.paper import Eigenfaces
from eigenwatch.looks import Floats, Pixels
from eigenwatch.parallel import in_parallel
from eigenwatch.photos import Photo
from eigenwatch.vision.align import CROP_SIDE
from eigenwatch.vision.detection import Detector
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.features import Encoder
from eigenwatch.vision.gradient import FACE_IN_CROP, Gradient
from eigenwatch.vision.pixels import pixel_features


@dataclass(frozen=True)
class Recogniser:
    describe: Callable[[Pixels], Any]
    """An aligned crop's features."""
    identify: Callable[[Sequence[Any], Sequence[Sequence[Any]]], Floats]
    """For each probe, the number of the nearest person in a gallery of each person's faces."""

    def accuracy(self, people: Sequence[Sequence[Pixels]]) -> float:
        """Percent. Fold k takes everyone's k-th crop as a probe and the rest as the gallery."""
        faces = list(in_parallel(lambda crops: [self.describe(crop) for crop in crops], people))

        def fold(k: int) -> float:
            answers = self.identify([own[k] for own in faces], [own[:k] + own[k + 1 :] for own in faces])
            return float(np.mean(answers == np.arange(len(faces))))

        return 100 * float(np.mean(list(in_parallel(fold, range(len(faces[0]))))))


def _grey(crop: Pixels) -> Pixels:
    return cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)


def _nearest_template(probes: Sequence[Floats], gallery: Sequence[Sequence[Floats]]) -> Floats:
    labels = np.repeat(np.arange(len(gallery)), [len(own) for own in gallery])
    return Eigenfaces(np.concatenate(gallery, dtype=float), labels, "cosine").rank(np.array(probes))[:, 0]


WEIGHTLESS = {
    "kepenekci": Recogniser(lambda crop: keypoints(_grey(crop)), lambda *faces: kepenekci_scores(*faces).argmax(1)),
    "pixels": Recogniser(lambda crop: pixel_features(_grey(crop[FACE_IN_CROP])), _nearest_template),
    "gradient": Recogniser(Gradient().encode, _nearest_template),
}


def neural_recogniser(encoder: Encoder) -> Recogniser:
    return Recogniser(encoder.encode, _nearest_template)


def as_crop(photo: Photo) -> Pixels:
    """For a picture that is a face already."""
    return cv2.resize(photo.pixels, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_AREA)


def main_face(detector: Detector, photo: Photo) -> Pixels:
    """Chosen without the label. A photo where none is found stays in the test as a whole, and will likely fail."""
    faces = find_faces(detector, photo.pixels, photo.scale)
    return max(faces, key=lambda face: prominence(face.box, photo)).crop if faces else as_crop(photo)


def read_sample(
    reader: Reader, files: People[Path], photos: int, count: int | None, cut: Callable[[Photo], Pixels]
) -> People[Pixels]:
    """Reads only what `chosen` takes, and other photos in place of any that cannot be read."""
    crops: dict[Path, Pixels] = {}
    while True:
        readable = {person: [file for file in own if file not in reader.skipped] for person, own in files.items()}
        sample = chosen(readable, photos, count)
        if not (unread := [file for own in sample.values() for file in own if file not in crops]):
            break
        crops |= reader.read(unread, cut, "Reading photos")
    if len(sample) < 2:
        raise InputError(f"recognition needs two people with {photos} photos each, and there are {len(sample)}")
    return {person: [crops[file] for file in own] for person, own in sample.items()}
