"""Comparing a candidate with the current model, on faces that neither has in its templates."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.learning.calibration import quantiles
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.evidence import Sample, UnlabelledVisit, side_by_side
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.guards import Guards
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints

FOLDS = 4
REGULAR = 5  # visits
LOOSE = 0.75  # standard deviations by which strangers may outscore a model's calibration
FEWEST_STRANGERS, FEWEST_PAIRS = 30, 100


@dataclass(frozen=True)
class Trial:
    """How one model did."""

    named: Flags
    """For each face, whether it got a name that is not known to be wrong."""
    wrong: Flags
    """For each of the operator's corrections and each pair that shared a frame, whether the model erred."""


@dataclass(frozen=True)
class Evidence:
    faces: int
    names_gained: int
    names_lost: int
    checks: int
    errors_fixed: int
    errors_made: int
    current_is_loose: bool
    samples_changed: bool

    @classmethod
    def of(cls, before: Trial, after: Trial, current_is_loose: bool, samples_changed: bool) -> "Evidence":
        return cls(
            len(before.named),
            int((after.named & ~before.named).sum()),
            int((before.named & ~after.named).sum()),
            len(before.wrong),
            int((before.wrong & ~after.wrong).sum()),
            int((after.wrong & ~before.wrong).sum()),
            current_is_loose,
            samples_changed,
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
        if not self.samples_changed and not _clearly_more(self.names_gained, self.names_lost, 3):
            return False, f"there was nothing new to learn: {names}"
        return True, names


def try_out(
    space: Eigenspace,
    people: Sequence[str],
    samples: Sequence[Sample],
    sightings: Sequence[UnlabelledVisit],
    rate: float,
) -> Trial:
    """Judges each face with templates that were built without it, a quarter of the faces at a time."""
    labelled, faces = (
        SampleColumns.of(space, samples, people),
        space.faces([sighting.embeddings for sighting in sightings]),
    )
    folds, sample_folds = _folds(sightings), _folds(samples)
    sample_folds[labelled.origins == "enrolled"] = -1
    unenrolled = ~np.isin(labelled.people, labelled.people[labelled.origins == "enrolled"])
    sample_folds[unenrolled & (labelled.origins == "confirmed")] = -1
    said = np.full(len(sightings), UNLABELLED)
    for fold in np.unique(folds):
        said[folds == fold] = (
            Gallery.build(space, labelled[sample_folds != fold], rate).judge(faces[folds == fold]).people
        )

    row_of = {sighting.id: row for row, sighting in enumerate(sightings)}
    told = np.flatnonzero(np.isin(labelled.origins, ["confirmed", "rejected"]))
    rows = np.array([row_of[samples[index].id] for index in told.tolist()], int)
    agrees = said[rows] == labelled.people[told]
    overruled = (said[rows] != UNLABELLED) & (agrees == (labelled.origins[told] == "rejected"))
    left, right = side_by_side(sightings).T
    twice = (said[left] == said[right]) & (said[left] != UNLABELLED)
    named = said != UNLABELLED
    named[rows[overruled]] = named[right[twice]] = False
    return Trial(named, np.concatenate([overruled, twice]))


def without_strangers(trial: Trial, rows: Ints, guards: Guards) -> Trial:
    """Strikes the names among `rows` that look like a regular learned by mistake. Losing those is no fault."""
    named = trial.named.copy()
    named[rows[guards.among_others(rows, REGULAR)]] = False
    return Trial(named, trial.wrong)


def is_loose(space: Eigenspace, gallery: Gallery, cohort: Cohort) -> bool:
    """Whether this site's strangers score well above what the model expects. Then fewer names is no fault."""
    weights = cohort.weights()
    people, strangers = len(np.unique(gallery.owners)), weights[cohort.labels == UNLABELLED].sum()
    if strangers < FEWEST_STRANGERS or strangers * people < FEWEST_PAIRS:
        return False
    templates = gallery.templates[:: 1 + len(gallery.templates) // 200]
    scores = space.project(cohort.seen).probes() @ templates.T  # among so many, few pairs are one person
    return quantiles(scores, np.broadcast_to(weights[:, None], scores.shape), [1.5])[0] > 1.5 + LOOSE


def _folds(items: Sequence[Sample] | Sequence[UnlabelledVisit]) -> Ints:
    return np.array([zlib.crc32(item.id.encode(errors="surrogatepass")) % FOLDS for item in items], int)


def _clearly_more(more: int, fewer: int, deviations: float) -> bool:
    """A sign test."""
    return bool(more - fewer > deviations * np.sqrt(more + fewer))
