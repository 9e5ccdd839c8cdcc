"""Enrolling people from photos."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import select

from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.photo_faces import PhotoFace, dominant, encoded, find_in, portrait_of
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import name_key, normal_form
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Box, Embedding
from eigenwatch.learning.evidence import Sample
from eigenwatch.learning.model import Model
from eigenwatch.storage import tables
from eigenwatch.storage.people import ensure_people, names_of
from eigenwatch.storage.samples import Pictured, active_samples, save_samples
from eigenwatch.vision.faces import Face
from eigenwatch.vision.photos import given_files, is_clutter, photo_files
from eigenwatch.vision.quality import flaw


@dataclass(frozen=True)
class Submission:
    name: str
    file: str
    content: Path | bytes
    face: int | None = None
    """Which of the photo's faces, widest first, if the user chose one."""


@dataclass
class PhotoOutcome:
    file: str
    name: str
    status: Literal["taken", "already enrolled", "refused"] = "refused"
    reason: str = ""
    warning: str = ""
    faces: list[Box] = field(default_factory=list)
    """Every face in the photo, widest first."""


@dataclass(frozen=True)
class Enrolment:
    photos: list[PhotoOutcome]
    model: int | None
    """The version published, if any photo was new."""


class _Examined(NamedTuple):
    outcome: PhotoOutcome
    faces: dict[str, PhotoFace]
    """By id."""
    subject: PhotoFace | None
    """The one that dominates."""


def submissions_in(folder: Path) -> list[Submission]:
    """The photos in a folder that has a folder for each person."""
    if not folder.is_dir():
        problem = (
            "give a folder with a folder per person, or photos with --name" if folder.exists() else "no such folder"
        )
        raise InputError(f"{folder}: {problem}")
    people = sorted(path for path in folder.iterdir() if path.is_dir() and not is_clutter(path))
    if not people:
        raise InputError(f"{folder}: it has no folder for any person; for one person's photos use --name")
    found = [Submission(person.name, str(file), file) for person in people for file in given_files([person])]
    return found + [Submission("", str(file), file) for file in photo_files(folder, below=False)]


def enrol(
    context: SiteContext, submissions: Sequence[Submission], progress: Callable[[], None] = lambda: None
) -> Enrolment:
    """Takes every photo that it can, in one transaction, and says why not for the rest."""
    stack = context.stack()

    with context.database.read() as connection:
        counts = Counter(connection.scalars(select(tables.people.c.name_key)))
    counts.update(normal_form(submission.name).casefold() for submission in submissions)

    def examine(submission: Submission) -> _Examined:
        outcome = PhotoOutcome(submission.file, submission.name)
        try:
            _check(submission)
            photo, faces = find_in(stack, submission.content)
            outcome.faces = [face.box for face in faces]
            faces = _candidates(faces, submission.face)
            subject = dominant(photo, faces)
            if subject and counts[name_key(submission.name)] == 1:  # no other photo could overrule it
                faces = [subject]
            candidates = [encoded(stack, face, portrait_of(photo, face)) for face in faces]
            chosen = next((each for each in candidates if subject and each.box == subject.box), None)
            return _Examined(outcome, {each.id: each for each in candidates}, chosen)
        except InputError as error:
            outcome.reason = str(error)
            return _Examined(outcome, {}, None)
        finally:
            progress()

    examined = list(in_parallel(examine, submissions))
    with context.change() as change:
        change.check_encoder(stack.encoder.fingerprint)
        model = require_model(change.connection, context.settings.false_name_rate).model
        known = [sample for sample in active_samples(change.connection) if sample.origin in ("enrolled", "confirmed")]
        taken = _take(change, model, known, [photo for photo in examined if photo.faces])
        if taken:
            _warn_of_lookalikes(change, model, known, taken)
            change.audit("enrol", *{sample.person for _, sample in taken})
            change.rebuild("enrol", f"{len(taken)} photo{'s' * (len(taken) > 1)} enrolled")
    return Enrolment([photo.outcome for photo in examined], change.published)


def _check(submission: Submission) -> None:
    if isinstance(submission.content, Path):
        if not submission.name:
            raise InputError("it is not in a person's folder")
        if submission.content.is_dir():
            raise InputError("the folder holds no photos")
    name_key(submission.name)


def _candidates(faces: list[Face], chosen: int | None) -> list[Face]:
    if chosen is not None:
        if not 0 <= chosen < len(faces):
            raise InputError(f"the photo has only {len(faces)} face{'s' * (len(faces) > 1)}")
        faces = [faces[chosen]]
    if problem := flaw(faces[0].traits):
        raise InputError(f"the face is {problem}")
    return [face for face in faces if not flaw(face.traits)]


def _take(
    change: Change, model: Model, known: Sequence[Sample], photos: list[_Examined]
) -> list[tuple[PhotoOutcome, Sample]]:
    keys = dict(change.connection.execute(select(tables.people.c.id, tables.people.c.name_key)).all())
    theirs: dict[str, dict[str, Embedding]] = defaultdict(dict)
    for sample in known:
        theirs[keys[sample.person]][sample.id] = sample.embedding
    taken = []
    # The plainest photos first, so that they can tell which face is meant in the others.
    for outcome, faces, subject in sorted(photos, key=lambda photo: (len(photo.faces) > 1, photo.subject is None)):
        embeddings = theirs[name_key(outcome.name)]
        face = _matching(model, list(faces.values()), list(embeddings.values())) or subject
        if face is None:
            outcome.reason = f"{len(faces)} faces, and none clearly the subject; crop it, or add a photo of them alone"
        elif face.id in embeddings:
            outcome.status = "already enrolled"
        else:
            embeddings[face.id], outcome.status = face.embedding, "taken"
            taken.append((outcome, face))
    people = ensure_people(change.connection, [outcome.name for outcome, _ in taken])
    pictured = [
        Pictured(Sample(face.id, person, face.embedding, "enrolled"), face.crop.jpeg, outcome.file, face.portrait)
        for (outcome, face), person in zip(taken, people, strict=True)
    ]
    save_samples(change.connection, pictured)
    return [(outcome, each.sample) for (outcome, _), each in zip(taken, pictured, strict=True)]


def _matching(model: Model, faces: list[PhotoFace], embeddings: list[Embedding]) -> PhotoFace | None:
    matching = (
        [face for face in faces if model.same_person(face.embedding, embeddings).any()]
        if embeddings and faces[1:]
        else []
    )
    return matching[0] if len(matching) == 1 else None


def _warn_of_lookalikes(
    change: Change, model: Model, known: list[Sample], taken: list[tuple[PhotoOutcome, Sample]]
) -> None:
    everyone = known + [sample for _, sample in taken]
    vectors = np.array([sample.embedding.vector for sample in everyone])
    owners = np.unique([sample.person for sample in everyone], return_inverse=True)[1]
    for start in range(0, len(taken), 256):
        rows = slice(len(known) + start, len(known) + start + 256)
        closest = np.where(owners[rows, None] == owners, -2, vectors[rows] @ vectors.T).argmax(1)
        others = [everyone[index] for index in closest]
        alike = model.same_in_pairs(
            [sample.embedding for sample in everyone[rows]], [other.embedding for other in others]
        )
        for (outcome, sample), other, is_alike in zip(taken[start : start + 256], others, alike, strict=True):
            if is_alike and other.person != sample.person:
                outcome.warning = f"looks like {names_of(change.connection, [other.person])[other.person]}"
