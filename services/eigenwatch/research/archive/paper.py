"""The three steps of Lenc and Král: Viola-Jones, an MLP that removes false faces, and rotation by the eyes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from eigenwatch.common.errors import InputError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Box, Floats, Pixels
from eigenwatch.vision.align import CROP_SIDE, LANDMARKS, align, similarity, warped
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.detection import share_inside
from eigenwatch.vision.photos import photo_files, read_photo

NEIGHBOURS = 3  # OpenCV's default
FACES_ACROSS = 30  # the smallest face is this share of the photo's longer side
PHOTOS_DRAWN_FROM = 300
FEWEST_DRAWN = 20


@dataclass(frozen=True)
class Cut:
    """The largest thing in a photo that Viola-Jones took for a face."""

    box: Box
    histogram: Floats
    eyes: int
    unrotated: Pixels
    rotated: Pixels | None
    """With the eyes level and in their set places, if both were found."""

    @property
    def crop(self) -> Pixels:
        return self.unrotated if self.rotated is None else self.rotated


def cut_largest(detector: ViolaJones, pixels: Pixels) -> Cut | None:
    faces = detector.proposals(pixels, max(pixels.shape[:2]) / FACES_ACROSS, NEIGHBOURS)
    if not faces:
        return None
    face = max(faces, key=lambda face: face.box[2])
    eyes = detector.eyes(pixels, face)
    rotated = warped(pixels, similarity(np.array(eyes), LANDMARKS[:2]), CROP_SIDE) if len(eyes) == 2 else None
    return Cut(face.box, _histogram(pixels, face.box), len(eyes), align(pixels, face.landmarks), rotated)


class Verifier:
    """256 grey levels in, 10 hidden neurons, and an output each for face and non-face."""

    def __init__(self, faces: Sequence[Floats], others: Sequence[Floats]) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        counts = np.array([len(faces), len(others)])
        targets = np.repeat(np.eye(2, dtype=int), counts, axis=0)
        balance = np.repeat(np.mean(counts) / counts, counts)
        self.network = MLPClassifier((10,), solver="lbfgs", alpha=10, max_iter=200, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.network.fit(np.array([*faces, *others], float), targets, sample_weight=balance)

    def accepts(self, histogram: Floats) -> bool:
        face, other = self.network.predict_proba(histogram[None])[0]
        return bool(face >= other)


def verifier_from_folders(faces: Path, others: Path) -> Verifier:
    return Verifier(_folder_histograms(faces), _folder_histograms(others))


def verifier_from_photos(detector: ViolaJones, files: Sequence[Path]) -> Verifier | None:
    """None if the photos hold too few examples, as when they are all tight crops."""
    drawn = list(in_parallel(partial(_examples, detector), files[:: -(-len(files) // PHOTOS_DRAWN_FROM) or 1]))
    faces, others = ([histogram for pair in drawn for histogram in pair[kind]] for kind in (0, 1))
    return Verifier(faces, others) if min(len(faces), len(others)) >= FEWEST_DRAWN else None


def _examples(detector: ViolaJones, file: Path) -> tuple[list[Floats], list[Floats]]:
    """Faces that a dense second search is sure of; and false alarms and random patches away from any face."""
    try:
        pixels = read_photo(file).pixels
    except InputError:
        return [], []  # reported when its own turn comes
    height, width = pixels.shape[:2]
    smallest, side = max(height, width) / FACES_ACROSS, min(height, width) / 4
    found = detector.find(pixels, smallest)
    faces = [face.box for face in found if face.confidence >= detector.sure]
    corners = np.random.default_rng(int(pixels[0].sum())).uniform(0, (width - side, height - side), (4, 2))
    suspects = [face.box for face in detector.proposals(pixels, smallest)] + [(x, y, side, side) for x, y in corners]
    others = [box for box in suspects if faces and all(share_inside(box, face.box) < 0.1 for face in found)]
    return [_histogram(pixels, box) for box in faces[:2]], [_histogram(pixels, box) for box in others[:2]]


def _folder_histograms(folder: Path) -> list[Floats]:
    histograms = []
    for file in photo_files(folder):
        try:
            pixels = read_photo(file).pixels
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        histograms.append(_histogram(pixels, (0, 0, pixels.shape[1], pixels.shape[0])))
    if len(histograms) < 2:
        raise InputError(f"{folder}: the verifier needs a folder of at least two examples; the paper used 50")
    return histograms


def _histogram(pixels: Pixels, box: Box) -> Floats:
    """Scaled so that an even spread of greys is 1 everywhere."""
    left, top, width, height = box
    inside = pixels[max(0, int(top)) : int(top + height) + 1, max(0, int(left)) : int(left + width) + 1]
    counts = np.bincount(cv2.cvtColor(inside, cv2.COLOR_BGR2GRAY).ravel(), minlength=256)
    histogram: Floats = (counts / counts.mean()).astype(np.float32)
    return histogram
