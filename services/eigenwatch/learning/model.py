"""What a site has learned, and how it names a face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Embedding
from eigenwatch.learning.calibration import heeding_lookalikes
from eigenwatch.learning.cohort import Cohort, even_sample
from eigenwatch.learning.conditions import EmbeddingColumns
from eigenwatch.learning.eigenspace import CHUNK, Eigenspace
from eigenwatch.learning.eigenspace import Arrays as Arrays
from eigenwatch.learning.evidence import Sample, usable, vouched
from eigenwatch.learning.fitting import fit_eigenspace
from eigenwatch.learning.gallery import Gallery, SampleColumns, Verdicts
from eigenwatch.learning.priors import prior_of
from eigenwatch.learning.self_training import Flags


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
        """Templates and thresholds, and until the first retrain an eigenspace fitted to the enrolled photos."""
        self._people: list[str] = gallery["names"].tolist()
        self._gallery = Gallery.from_arrays(gallery) if self._people else None
        self._space = Eigenspace.from_arrays(eigenspace or gallery) if eigenspace or self._people else None

    def space(self, dimensions: int) -> Eigenspace:
        """The eigenspace in use. A model of nobody does not know how long the encoder's vectors are."""
        return self._space or Eigenspace.plain(prior_of(self.encoder, dimensions), dimensions)

    def judge(self, embeddings: Sequence[Embedding]) -> Match:
        """One verdict from all the embeddings of one face, the best first."""
        return self.judge_all([embeddings])[0]

    def judge_all(self, faces: Sequence[Sequence[Embedding]]) -> list[Match]:
        if not self._gallery or not self._space:
            return [Match(None, 0, 0, False, "nobody is enrolled")] * len(faces)
        matches = []
        for start in range(0, len(faces), CHUNK):
            matches += self._matches(self._gallery.judge(self._space.faces(faces[start : start + CHUNK])))
        return matches

    def same_person(self, embedding: Embedding, others: Sequence[Embedding]) -> Flags:
        """For each of `others`, whether it is very likely the person in `embedding`."""
        space = self.space(len(embedding.vector))
        template = space.templates(space.faces([(embedding,)]))[0]
        same: Flags = space.faces([(other,) for other in others]).probes() @ template > space.same_person
        return same

    def same_in_pairs(self, embeddings: Sequence[Embedding], others: Sequence[Embedding]) -> Flags:
        """As `same_person`, for each look and its one counterpart."""
        space = self.space(len(embeddings[0].vector))
        first, second = (space.faces([(embedding,) for embedding in each]) for each in (embeddings, others))
        same: Flags = np.einsum("ij,ij->i", second.probes(), space.templates(first)) > space.same_person
        return same

    def _matches(self, verdicts: Verdicts) -> list[Match]:
        columns = verdicts.nearest, verdicts.score, verdicts.threshold, verdicts.named, verdicts.vetoed
        return [
            Match(self._people[nearest], score, least, named, _reason(score, least, named, vetoed))
            for nearest, score, least, named, vetoed in zip(*(column.tolist() for column in columns), strict=True)
        ]


def build_model(encoder: str, samples: Sequence[Sample], false_name_rate: float, eigenspace: Arrays) -> Model:
    """Templates and thresholds for these samples in an eigenspace that stays as it is."""
    people, samples = usable(samples)
    names = {"names": np.array(people, str)}
    if not people:
        return Model(encoder, eigenspace, names)
    space = Eigenspace.from_arrays(eigenspace) if eigenspace else _first_eigenspace(encoder, samples, people)
    gallery = Gallery.build(space, SampleColumns.of(space, samples, people), false_name_rate)
    return Model(encoder, eigenspace, {**names, **gallery.arrays(), **({} if eigenspace else space.arrays())})


def _first_eigenspace(encoder: str, samples: Sequence[Sample], people: Sequence[str]) -> Eigenspace:
    prior, given = prior_of(encoder, len(samples[0].embedding.vector)), vouched(samples)
    given = [given[row] for row in even_sample([sample.embedding for sample in given])]
    labels = np.searchsorted(people, [sample.person for sample in given])
    cohort = Cohort.of(EmbeddingColumns.of([sample.embedding for sample in given]), labels, prior)
    if not prior.centred:  # a mean taken from photos would be wrong for the cameras
        return heeding_lookalikes(Eigenspace.plain(prior, cohort.seen.vectors.shape[1]), cohort)
    return fit_eigenspace(cohort, prior)


def _reason(score: float, least: float, named: bool, vetoed: bool) -> str:
    if named:
        return f"scored {score:.1f}, and a name needs {least:.1f}"
    if score < least:
        return f"the nearest person scored {score:.1f}, and a name needs {least:.1f}"
    if vetoed:
        return "looks more like a face that was marked as not this person"
    return "looks about as much like two different people"
