"""The protocol of Roli and Marcialis: templates and unlabelled faces from one session, the test from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eigenwatch.common.errors import InputError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Floats, Pixels
from eigenwatch.research.evaluate.eigenfaces import Distance, paper_rounds
from eigenwatch.research.evaluate.faces import People, Reader, main_face
from eigenwatch.research.evaluate.pixels import pixel_features
from eigenwatch.vision.gradient import gradient_features
from eigenwatch.vision.photos import Photo
from eigenwatch.vision.stack import Stack

RANKS = 15
PORTRAIT_HEIGHT = 64


@dataclass(frozen=True)
class FaceSession:
    """A row for each face."""

    vectors: Floats
    people: Floats
    portraits: Sequence[Pixels]


@dataclass(frozen=True)
class TrialPlan:
    templates: int = 1
    trials: int = 5
    rounds: int = 10
    distance: Distance = "cosine"
    seed: int = 0


@dataclass(frozen=True)
class Curves:
    """A row for each round from 0, as means over the trials. Accuracies are percent."""

    HEADER = ("Round", "Added", "Added wrongly", "Unlabelled %", "Test %")

    added: Floats
    added_wrongly: Floats
    unlabelled: Floats
    ranks: Floats
    """How often a test face's person is among the nearest 1 to 15."""
    galleries: Sequence[Sequence[int]]
    """In the first trial, each person's rows of the first session in the order that they joined."""

    @property
    def test(self) -> Floats:
        return self.ranks[:, 0]

    def rows(self) -> list[list[object]]:
        columns = zip(self.added, self.added_wrongly, self.unlabelled, self.test, strict=True)
        return [[number, *(f"{value:.1f}" for value in row)] for number, row in enumerate(columns)]


def describer(features: str, stack: Callable[[], Stack]) -> Callable[[Photo], Floats]:
    """The networks need a face aligned their own way; the others take the picture as it was cropped."""
    if features == "neural":
        neural = stack()
        return lambda photo: neural.encoder.encode(main_face(neural.detector, photo))
    of_grey = {"pixels": pixel_features, "gradient": gradient_features}[features]
    return lambda photo: of_grey(cv2.cvtColor(photo.pixels, cv2.COLOR_BGR2GRAY))


def read_sessions(
    reader: Reader, first: Path, second: Path, features: Callable[[Photo], Floats]
) -> tuple[FaceSession, FaceSession]:
    """The second is cut to the people of the first, since the protocol has no strangers."""

    def describe(photo: Photo) -> tuple[Floats, Pixels]:
        height, width = photo.pixels.shape[:2]
        size = max(1, round(PORTRAIT_HEIGHT * min(2, width / height))), PORTRAIT_HEIGHT
        return features(photo), cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA)

    def session(faces: People[tuple[Floats, Pixels]], folder: Path) -> FaceSession:
        rows = [(number, *face) for number, person in enumerate(enrolled) for face in faces.get(person, ())]
        if not rows:
            raise InputError(f"{folder}: no faces of the people in {first}; name their folders alike")
        people, vectors, portraits = zip(*rows, strict=True)
        return FaceSession(np.array(vectors), np.array(people), portraits)

    files, test_files = reader.files(first), reader.files(second)
    if first.samefile(second):
        raise InputError(f"{second}: the test needs other faces than those that were trained on")
    faces = reader.read_people(files, describe, "Reading the first session")
    if len(enrolled := [person for person, own in faces.items() if own]) < 2:
        raise InputError(f"{first}: needs a folder of faces for each of at least two people")
    test = reader.read_people({person: test_files.pop(person, []) for person in enrolled}, describe, "Reading the test")
    sessions = session(faces, first), session(test, second)
    reader.skipped |= {own[0].parent: f"this person has no faces in {first}" for own in test_files.values()}
    return sessions


def most_templates(first: FaceSession) -> int:
    """That everyone can supply while something is left unlabelled."""
    counts = np.bincount(first.people)
    return int(min(counts.min(), counts.max() - 1))


def run_protocol(first: FaceSession, second: FaceSession, protocol: TrialPlan) -> Curves:
    if protocol.templates > (most := most_templates(first)):
        raise InputError(
            f"the first session has too few faces a person for {protocol.templates} as templates "
            f"and some left unlabelled; it allows {most}"
        )
    trials = list(in_parallel(lambda number: _trial(first, second, protocol, number), range(protocol.trials)))
    mean = np.mean([rows for rows, _ in trials], 0)
    return Curves(mean[:, 0], mean[:, 1], mean[:, 2], mean[:, 3:], trials[0][1])


def _trial(first: FaceSession, second: FaceSession, protocol: TrialPlan, number: int) -> tuple[Floats, list[list[int]]]:
    rng, people = np.random.default_rng([protocol.seed, number]), first.people
    galleries = [
        rng.permutation(np.flatnonzero(people == person))[: protocol.templates].tolist() for person in np.unique(people)
    ]
    labelled = np.concatenate(galleries)
    unlabelled = np.setdiff1d(np.arange(len(people)), labelled)
    faces = np.concatenate([labelled, unlabelled])
    rows, added, wrong = [], 0, 0
    for step in paper_rounds(
        first.vectors[labelled], people[labelled], first.vectors[unlabelled], protocol.rounds, protocol.distance
    ):
        for face, person in zip(faces[step.added], step.labels[step.added], strict=True):
            galleries[person].append(int(face))
            added, wrong = added + 1, wrong + (people[face] != person)
        right = step.recognizer.rank(first.vectors[unlabelled])[:, 0] == people[unlabelled]
        hits = step.recognizer.rank(second.vectors)[:, :RANKS] == second.people[:, None]
        rows.append([added, wrong, 100 * right.mean(), *(100 * hits.cumsum(1).mean(0))])
    # A trial that ran out of faces stays where it ended.
    return np.array(rows + rows[-1:] * (protocol.rounds + 1 - len(rows))), galleries
