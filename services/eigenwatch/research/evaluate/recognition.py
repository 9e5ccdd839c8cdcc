"""Closed-set recognition, cross-validated on N people with M photos each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenwatch.common.corpus_folder import is_corpus
from eigenwatch.common.errors import InputError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Floats, Pixels
from eigenwatch.research.evaluate.eigenfaces import Eigenfaces
from eigenwatch.research.evaluate.faces import People, Reader, as_crop, chosen, main_face, shuffled
from eigenwatch.research.evaluate.kepenekci import kepenekci_scores, keypoints
from eigenwatch.research.evaluate.pixels import pixel_features
from eigenwatch.vision.detection import Detector
from eigenwatch.vision.features import Encoder
from eigenwatch.vision.gradient import FACE_IN_CROP, Gradient

MOST_PHOTOS, USUAL_PHOTOS = 10, 4


@dataclass(frozen=True)
class Recogniser:
    describe: Callable[[Pixels], Any]
    """An aligned crop's features."""
    identify: Callable[[Sequence[Any], Sequence[Sequence[Any]]], Floats]
    """For each probe, the number of the nearest person in a gallery of each person's faces."""

    def remembering(self) -> "Recogniser":
        """The same, but describing each crop once, for many experiments on the same crops."""
        known: dict[int, tuple[Pixels, Any]] = {}  # holding the crop keeps its id from being used again

        def describe(crop: Pixels) -> Any:
            if id(crop) not in known:
                known[id(crop)] = crop, self.describe(crop)
            return known[id(crop)][1]

        return Recogniser(describe, self.identify)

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


@dataclass(frozen=True)
class Experiment:
    reader: Reader
    source: Path
    """A corpus, or labelled photos."""
    encoding: str = "utf-8"
    seed: int = 0

    def files(self) -> People[Path]:
        return shuffled(self.reader.files(self.source, self.encoding), self.seed)

    def sample(self, people: int | None, photos: int | None, detector: Callable[[], Detector]) -> list[list[Pixels]]:
        """Aligned crops, for each person. Other photos take the place of any that cannot be read."""
        files, reader = self.files(), self.reader
        if photos is None:
            fewest = min(map(len, files.values()))
            photos = min(fewest, MOST_PHOTOS) if fewest > 1 else USUAL_PHOTOS
        cut = as_crop if is_corpus(self.source) else partial(main_face, detector())
        crops: dict[Path, Pixels] = {}
        while True:
            readable = {person: [file for file in own if file not in reader.skipped] for person, own in files.items()}
            sample = chosen(readable, photos, people).values()
            if not (unread := [file for own in sample for file in own if file not in crops]):
                break
            crops |= reader.read(unread, cut, "Reading photos")
        if len(sample) < 2:
            raise InputError(f"{self.source}: needs two people with {photos} photos each, and has {len(sample)}")
        return [[crops[file] for file in own] for own in sample]
