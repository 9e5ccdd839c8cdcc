"""Viola-Jones faces and eyes. Needs no weights beyond OpenCV's own.

One pass of a cascade gives boxes that jump, and vote counts that depend on where its grid fell. So a
coarse pass only proposes. Each proposal is then cut out at a set size and searched densely: the mean of
the windows that fire places the face, and their number is the confidence.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.vision.align import LANDMARKS, similarity, transformed, warped
from eigenwatch.vision.detection import Detection, Detector, distinct, resized

WINDOW = 20  # the face cascade's own size
SMALLEST_FACE = 32
FACE_IN_SQUARE = 0.82  # the cascade's square is wider than the face
SQUARE_LANDMARKS = (LANDMARKS - (55.9, 63.3)) / 107  # from the square's centre, in sides
MAX_PROPOSALS = 150
POLL_SIDE, POLL_SQUARE = 72, 50  # OpenCV tries every position only for squares of two windows or more
EVEN_VOTES = 6  # the count that gives a confidence of one half
MOST_POLLS, SETTLED = 5, 0.005  # a change of size
TILTS = np.exp(1j * np.radians([-18, 0, 18]))
EYES = 0.4  # their say against the square's; more makes the crops of a blinking or covered face jump
EYE_SQUARE, EYE_REACH = 150, 30


class _Cascades(threading.local):
    """A classifier keeps its working state, so each thread has its own."""

    @cached_property
    def face(self) -> cv2.CascadeClassifier:
        return _load("frontalface_alt2")

    @cached_property
    def eye(self) -> cv2.CascadeClassifier:
        return _load("eye")


def _load(name: str) -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.__file__).with_name("data") / f"haarcascade_{name}.xml"))


@dataclass(frozen=True, slots=True)
class _Square:
    """Where the face cascade fires. Points are x + iy."""

    centre: complex
    side: complex
    """The top edge, left to right: its length is the size and its angle the tilt."""
    votes: float = 0

    @classmethod
    def around(cls, landmarks: Floats) -> "_Square":
        side, _, centre = (1, 1j) @ similarity(SQUARE_LANDMARKS, landmarks)
        return cls(centre, side)

    def detection(self) -> Detection:
        width, height = float(abs(self.side) * FACE_IN_SQUARE), float(abs(self.side) * 1.08)
        box = (float(self.centre.real - width / 2), float(self.centre.imag - height / 2), width, height)
        landmarks = transformed(SQUARE_LANDMARKS, _matrix(self.side, self.centre))
        return Detection(box, landmarks, self.votes / (self.votes + EVEN_VOTES))

    def drawn_to(self, eyes: Sequence[Floats]) -> "_Square":
        (left, right), (usual_left, usual_right) = (np.dot(each, (1, 1j)) for each in (eyes, SQUARE_LANDMARKS[:2]))
        side = self.side * ((right - left) / (usual_right - usual_left) / self.side) ** EYES
        usual = (usual_left + usual_right) / 2
        middle = (1 - EYES) * (self.centre + self.side * usual) + EYES * (left + right) / 2
        return replace(self, side=complex(side), centre=complex(middle - side * usual))

    def tilted_to(self, eyes: Sequence[Floats]) -> "_Square":
        return replace(self, side=self.side * np.exp(0.5j * np.angle(complex(*(eyes[1] - eyes[0])) / self.side)))

    def cut(self, pixels: Pixels, size: int, side: int) -> Pixels:
        """Grey, upright and `size` wide, in the middle of a picture that is `side` wide."""
        zoom = size / self.side
        matrix = _matrix(zoom, (side - 1) / 2 * (1 + 1j) - zoom * self.centre)
        return cv2.cvtColor(warped(pixels, matrix, side), cv2.COLOR_BGR2GRAY)


def _matrix(zoom: complex, shift: complex) -> Floats:
    return np.array([[zoom.real, -zoom.imag, shift.real], [zoom.imag, zoom.real, shift.imag]])


def _consensus(squares: Sequence[_Square]) -> _Square:
    weights = [square.votes**2 + 1e-9 for square in squares]
    centre, side, size = np.average([(one.centre, one.side, abs(one.side)) for one in squares], 0, weights)
    return _Square(complex(centre), complex(side * size / abs(side)), max(square.votes for square in squares))


class ViolaJones(Detector):
    sure = 0.7

    def __init__(self, *, is_steady: bool = True) -> None:
        """Without `is_steady` it cuts the crops of the first stored format, which only match others cut that way."""
        self._cascades, self._is_steady = _Cascades(), is_steady

    def find(self, pixels: Pixels, smallest: float) -> list[Detection]:
        proposals = self.proposals(pixels, smallest)[:MAX_PROPOSALS]
        polled = (self._poll(pixels, _Square.around(face.landmarks)) for face in proposals)
        return distinct(square.detection() for square in polled if square.votes >= EVEN_VOTES)

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        """Polls at three tilts, and in the mirror too, which cancels the cascade's own lopsidedness."""
        start = _Square.around(face.landmarks)
        # A poll leans towards where it began, so a tight photo and a camera would cut one face at two sizes.
        for _ in range(MOST_POLLS if self._is_steady else 0):
            before, start = start, _consensus([self._poll(pixels, start, mirror=mirror) for mirror in (False, True)])
            if abs(start.side / before.side - 1) < SETTLED:
                break
        tilted = [replace(start, side=start.side * tilt) for tilt in TILTS]
        square = _consensus([self._poll(pixels, one, mirror=mirror) for one in tilted for mirror in (False, True)])
        if len(eyes := self.eyes(pixels, square.detection())) == 2:
            square = square.drawn_to(eyes) if self._is_steady else square.tilted_to(eyes)
        return replace(square.detection(), box=face.box)

    def proposals(self, pixels: Pixels, smallest: float, neighbours: int = 0) -> list[Detection]:
        """One plain pass of the cascade, the most votes first. A face needs more than `neighbours` votes."""
        scale = WINDOW * FACE_IN_SQUARE / max(smallest, SMALLEST_FACE)
        grey = cv2.cvtColor(resized(pixels, scale), cv2.COLOR_BGR2GRAY)
        hits = np.reshape(self._cascades.face.detectMultiScale(grey, 1.2, 0), (-1, 4)).tolist()
        boxes, votes = cv2.groupRectangles(hits * 2, 2 * neighbours + 1)  # doubled, since it drops lone hits
        return distinct(
            _Square(complex(x + w / 2, y + w / 2) / scale, w / scale, count / 2).detection()
            for (x, y, w, _), count in zip(np.reshape(boxes, (-1, 4)).tolist(), np.ravel(votes).tolist(), strict=True)
        )

    def eyes(self, pixels: Pixels, face: Detection) -> list[Floats]:
        """The centres of the eyes that were found: none, one or both, left of the picture first."""
        square = _Square.around(face.landmarks)
        grey = square.cut(pixels, EYE_SQUARE, EYE_SQUARE)
        eyes = []
        for x, y in ((SQUARE_LANDMARKS[:2] + 0.5) * EYE_SQUARE - EYE_REACH).astype(int):
            patch = grey[y : y + 2 * EYE_REACH, x : x + 2 * EYE_REACH]
            hits = np.asarray(self._cascades.eye.detectMultiScale(patch, 1.1, 0, minSize=(22, 22), maxSize=(44, 44)))
            if len(hits) > 3:
                centre = np.median(hits[:, :2] + hits[:, 2:] / 2, 0) + np.array([x, y])
                eyes.append(transformed(centre / EYE_SQUARE - 0.5, _matrix(square.side, square.centre)))
        return eyes

    def _poll(self, pixels: Pixels, square: _Square, *, mirror: bool = False) -> _Square:
        grey = square.cut(pixels, POLL_SQUARE, POLL_SIDE)
        found = self._cascades.face.detectMultiScale(
            cv2.flip(grey, 1) if mirror else grey, 1.08, 0, minSize=(40, 40), maxSize=(64, 64)
        )
        if not len(found):
            return replace(square, votes=0)
        left, top, size, _ = np.mean(found, 0)
        x, y = left + (size - POLL_SIDE) / 2, top + (size - POLL_SIDE) / 2
        unit = square.side / POLL_SQUARE
        return _Square(square.centre + complex(-x if mirror else x, y) * unit, size * unit, len(found))
