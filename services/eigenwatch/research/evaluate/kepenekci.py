"""SIFT keypoints compared by Kepenekci's scheme: the recogniser of Lenc and Král."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels

NEAR = 8  # pixels of the 112-pixel crop
MEAN_WEIGHT = 0.5  # of the mean best similarity; the rest goes to the share of keypoints won
CONTRAST = 0.01  # skin is smooth, and OpenCV's 0.04 leaves a face few keypoints
CELL = 4  # probe keypoints are taken a cell at a time, which changes only the speed


@dataclass(frozen=True)
class Keypoints:
    places: Floats
    """x + iy."""
    descriptors: Floats
    """A row of 128 bytes each."""


def keypoints(grey: Pixels) -> Keypoints:
    sift = cv2.SIFT.create(contrastThreshold=CONTRAST)
    points = list({point.pt: point for point in sift.detect(grey)}.values())
    if not points:
        return Keypoints(np.empty(0, np.complex64), np.empty((0, 128), np.uint8))
    for point in points:
        point.angle = 0  # the face is upright already, and an estimated angle only adds noise
    described, descriptors = sift.compute(grey, points)
    places = np.array([complex(*point.pt) for point in described], np.complex64)
    return Keypoints(places, descriptors.astype(np.uint8))


def kepenekci_scores(probes: Sequence[Keypoints], gallery: Sequence[Sequence[Keypoints]]) -> Floats:
    """A row for each probe and a column for each person, whose gallery face is the keypoints of all their photos."""
    probe, of_probe = _pooled(probes)
    known, owners = _pooled([_pooled(photos)[0] for photos in gallery])
    probe_units, known_units = _units(probe.descriptors), _units(known.descriptors)
    similarity, matched, won = np.zeros((3, len(probes), len(gallery)))
    cells = (np.floor(probe.places.real / CELL) + 1j * np.floor(probe.places.imag / CELL) + 0.5 + 0.5j) * CELL
    for centre in np.unique(cells):
        rows = np.flatnonzero(cells == centre)
        columns = np.flatnonzero(np.abs(known.places - centre) <= NEAR + CELL / np.sqrt(2))
        if not columns.size:
            continue
        near = np.abs(probe.places[rows, None] - known.places[columns]) <= NEAR
        people, starts = np.unique(owners[columns], return_index=True)
        best = np.maximum.reduceat(probe_units[rows] @ known_units[columns].T * near, starts, axis=1)
        np.add.at(similarity, (of_probe[rows, None], people), best)
        np.add.at(matched, (of_probe[rows, None], people), best > 0)
        np.add.at(won, (of_probe[rows], people[best.argmax(1)]), best.any(1))
    share_won = won / np.maximum([[len(one.places)] for one in probes], 1)
    scores: Floats = MEAN_WEIGHT * similarity / np.maximum(matched, 1) + (1 - MEAN_WEIGHT) * share_won
    return scores


def _units(descriptors: Floats) -> Floats:
    units = descriptors.astype(np.float32)
    units /= np.sqrt(np.einsum("ij,ij->i", units, units))[:, None] + 1e-6
    return units


def _pooled(faces: Sequence[Keypoints]) -> tuple[Keypoints, Floats]:
    """All the keypoints, and which face each came from."""
    places, descriptors = [face.places for face in faces], [face.descriptors for face in faces]
    origins = np.repeat(np.arange(len(faces)), [len(own) for own in places])
    return Keypoints(np.concatenate(places), np.concatenate(descriptors)), origins
