"""What a site has learned, and how it names a face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from eigenwatch.learning.evidence import Sample
from eigenwatch.looks import Floats, Look

Arrays = Mapping[str, Any]
"""Named numpy arrays of numbers or text, never of objects."""


@dataclass(frozen=True, slots=True)
class Match:
    nearest: str | None
    """The most similar person, whether or not they are similar enough."""
    score: float
    """Standard deviations above what two different people score."""
    threshold: float
    named: bool
    reason: str
    """Why, for the operator. It holds no name or id."""

    @property
    def person(self) -> str | None:
        return self.nearest if self.named else None


class Model:
    """Immutable, and safe to share between threads."""

    def __init__(self, encoder: str, eigenspace: Arrays, gallery: Arrays) -> None:
        self.encoder = encoder
        self.eigenspace = eigenspace
        """What retraining learned about the site. Empty until then."""
        self.gallery = gallery
        """Templates and thresholds."""

    def project(self, look: Look) -> Floats:
        return look.vector

    def judge(self, looks: Sequence[Look]) -> Match:
        """One verdict from all the looks at one face, the best first."""
        if not len(self.gallery["people"]):
            return Match(None, 0, 0, False, "nobody is enrolled")
        probe = np.mean([look.vector for look in looks], 0)
        scores = self.gallery["templates"] @ (probe / np.linalg.norm(probe)) * np.sqrt(len(probe)) / 1.1
        best, threshold = int(scores.argmax()), float(self.gallery["threshold"])
        score = float(scores[best])
        return Match(str(self.gallery["people"][best]), score, threshold, score > threshold, f"scored {score:.1f}")

    def judge_all(self, faces: Sequence[Sequence[Look]]) -> list[Match]:
        return [self.judge(looks) for looks in faces]

    def same_person(self, look: Look, others: Sequence[Look]) -> Floats:
        """For each of `others`, whether it is very likely the person in `look`."""
        return np.array([look.vector @ other.vector * np.sqrt(len(look.vector)) > 5.5 for other in others], bool)


def build_model(encoder: str, samples: Sequence[Sample], false_name_rate: float, eigenspace: Arrays) -> Model:
    """Templates and thresholds for these samples in an eigenspace that stays as it is."""
    sums: dict[str, Floats] = {}
    for sample in samples:
        if sample.origin != "rejected":
            sums[sample.person] = sums.get(sample.person, 0) + sample.look.vector
    templates = np.array([total / np.linalg.norm(total) for total in sums.values()])
    threshold = max(4, 1.06 * NormalDist().inv_cdf(1 - false_name_rate / max(1, len(sums))))
    gallery = {"people": np.array(list(sums), str), "templates": templates, "threshold": np.array(threshold)}
    return Model(encoder, eigenspace, gallery)
