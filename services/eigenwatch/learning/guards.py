"""What the product adds to the paper's loop, so that strangers and mistakes are not learned."""

from collections.abc import Callable, Sequence

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.cohort import spread_out
from eigenwatch.learning.conditions import blur_of
from eigenwatch.learning.eigenspace import Projections
from eigenwatch.learning.evidence import Rulings, UnlabelledVisit, side_by_side
from eigenwatch.learning.gallery import LIFT, MARGIN, Gallery
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints, most_confident

CREDIBLE = 0.5
"""By how much the mean of a face's visits must clear the threshold.

With none, a look-alike whom the photos name one time in five is learned. Blurred faces are excused, since a mean of a
few is still noisy: at night it would cost 1 to 5 names in 100.

"""
REGULAR = 3  # visits, from which their mean says more than one of them
SHIFTS = 3  # rounds of gathering a face's visits; one round names 1 fewer in 100 at night
REPEAT = 0.95  # the likeness of a near copy; two photos of one person have 0.6 to 0.8
SHORTLIST = 500  # faces compared for each person, which bounds the time


def quotas(people: Ints, faces: Projections) -> Ints:
    """A person's clear and poor faces compete apart, or the clear ones would leave no room for the night."""
    quota: Ints = 2 * people + faces.is_poor
    return quota


class Guards:
    """Judges visits by a gallery of the operator's own samples. Each guard says which of `rows` pass."""

    def __init__(
        self, gallery: Gallery, people: Sequence[str], rulings: Rulings, visits: Sequence[UnlabelledVisit]
    ) -> None:
        self._space, self._gallery, self._people, self._rulings = gallery.space, gallery, people, rulings
        self._visits = visits
        self.faces = gallery.space.faces([visit.embeddings for visit in visits])
        self.verdicts = gallery.judge(self.faces)
        scores, counts = self._with_their_other_visits()
        blur = blur_of([visit.embeddings[0] for visit in visits]) * (counts > 1)  # a lone visit gets no allowance
        # A small gallery's low threshold is no reason to learn more readily. Only gradient features in soft
        # light go by it, since they would hardly ever reach more.
        strict = self.faces.is_poor | gallery.space.prior.is_neural
        least = np.maximum(gallery.threshold, gallery.space.same_person * strict)
        self.credible: Flags = scores >= least + CREDIBLE * (1 - blur)
        """Whether the face, over all its visits, is like the nearest person's photos."""
        self.lookalike: Flags = ~self.credible & (counts >= REGULAR)
        """Whether it has come often enough to show that it only resembles them."""

    def screen(self) -> tuple[Ints, dict[str, int]]:
        """The rows that pass every guard, and how many each guard turned away."""
        guards: dict[str, Callable[[Ints], Flags]] = {
            "unlike the enrolled photos": lambda rows: self.credible[rows],
            "motionless": self._moving,
            "ruled on by the operator": self._open,
            "too like a second person": self._unrivalled,
            "beside another face like the person": self._alone,
            "repeats": self._varied,
        }
        rows, turned_away = np.arange(len(self._visits)), {}
        for name, guard in guards.items():
            passed = guard(rows)
            turned_away[name], rows = int((~passed).sum()), rows[passed]
        return rows, turned_away

    def _with_their_other_visits(self) -> tuple[Floats, Ints]:
        """For each visit, what the mean of that face's visits scores against the nearest person, and their number.

        A look-alike scores high now and then, but their mean does not. The visits are gathered by mean shift.
        """
        space, least = self._space, self._gallery.threshold - LIFT  # under it, no learning could give a name
        scores, counts = self.verdicts.score.copy(), np.ones(len(self.faces), int)
        nearest = np.where(scores >= least, self.verdicts.nearest, UNLABELLED)
        for person in np.setdiff1d(nearest, UNLABELLED):
            photos, rows = self._gallery.photos_of(person), np.flatnonzero(nearest == person)
            near = np.flatnonzero(space.scores(self.faces, photos).max(1) >= least)
            others, means = self.faces[near[spread_out(len(near), SHORTLIST)]], self.faces[rows]
            for _ in range(SHIFTS):
                members = space.scores(means, others) > space.same_person
                rows, members = rows[members.any(1)], members[members.any(1)]
                means = others.means(members)
            scores[rows], counts[rows] = space.scores(means, photos).max(1), members.sum(1)
        return scores, counts

    def _moving(self, rows: Ints) -> Flags:
        return np.array([visit.moving for visit in self._visits], bool)[rows]

    def _open(self, rows: Ints) -> Flags:
        claims = zip(rows.tolist(), self.verdicts.nearest[rows].tolist(), strict=True)
        allowed = [self._rulings.allow(self._visits[row].id, self._people[person]) for row, person in claims]
        passed: Flags = np.array(allowed, bool) & ~self.verdicts.vetoed[rows]
        return passed

    def _unrivalled(self, rows: Ints) -> Flags:
        passed: Flags = self.verdicts.score[rows] - self.verdicts.runner_up[rows] >= MARGIN
        return passed

    def _alone(self, rows: Ints) -> Flags:
        """Of two faces in one frame that both look like a person, one is not them, and neither is learned."""
        pairs = side_by_side(self._visits)
        left, right = self.verdicts.nearest[pairs].T
        return ~np.isin(rows, pairs[self.credible[pairs].all(1) & (left == right)])

    def _varied(self, rows: Ints) -> Flags:
        """Each person's best faces, without the near copies that would fill their cap with one picture."""
        quota = quotas(self.verdicts.nearest[rows], self.faces[rows])
        best = most_confident(quota, self.verdicts.score[rows], SHORTLIST)
        passed = np.zeros(len(rows), bool)
        for group in np.split(best, np.flatnonzero(np.diff(quota[best])) + 1):
            vectors = self.faces.vectors[rows[group]]
            passed[group] = ~np.tril(self._space.likeness(vectors @ vectors.T) > REPEAT, -1).any(1)
        return passed
