"""The paper's method. It never asks who a face is."""

from collections.abc import Sequence
from pathlib import Path

from eigenwatch.common.types import Pixels
from eigenwatch.research.archive.manifest import Outcome
from eigenwatch.research.archive.paper import Verifier, cut_largest, verifier_from_photos
from eigenwatch.research.corpus.method import CandidateFace, Decision, Examined, Method
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.photos import Photo

EYE_FLAWS = ("no eye was found", "only one eye was found", "")


class PaperMethod(Method):
    fingerprint = "paper:1"
    description = "Viola-Jones, an MLP on grey histograms and rotation by the eyes, after Lenc and Král"
    outcomes = (Outcome.ROTATED, Outcome.FEWER_THAN_TWO_EYES, Outcome.NON_FACE)

    def __init__(self, verifier: Verifier | None = None) -> None:
        """Without a verifier, one is trained on examples drawn from the photos."""
        self._detector = ViolaJones()
        self._verifier = verifier

    def examine(self, photo: Photo, alone: bool) -> list[tuple[CandidateFace, Pixels]]:
        if (cut := cut_largest(self._detector, photo.pixels)) is None:
            return []
        left, top, width, height = (length * photo.scale for length in cut.box)
        return [(CandidateFace((left, top, width, height), cut.histogram.tobytes(), EYE_FLAWS[cut.eyes]), cut.crop)]

    def prepare(self, files: Sequence[Path], faces: Sequence[CandidateFace]) -> list[str]:
        self._verifier = self._verifier or verifier_from_photos(self._detector, files)
        if self._verifier:
            return []
        return ["False faces were not removed: the photos hold too few examples. Give --faces and --non-faces."]

    def judge(self, photos: Sequence[Examined]) -> list[Decision]:
        return [self._verdict(photo.faces[0]) for photo in photos]

    def _verdict(self, face: CandidateFace) -> Decision:
        if self._verifier and not self._verifier.accepts(face.vector):
            return Decision(Outcome.NON_FACE, "its grey levels are not those of a face")
        if face.flaw:
            return Decision(Outcome.FEWER_THAN_TWO_EYES, face.flaw)
        return Decision(Outcome.ROTATED, "both eyes were found")
