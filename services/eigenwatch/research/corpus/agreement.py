"""Finding the one person who recurs in a set of photos, and how well each face agrees with them."""

from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Floats

COPY = 0.92  # likeness above which two faces are one photograph, or as good as, and so one witness
DOMINANT = 2  # times the prominence of another face
MAX_WITNESSES = 300  # faces that the others are compared with, so that time grows linearly
PRIOR_PAIRS = 30


@dataclass(frozen=True)
class Strangers:
    """The cosine of two different people."""

    mean: float
    spread: float

    def updated(self, vectors: Floats) -> "Strangers":
        """In the light of one face each of some people, a few of whom may be the same."""
        pairs = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        pairs = pairs[pairs < self.mean + 4 * self.spread]
        weight = len(pairs) + PRIOR_PAIRS
        mean = (pairs.sum() + PRIOR_PAIRS * self.mean) / weight
        variance = (np.square(pairs - mean).sum() + PRIOR_PAIRS * self.spread**2) / weight
        return Strangers(float(mean), float(np.sqrt(variance)))

    def likeness(self, vectors: Floats, others: Floats) -> Floats:
        """0 for typical strangers and 1 for identical faces, whatever the encoder."""
        likeness: Floats = (vectors @ others.T - self.mean) / (1 - self.mean)
        return likeness

    @property
    def deviation(self) -> float:
        """Of likeness."""
        return self.spread / (1 - self.mean)


@dataclass(frozen=True)
class LabelledFaces:
    """Every face in the photos that carry one label, a row each."""

    vectors: Floats
    photos: Floats
    prominence: Floats
    usable: Floats
    """Whether it is good enough to vouch for others."""


@dataclass(frozen=True)
class Agreement:
    scores: Floats
    """Of each face against the subject's mean in other photos, in standard deviations of strangers."""
    contested: bool
    """Somebody else recurs as often."""


def agree(faces: LabelledFaces, strangers: Strangers, bar: float) -> Agreement | None:
    """None if no two photos agree. Copies of a photograph count once, and do not vouch for each other."""
    usable = np.flatnonzero(faces.usable)
    if len(usable) > MAX_WITNESSES:
        usable = np.random.default_rng(0).choice(usable, MAX_WITNESSES, replace=False)
    witnesses = usable[unrepeated(faces.vectors[usable], strangers)]
    subject = _largest_group(faces, witnesses, strangers, bar)
    if len(subject) < 2:
        return None
    scores = _scores(faces, subject, strangers)
    rival = _largest_group(faces, witnesses[scores[witnesses] < bar], strangers, bar)
    if len(rival) < len(subject) or _dominates(faces, subject, rival):
        return Agreement(scores, contested=False)
    if _dominates(faces, rival, subject):
        return Agreement(_scores(faces, rival, strangers), contested=False)
    return Agreement(scores, contested=True)


def unrepeated(vectors: Floats, strangers: Strangers) -> list[int]:
    """Of the first `MAX_WITNESSES` rows, those that are not copies of an earlier one."""
    rows: list[int] = []
    for row, vector in enumerate(vectors[:MAX_WITNESSES]):
        if not (strangers.likeness(vectors[rows], vector) > COPY).any():
            rows.append(row)
    return rows


def _largest_group(faces: LabelledFaces, among: Floats, strangers: Strangers, bar: float) -> Floats:
    """The rows, one a photo at most, of the person who is in the most photos."""
    if len(among) < 2:
        return among
    among = among[np.argsort(faces.photos[among], kind="stable")]
    photos, vectors = faces.photos[among], faces.vectors[among]
    pairs = strangers.likeness(vectors, vectors) / strangers.deviation
    links = np.where((pairs >= bar) & (photos[:, None] != photos), pairs, 0)
    support = np.maximum.reduceat(links, np.unique(photos, return_index=True)[1], axis=1).sum(1)
    seed = support.argmax()
    scores = np.where(photos == photos[seed], 0, links[seed])
    scores[seed] = np.inf
    group = _best_of_each_photo(faces, among, scores, bar)
    for _ in range(2):
        if len(group) > 1:
            group = _best_of_each_photo(faces, among, _scores(faces, group, strangers, among), bar)
    return group


def _best_of_each_photo(faces: LabelledFaces, among: Floats, scores: Floats, bar: float) -> Floats:
    order = np.argsort(-scores, kind="stable")
    ranked = among[order[scores[order] >= bar]]
    best: Floats = ranked[np.unique(faces.photos[ranked], return_index=True)[1]]
    return best


def _scores(faces: LabelledFaces, group: Floats, strangers: Strangers, rows: Floats | slice = slice(None)) -> Floats:
    members = faces.vectors[group]
    likeness = strangers.likeness(faces.vectors[rows], members)
    own_copy = (likeness > COPY) & (np.arange(len(group)) == likeness.argmax(1)[:, None])
    independent = (faces.photos[rows, None] != faces.photos[group]) & ~own_copy
    count = np.maximum(independent.sum(1), 1)
    within = max(0, (strangers.likeness(members, members).sum() - len(group)) / (len(group) * (len(group) - 1)))
    length = np.sqrt(count * (1 + (count - 1) * within))  # of the sum of that many members
    scores: Floats = (likeness * independent).sum(1) / length / strangers.deviation
    return scores


def _dominates(faces: LabelledFaces, group: Floats, other: Floats) -> bool:
    """Whether `other` is only ever in the background of photos of `group`."""
    together = np.isin(faces.photos[other], faces.photos[group]).all()
    return bool(together and faces.prominence[group].mean() >= DOMINANT * faces.prominence[other].mean())
