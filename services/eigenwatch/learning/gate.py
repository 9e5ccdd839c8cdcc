"""Comparing a candidate with the current model, on faces that neither has in its templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.calibration import upper_curve
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.evidence import Sample, UnlabelledVisit, side_by_side
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.self_training import UNLABELLED, Flags

FOLDS = 4
SURER = 0.5  # standard deviations; a person's first dozen learned samples add about 1.4
LOOSE = 0.75  # standard deviations by which strangers outscore a model that names twenty times too many of them
FEWEST_STRANGERS = 30  # from whom that can be told


@dataclass(frozen=True)
class Trial:
    """How one model did."""

    named: Flags
    """For each face, whether it got a name that is not known to be wrong."""
    margins: Floats
    """For each face, its score less the threshold."""
    wrong: Flags
    """For each of the operator's corrections and each pair that shared a frame, whether the model erred."""


@dataclass(frozen=True)
class Evidence:
    faces: int
    names_gained: int
    names_lost: int
    surer: int
    less_sure: int
    """Of the names that both models give."""
    checks: int
    errors_fixed: int
    errors_made: int
    current_is_loose: bool
    unlearned: int
    """The current model's learned samples that are now taken for somebody else's."""
    first_learned: int
    """People with no learned sample until now. A few visits cannot show that gain, and it comes once a person."""

    @classmethod
    def of(cls, before: Trial, after: Trial, lookalike: Flags, **findings: Any) -> "Evidence":
        """A name for a look-alike is no gain, and taking it away is no loss."""
        was_named, is_named = before.named & ~lookalike, after.named & ~lookalike
        rise = (after.margins - before.margins)[was_named & is_named]
        return cls(
            faces=len(was_named),
            names_gained=int((is_named & ~was_named).sum()),
            names_lost=int((was_named & ~is_named).sum()),
            surer=int((rise > SURER).sum()),
            less_sure=int((rise < -SURER).sum()),
            checks=len(before.wrong),
            errors_fixed=int((before.wrong & ~after.wrong).sum()),
            errors_made=int((after.wrong & ~before.wrong).sum()),
            **findings,
        )

    def verdict(self) -> tuple[bool, str]:
        names = f"of {self.faces} held-out faces it names {self.names_gained} more and loses {self.names_lost}"
        if _clearly_more(self.errors_made, self.errors_fixed, 1):
            return False, f"it gives {self.errors_made} names that are known to be wrong, and fixes {self.errors_fixed}"
        if self.current_is_loose:
            return True, f"the current model is too ready to name this site's strangers; {names}"
        if (
            _clearly_more(self.errors_fixed, self.errors_made, 1)
            and self.names_lost <= self.names_gained + 2 * self.errors_fixed
        ):
            return True, f"it fixes {self.errors_fixed} names that are known to be wrong; {names}"
        if self.names_lost > self.names_gained:
            return False, f"it is worse: {names}"
        if self.unlearned:
            return True, f"it drops {self.unlearned} learned samples that are too unlike the person; {names}"
        if _clearly_more(self.names_gained + self.surer, self.names_lost + self.less_sure, 2):
            return True, f"{names}, and it is surer of {self.surer}"
        if self.first_learned and self.less_sure <= self.surer:
            return True, f"it has the first learned samples of {self.first_learned} of the people; {names}"
        return False, f"there was nothing new to learn: {names}"


def try_out(
    space: Eigenspace, people: Sequence[str], samples: Sequence[Sample], visits: Sequence[UnlabelledVisit], rate: float
) -> Trial:
    """Judges each face with templates that were built without it, a quarter of the faces at a time."""
    labelled, faces = SampleColumns.of(space, samples, people), space.faces([visit.embeddings for visit in visits])
    row_of = {visit.id: row for row, visit in enumerate(visits)}
    rows = np.array([row_of.get(sample.id, -1) for sample in samples], int)
    enrolled = labelled.origins == "enrolled"
    essential = enrolled | ((labelled.origins == "confirmed") & ~np.isin(labelled.people, labelled.people[enrolled]))
    names, margins = np.full(len(visits), UNLABELLED), np.zeros(len(visits))
    for fold in range(FOLDS):
        held = slice(fold, None, FOLDS)
        verdicts = Gallery.build(space, labelled[essential | (rows % FOLDS != fold)], rate).judge(faces[held])
        names[held], margins[held] = verdicts.people, verdicts.score - verdicts.threshold

    ruled = np.isin(labelled.origins, ["confirmed", "rejected"])
    rows, corrections = rows[ruled], labelled[ruled]
    agrees = names[rows] == corrections.people
    overruled = (names[rows] != UNLABELLED) & (agrees == (corrections.origins == "rejected"))
    left, right = side_by_side(visits).T
    twice = (names[left] == names[right]) & (names[left] != UNLABELLED)
    named = names != UNLABELLED
    named[rows[overruled]] = named[right[twice]] = False
    return Trial(named, margins, np.concatenate([overruled, twice]))


def is_loose(gallery: Gallery, cohort: Cohort) -> bool:
    """Whether this site's strangers score well above what the model expects. Then fewer names is no fault."""
    weights = cohort.weights()
    if weights[cohort.labels == UNLABELLED].sum() < FEWEST_STRANGERS:
        return False
    templates = gallery.templates[:: 1 + len(gallery.templates) // 200]  # enough, and bounds the time
    scores = gallery.space.scores(gallery.space.project(cohort.faces), templates)  # few of the pairs are one person
    mean, spread = upper_curve(scores, np.broadcast_to(weights[:, None], scores.shape))
    if gallery.space.prior.is_neural:
        return mean + spread - 1 > LOOSE
    # Gradient features spread wider than their curve, and a common type of face lifts the mean but names no stranger.
    return mean > 2 * LOOSE


def _clearly_more(more: int, fewer: int, deviations: float) -> bool:
    """A sign test."""
    return bool(more - fewer > deviations * np.sqrt(more + fewer))
