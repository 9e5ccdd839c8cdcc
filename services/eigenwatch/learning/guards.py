"""What the product adds to the paper's loop, so that strangers and mistakes are not learned."""

from collections.abc import Sequence

import numpy as np

from eigenwatch.learning.cohort import spread_out
from eigenwatch.learning.conditions import POOR
from eigenwatch.learning.eigenspace import Eigenspace, Projections
from eigenwatch.learning.evidence import Rulings, UnlabelledVisit, side_by_side
from eigenwatch.learning.gallery import LIFT, Gallery
from eigenwatch.learning.self_training import Flags, Ints, most_confident

WRONG_SHARE = 0.01  # of learned samples, that the threshold for learning allows for
SUPPORT = 1.2  # how far under the threshold a sample may score against the operator's own photos
MARGIN = 0.5  # over the next person, on those photos
NEIGHBOURS, AT_ONCE = 2000, 1024  # visits searched for a face's neighbours, and faces searched for at a time
DOUBTERS = 0.2  # the share of a face's neighbours that may be nothing like the person
REPEAT = 0.95  # the likeness at which a face adds nothing to another
SHORTLIST = 200  # faces a shelf


def shelves(people: Ints, faces: Projections) -> Ints:
    """A person's clear and poor faces compete apart, or the clear ones would leave no room for the night."""
    shelf: Ints = 2 * people + (faces.softness >= POOR)
    return shelf


class Guards:
    """Judges sightings by a gallery of the operator's own samples. Each guard says which of `rows` pass."""

    def __init__(
        self,
        space: Eigenspace,
        gallery: Gallery,
        people: Sequence[str],
        rulings: Rulings,
        sightings: Sequence[UnlabelledVisit],
    ) -> None:
        self._space, self._gallery, self._people, self._rulings = space, gallery, people, rulings
        self._sightings = sightings
        self.visits = space.faces([sighting.embeddings for sighting in sightings])
        self.verdicts = gallery.judge(self.visits)
        self.threshold = self._threshold()

    def screen(self) -> tuple[Ints, dict[str, int]]:
        """The rows that pass every guard, and how many each guard turned away."""
        guards = {
            "unlike the enrolled photos": self._supported,
            "motionless": self._moving,
            "ruled on by the operator": self._open,
            "too like a second person": self._unrivalled,
            "beside another face like the person": self._alone,
            "among faces of somebody else": self._vouched_for,
            "repeats": self._varied,
        }
        rows, turned_away = np.arange(len(self._sightings)), {}
        for name, guard in guards.items():
            passed = guard(rows)
            turned_away[name], rows = int((~passed).sum()), rows[passed]
        return rows, turned_away

    def _threshold(self) -> float:
        """The fewer of the faces are enrolled people's, the more of the high scores are luck (Benjamini-Hochberg)."""
        least, scores = float(self._gallery.threshold), self.verdicts.score
        for _ in range(5):
            share = max(1, int((scores >= least).sum())) / len(scores)
            least = max(least, self._space.threshold(WRONG_SHARE * share, len(self._gallery.owners)))
        return least

    def _supported(self, rows: Ints) -> Flags:
        return self.verdicts.support[rows] >= self.threshold - SUPPORT

    def _moving(self, rows: Ints) -> Flags:
        return np.array([sighting.moving for sighting in self._sightings], bool)[rows]

    def _open(self, rows: Ints) -> Flags:
        claims = zip(rows.tolist(), self.verdicts.nearest[rows].tolist(), strict=True)
        allowed = [self._rulings.allow(self._sightings[row].id, self._people[person]) for row, person in claims]
        passed: Flags = np.array(allowed, bool) & ~self.verdicts.vetoed[rows]
        return passed

    def _unrivalled(self, rows: Ints) -> Flags:
        passed: Flags = self.verdicts.score[rows] - self.verdicts.runner_up[rows] >= MARGIN
        return passed

    def _alone(self, rows: Ints) -> Flags:
        """Of two faces in one frame that both look like a person, one is not them, and neither is learned."""
        pairs = side_by_side(self._sightings)
        left, right = self.verdicts.nearest[pairs].T
        return ~np.isin(rows, pairs[self._supported(pairs).all(1) & (left == right)])

    def _vouched_for(self, rows: Ints) -> Flags:
        """A regular who is not enrolled scores high now and then, but the faces most like that one do not."""
        return ~self.among_others(rows, 1)

    def among_others(self, rows: Ints, fewest: int) -> Flags:
        """Whether each face has that many neighbours, and they are on the whole unlike its nearest person."""
        others = self.visits[spread_out(len(self.visits), NEIGHBOURS)]
        templates, probes = self._space.templates(others), others.probes()
        doubted = np.zeros(len(rows), bool)
        for start in range(0, len(rows), AT_ONCE):
            part = rows[start : start + AT_ONCE]
            near = self.visits[part].probes() @ templates.T > self._space.same_person
            short = self._gallery.threshold - self._gallery.support(self.verdicts.nearest[part], probes)
            count, shortfall, doubters = near.sum(1), (short * near).sum(1), (near & (short > LIFT)).sum(1)
            unlike = (shortfall > SUPPORT * count) | (doubters > DOUBTERS * count)
            doubted[start : start + AT_ONCE] = unlike & (count >= fewest)
        return doubted

    def _varied(self, rows: Ints) -> Flags:
        """Each person's best faces, without the near copies that would fill their cap with one picture."""
        shelf = shelves(self.verdicts.nearest[rows], self.visits[rows])
        best = most_confident(shelf, self.verdicts.support[rows], SHORTLIST)
        passed = np.zeros(len(rows), bool)
        for group in np.split(best, np.flatnonzero(np.diff(shelf[best])) + 1):
            vectors = self.visits.vectors[rows[group]]
            passed[group] = ~np.tril(self._space.likeness(vectors @ vectors.T) > REPEAT, -1).any(1)
        return passed
