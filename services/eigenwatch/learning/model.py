"""What a site has learned, and how it names a face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Embedding
from eigenwatch.learning.cohort import Cohort, even_sample
from eigenwatch.learning.conditions import EmbeddingColumns
from eigenwatch.learning.eigenspace import CHUNK, Eigenspace
from eigenwatch.learning.eigenspace import Arrays as Arrays
from eigenwatch.learning.evidence import Sample, usable, vouched
from eigenwatch.learning.fitting import fit_eigenspace, unfitted_eigenspace
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.priors import prior_of
from eigenwatch.learning.self_training import Flags
from eigenwatch.learning.strangers import GenuineScores, are_strangers

USUAL_RATE = 0.003  # of false names; a model of nobody has no threshold of its own
EARLY = 0.4
"""What an early verdict needs above the threshold. It cuts the rate of that second chance for a stranger to a fifth."""


@dataclass(frozen=True, slots=True)
class Match:
    nearest: str | None
    """The most similar person, whether or not they are similar enough."""
    score: float
    """Standard deviations above what two different people score."""
    threshold: float
    named: bool
    stranger: bool
    """Not named, though seen well enough that an enrolled person would have been."""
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
        self._space = _stored_space(encoder, eigenspace or gallery) if eigenspace or self._people else None
        self._gallery = Gallery.from_arrays(self._space, gallery) if self._space and self._people else None
        self._genuine = GenuineScores.from_arrays(gallery)

    def space(self, dimensions: int) -> Eigenspace:
        """The eigenspace in use. A model of nobody does not know how long the encoder's vectors are."""
        return self._space or Eigenspace.plain(prior_of(self.encoder, dimensions), dimensions)

    def judge(self, embeddings: Sequence[Embedding], *, early: bool = False) -> Match:
        """One verdict from all the embeddings of one face. `early` says that a verdict on more of them will follow."""
        return self.judge_all([embeddings], early=early)[0]

    def judge_all(self, faces: Sequence[Sequence[Embedding]], *, early: bool = False) -> list[Match]:
        chunks = (faces[start : start + CHUNK] for start in range(0, len(faces), CHUNK))
        return [match for chunk in chunks for match in self._matches(chunk, EARLY * early)]

    def same_person(self, embedding: Embedding, others: Sequence[Embedding]) -> Flags:
        """For each of `others`, whether it is very likely the person in `embedding`."""
        return self.same_in_pairs([embedding], others)

    def same_in_pairs(self, embeddings: Sequence[Embedding], others: Sequence[Embedding]) -> Flags:
        """As `same_person`, for each embedding and its one counterpart."""
        space = self.space(len(embeddings[0].vector))
        return space.paired_scores(space.singles(embeddings), space.singles(others)) > space.same_person

    def _matches(self, visits: Sequence[Sequence[Embedding]], margin: float) -> list[Match]:
        space = self.space(len(visits[0][0].vector))
        faces = space.faces(visits)
        if not (gallery := self._gallery):
            expected = self._genuine.expected(space, visits, faces, faces)
            strangers = are_strangers(np.zeros(len(faces)), expected, space.threshold(USUAL_RATE, 1))
            return [Match(None, 0, 0, False, stranger, "nobody is enrolled") for stranger in strangers.tolist()]
        verdicts = gallery.judge(faces, margin)
        expected, least = (
            self._genuine.expected(space, visits, faces, gallery.first_templates(verdicts.nearest)),
            verdicts.threshold,
        )
        # One whom the operator has said is not the nearest person is judged by the next.
        scores = np.where(verdicts.vetoed, verdicts.runner_up, verdicts.score)
        strangers = are_strangers(scores, expected - 2 * margin, least - margin)
        columns = verdicts.nearest, verdicts.score, verdicts.named, verdicts.vetoed, strangers
        return [
            Match(self._people[nearest], score, least, named, stranger, _reason(score, least, named, vetoed))
            for nearest, score, named, vetoed, stranger in zip(*(column.tolist() for column in columns), strict=True)
        ]


def build_model(encoder: str, samples: Sequence[Sample], false_name_rate: float, eigenspace: Arrays) -> Model:
    """Templates and thresholds for these samples in an eigenspace that stays as it is."""
    people, samples = usable(samples)
    names = {"names": np.array(people, str)}
    if not people:
        return Model(encoder, eigenspace, names)
    space = _stored_space(encoder, eigenspace) if eigenspace else _first_eigenspace(encoder, samples, people)
    columns = SampleColumns.of(space, samples, people)
    gallery, genuine = Gallery.build(space, columns, false_name_rate), GenuineScores.of(space, samples, columns.faces)
    return Model(
        encoder, eigenspace, {**names, **gallery.arrays(), **genuine.arrays(), **({} if eigenspace else space.arrays())}
    )


def is_outdated(gallery: Arrays) -> bool:
    """Whether the templates are in the first release's form. Then the model must be built again, in its eigenspace."""
    return "templates" in gallery


def _stored_space(encoder: str, arrays: Arrays) -> Eigenspace:
    return Eigenspace.from_arrays(prior_of(encoder, arrays["centres"].shape[1]), arrays)


def _first_eigenspace(encoder: str, samples: Sequence[Sample], people: Sequence[str]) -> Eigenspace:
    prior, given = prior_of(encoder, len(samples[0].embedding.vector)), vouched(samples)
    given = [given[row] for row in even_sample([sample.embedding for sample in given])]
    labels = np.searchsorted(people, [sample.person for sample in given])
    cohort = Cohort.of(EmbeddingColumns.of([sample.embedding for sample in given], prior), labels, prior)
    # Gradient features are centred all at once or not at all, and a mean of photos would be wrong for the cameras.
    return fit_eigenspace(cohort, prior) if prior.is_neural else unfitted_eigenspace(cohort, prior)


def _reason(score: float, least: float, named: bool, vetoed: bool) -> str:
    if named:
        return f"scored {score:.1f}, and a name needs {least:.1f}"
    if score < least:
        return f"the nearest person scored {score:.1f}, and a name needs {least:.1f}"
    if vetoed:
        return "looks more like a face that was marked as not this person"
    return "looks about as much like two different people"
