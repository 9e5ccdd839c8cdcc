"""The default method: keep the face that agrees with the person's other photos, if it is good and new."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Floats, Pixels
from eigenwatch.research.archive.manifest import Outcome
from eigenwatch.research.archive.prominence import prominence
from eigenwatch.research.corpus.agreement import DOMINANT, Agreement, LabelledFaces, Strangers, agree, unrepeated
from eigenwatch.research.corpus.copies import find_copies
from eigenwatch.research.corpus.method import CandidateFace, Decision, Examined, Method
from eigenwatch.vision.align import CROP_SIDE
from eigenwatch.vision.faces import Face, find_faces
from eigenwatch.vision.photos import Photo
from eigenwatch.vision.quality import flaw, quality
from eigenwatch.vision.stack import Stack

# Bars and margins are in standard deviations of what strangers score.
BAR = 3.5  # SFace keeps as many of LFW's right photos as at 3, and starts to lose them at 3.75
BUILT_IN_BAR = 1.0  # at 3, `gradient` would drop most good photos taken in the wild
SHARE_OF_TYPICAL = 0.45  # the bar rises to this share of the person's typical score, which turns away look-alikes
CLEAR = 2.0  # above the bar, where no other face in the photo needs encoding
TIE = 1.0
BLURRED = 0.27  # sharpness
GRADIENT_STRANGERS = Strangers(0.85, 0.033)
WEAK_STACK = (
    "The built-in stack cannot reliably tell who is in a photo, so it keeps some mislabelled photos and drops some "
    "good ones. Check the report, or run `eigenwatch weights install` and build the corpus again."
)


class ConfidenceMethod(Method):
    outcomes = (Outcome.KEPT, Outcome.MISLABELLED, Outcome.AMBIGUOUS, Outcome.POOR, Outcome.DUPLICATE)

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._bar = BUILT_IN_BAR if stack.is_built_in else BAR
        dimensions = len(stack.encoder.encode(np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8)))
        self._prior = GRADIENT_STRANGERS if stack.is_built_in else Strangers(0, 1.1 / dimensions**0.5)
        self._strangers = self._prior
        self.fingerprint = f"confidence:1:{stack.encoder.fingerprint}"
        kind = "built-in" if stack.is_built_in else "neural"
        self.description = f"agreement between each person's photos, on the {kind} stack"

    def examine(self, photo: Photo, alone: bool) -> list[tuple[CandidateFace, Pixels]]:
        """Encoding is most of the cost, so it waits until a face has others to be compared with."""
        faces = find_faces(self._stack.detector, photo.pixels, photo.scale)
        found = sorted(((self._candidate(face, photo), face.crop) for face in faces), key=lambda x: -x[0].prominence)
        for face, crop in found[: 0 if alone else _in_foreground([face for face, _ in found])]:
            face.features = self._stack.encoder.encode(crop).tobytes()
        return found

    def prepare(self, files: Sequence[Path], faces: Sequence[CandidateFace]) -> list[str]:
        if vectors := [face.vector for face in faces if face.features]:
            self._strangers = self._prior.updated(np.array(vectors))
        return [WEAK_STACK] if self._stack.is_built_in else []

    def judge(self, photos: Sequence[Examined]) -> list[Decision]:
        if len(photos) == 1:
            return [_alone(photos[0])]
        self._encode(photos, background=False)  # of a photo that was alone in an earlier run
        verdicts = self._by_agreement(photos)
        doubtful = [photo for photo, verdict in zip(photos, verdicts, strict=True) if self._in_doubt(verdict)]
        # With many in doubt, the faces that agree may be a companion's.
        if self._encode(photos if len(doubtful) > len(photos) / 10 else doubtful, background=True):
            verdicts = self._by_agreement(photos)
        return self._without_copies(photos, verdicts)

    def _candidate(self, face: Face, photo: Photo) -> CandidateFace:
        traits = face.traits
        problem = flaw(traits) or ("blurred" if traits.sharpness < BLURRED else "")
        if not problem and traits.confidence < self._stack.detector.sure - 0.1:
            problem = "hard to make out"
        return CandidateFace(face.box, b"", problem, prominence(face.box, photo), float(quality(traits)))

    def _in_doubt(self, verdict: Decision) -> bool:
        return verdict.outcome is Outcome.AMBIGUOUS or (verdict.score or 0) < self._bar + CLEAR

    def _encode(self, photos: Sequence[Examined], *, background: bool) -> bool:
        """Whether any face was still waiting."""
        waiting = [
            (photo, index)
            for photo in photos
            for index in range(len(photo.faces) if background else _in_foreground(photo.faces))
            if not photo.faces[index].features
        ]
        crops = (photo.crop(index) for photo, index in waiting)
        for (photo, index), vector in zip(waiting, in_parallel(self._stack.encoder.encode, crops), strict=True):
            photo.faces[index].features = vector.tobytes()
        return bool(waiting)

    def _by_agreement(self, photos: Sequence[Examined]) -> list[Decision]:
        encoded = [(number, face) for number, photo in enumerate(photos) for face in photo.faces if face.features]
        columns = zip(*((face.vector, number, face.prominence, not face.flaw) for number, face in encoded), strict=True)
        faces = LabelledFaces(*map(np.array, columns))
        agreement = agree(faces, self._strangers, self._bar)
        if agreement is None or agreement.contested:
            return self._undecided(photos, agreement)
        bar = max(self._bar, SHARE_OF_TYPICAL * float(np.median(agreement.scores[agreement.scores >= self._bar])))
        scores = np.split(agreement.scores, np.flatnonzero(np.diff(faces.photos)) + 1)
        return [_chosen(photo, own, bar) for photo, own in zip(photos, scores, strict=True)]

    def _undecided(self, photos: Sequence[Examined], agreement: Agreement | None) -> list[Decision]:
        leading = np.array([photo.faces[0].vector for photo in photos if not photo.faces[0].flaw])
        if not agreement and len(unrepeated(leading, self._strangers)) < 2:  # one good photograph, and its copies
            return [_alone(photo) for photo in photos]
        reason = "two people recur equally often under this name" if agreement else "no two photos of this person agree"
        doubt = Decision(Outcome.AMBIGUOUS, reason)
        return [_alone(photo) if photo.faces[0].flaw else doubt for photo in photos]

    def _without_copies(self, photos: Sequence[Examined], verdicts: list[Decision]) -> list[Decision]:
        chosen = [photo.faces[verdict.face] for photo, verdict in zip(photos, verdicts, strict=True)]
        kept = [number for number, verdict in enumerate(verdicts) if verdict.outcome is Outcome.KEPT]
        kept.sort(key=lambda number: -chosen[number].quality)
        vectors = np.array([chosen[number].vector for number in kept])
        copies = find_copies(vectors, lambda row: photos[kept[row]].crop(verdicts[kept[row]].face), self._strangers)
        for row, original in copies.items():
            reason = f"the same picture as {photos[kept[original]].name}"
            verdicts[kept[row]] = replace(verdicts[kept[row]], outcome=Outcome.DUPLICATE, reason=reason)
        return verdicts


def _in_foreground(faces: Sequence[CandidateFace]) -> int:
    """How many faces the most prominent one does not dominate, itself included."""
    return sum(face.prominence * DOMINANT > faces[0].prominence for face in faces)


def _alone(photo: Examined) -> Decision:
    if photo.faces[0].flaw:
        return Decision(Outcome.POOR, photo.faces[0].flaw)
    if _in_foreground(photo.faces) > 1:
        return Decision(Outcome.AMBIGUOUS, "several faces, and no other photo to tell which is this person")
    return Decision(Outcome.KEPT, "not checked: there is no other photo to compare it with")


def _chosen(photo: Examined, scores: Floats, bar: float) -> Decision:
    agreeing = np.flatnonzero(scores >= max(bar, scores.max() - TIE))
    index = int(agreeing[0]) if agreeing.size else 0
    face, score = photo.faces[index], float(scores[index])
    if face.flaw:
        return Decision(Outcome.POOR, face.flaw, index, score)
    if not agreeing.size:
        return Decision(Outcome.MISLABELLED, "no face agrees with the person's other photos", index, score)
    return Decision(Outcome.KEPT, "agrees with the person's other photos", index, score)
