"""Enrolling people from photos."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.photo_faces import PhotoFace, dominant, encoded, find_in, portrait_of
from eigenwatch.actions.photo_matching import Candidates, PhotoMatcher
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import name_key, normal_form
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Box, Embedding
from eigenwatch.learning.evidence import Sample, vouched
from eigenwatch.learning.model import Model
from eigenwatch.storage.people import all_names, ensure_people, get_person, ids_by_key, names_of
from eigenwatch.storage.samples import Pictured, active_samples, save_samples
from eigenwatch.vision.photos import given_files, is_clutter, photo_files
from eigenwatch.vision.quality import flaw
from eigenwatch.vision.stack import Stack

Identity: TypeAlias = Literal["same person", "another person"]
"""The operator's word on photos that do not match those already enrolled under the name."""
UNSORTED_FOLDERS = {"train", "unknown", "unsorted"}  # where other programs put faces that have no name yet
MISMATCH = "it does not match the other photos under this name; say whether it is the same person or another person"
DISAGREEMENT = "the photos under this name seem to show different people; sort them, or say that it is the same person"


@dataclass(frozen=True)
class Submission:
    name: str
    file: str
    content: Path | bytes
    face: int | None = None
    """Which of the photo's faces, widest first, if the user chose one."""
    problem: str = ""
    """Why it is refused without being read."""


@dataclass
class PhotoOutcome:
    file: str
    name: str
    status: Literal["taken", "already enrolled", "refused"] = "refused"
    reason: str = ""
    warning: str = ""
    faces: list[Box] = field(default_factory=list)
    """Every face in the photo, widest first."""
    face: int | None = None
    """Which of them is enrolled."""
    mismatch: bool = False
    """It was refused only for not matching the person's other photos."""
    person: str | None = None
    """The id of the person who has it."""


@dataclass(frozen=True)
class Enrolment:
    photos: list[PhotoOutcome]
    model: int | None
    """The version published, if any photo was new."""


class _Examined(NamedTuple):
    outcome: PhotoOutcome
    candidates: Candidates
    unclear: str
    """Why it is refused if no face dominates and none matches."""
    is_chosen: bool
    """The user said which face."""


def identity_from(same_person: bool, another_person: bool) -> Identity | None:
    if same_person and another_person:
        raise InputError("say either the same person or another person, not both")
    return "same person" if same_person else "another person" if another_person else None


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
    found = []
    for person in people:
        problem = ""
        if person.name.casefold() in UNSORTED_FOLDERS:
            problem = f"{person.name!r} is taken for a folder of unsorted faces; if it is somebody's name, use --name"
        for file in given_files([person]):
            found.append(Submission(person.name, str(file), file, problem=problem))
    loose = photo_files(folder, below=False)
    return found + [Submission("", str(file), file, problem="it is not in a person's folder") for file in loose]


def enrol(
    context: SiteContext,
    submissions: Sequence[Submission],
    progress: Callable[[], None] = lambda: None,
    *,
    identity: Identity | None = None,
    person: str | None = None,
) -> Enrolment:
    """Takes every photo that it can, in one transaction, and says why not for the rest.

    With `person`, an id, the photos are theirs whatever they have been renamed to meanwhile.
    """
    stack = context.stack()
    counts = Counter(normal_form(submission.name).casefold() for submission in submissions)
    with context.database.read() as connection:
        counts.update(ids_by_key(connection, counts).keys())

    def examine(submission: Submission) -> _Examined:
        outcome = PhotoOutcome(submission.file, submission.name)
        try:
            return _examine(
                stack, submission, outcome, is_only_photo=counts[normal_form(submission.name).casefold()] == 1
            )
        except InputError as error:
            outcome.reason = str(error)
            return _Examined(outcome, Candidates([], None), "", False)
        finally:
            progress()

    examined = list(in_parallel(examine, submissions))
    with context.change() as change:
        change.check_encoder(stack.encoder.fingerprint)
        model = require_model(change.connection, context.settings.false_name_rate).model
        known = vouched(active_samples(change.connection))
        if person:
            name = get_person(change.connection, person).name
            for photo in examined:
                photo.outcome.name = name
        taken = _take(change, model, known, [photo for photo in examined if photo.candidates.faces], identity)
        if taken:
            _warn_of_lookalikes(change, model, known, taken)
            change.audit("enrol", *{sample.person for _, sample in taken}, detail=identity)
            change.rebuild("enrol", f"{len(taken)} photo{'s' * (len(taken) > 1)} enrolled")
    return Enrolment([photo.outcome for photo in examined], change.published)


def _examine(stack: Stack, submission: Submission, outcome: PhotoOutcome, *, is_only_photo: bool) -> _Examined:
    if submission.problem:
        raise InputError(submission.problem)
    if isinstance(submission.content, Path) and submission.content.is_dir():
        raise InputError("the folder holds no photos")
    name_key(submission.name)
    photo, faces = find_in(stack, submission.content)
    outcome.faces = [face.box for face in faces]
    if submission.face is not None:
        if not 0 <= submission.face < len(faces):
            raise InputError(f"the photo has only {len(faces)} face{'s' * (len(faces) > 1)}")
        faces = [faces[submission.face]]
    usable, problem = [face for face in faces if not flaw(face.traits)], flaw(faces[0].traits)
    if not usable:
        raise InputError(f"the face is {problem}")
    subject = None if problem else dominant(photo, usable)
    if subject and is_only_photo:  # no other photo could overrule it, so the other faces need no encoding
        usable = [subject]
    candidates = [encoded(stack, face, portrait_of(photo, face)) for face in usable]
    chosen = next((each for each in candidates if subject and each.box == subject.box), None)
    crowded = f"{len(usable)} faces, and none clearly the subject; crop it, or add a photo of them alone"
    unclear = f"the face is {problem}" if problem else crowded
    return _Examined(outcome, Candidates(candidates, chosen), unclear, submission.face is not None)


def _take(
    change: Change, model: Model, known: Sequence[Sample], photos: list[_Examined], identity: Identity | None
) -> list[tuple[PhotoOutcome, Sample]]:
    keys = {id: name_key(name) for id, name in all_names(change.connection).items()}
    enrolled: dict[str, dict[str, Embedding]] = {key: {} for key in keys.values()}
    for sample in known:
        enrolled[keys[sample.person]][sample.id] = sample.embedding
    by_name = defaultdict(list)
    for photo in photos:
        by_name[name_key(photo.outcome.name)].append(photo)
    taken: list[tuple[PhotoOutcome, PhotoFace]] = []
    for theirs in by_name.values():
        name = theirs[0].outcome.name
        if identity == "another person":
            name = _namesake(name, {face.id for photo in theirs for face in photo.candidates.faces}, enrolled)
            for photo in theirs:
                photo.outcome.name = name
        taken += _choose(model, theirs, enrolled.setdefault(name_key(name), {}), identity == "same person")
    accepted = [photo.outcome for photo in photos if photo.outcome.status != "refused"]
    for outcome, person in zip(
        accepted, ensure_people(change.connection, [each.name for each in accepted]), strict=True
    ):
        outcome.person = person
    pictured = [
        Pictured(
            Sample(face.id, outcome.person or "", face.embedding, "enrolled"),
            face.crop.jpeg,
            outcome.file,
            face.portrait,
        )
        for outcome, face in taken
    ]
    save_samples(change.connection, pictured)
    return [(outcome, each.sample) for (outcome, _), each in zip(taken, pictured, strict=True)]


def _namesake(name: str, faces: set[str], enrolled: Mapping[str, Collection[str]]) -> str:
    """The first of "Sam", "Sam (2)" and so on that is free, or that has one of these faces already."""
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(
        each for each in names if name_key(each) not in enrolled or not faces.isdisjoint(enrolled[name_key(each)])
    )


def _choose(
    model: Model, photos: list[_Examined], enrolled: dict[str, Embedding], is_same_person: bool
) -> Iterator[tuple[PhotoOutcome, PhotoFace]]:
    """Settles the outcome of each of one person's photos, and yields the faces that are new."""
    is_new = not enrolled
    if is_new and len(photos) == 1:
        matched = {}
        is_same_person = True  # there is nothing for it to differ from
    else:
        matcher = PhotoMatcher(model, [photo.candidates for photo in photos])
        matched = matcher.commonest() if is_new else matcher.matching(list(enrolled.values()))
    is_sure = not is_new or any(photos[index].is_chosen or len(photos[index].outcome.faces) == 1 for index in matched)
    for index, (outcome, (faces, subject), unclear, is_chosen) in enumerate(photos):
        face = next((each for each in faces if each.id in enrolled), matched.get(index))
        is_guess = not (face and is_sure)
        if (face := face or (subject if is_same_person else None)) is None:
            outcome.mismatch = subject is not None
            outcome.reason = unclear if subject is None else DISAGREEMENT if is_new and not matched else MISMATCH
            continue
        outcome.face = outcome.faces.index(face.box)
        if face.id in enrolled:
            outcome.status = "already enrolled"
            continue
        enrolled[face.id], outcome.status = face.embedding, "taken"
        if is_guess and outcome.faces[1:] and not is_chosen:
            left, top, width, _ = map(round, face.box)
            outcome.warning = (
                f"it shows {len(outcome.faces)} faces; took the one {width} pixels wide at x {left}, y {top}"
            )
        yield outcome, face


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
                warning = f"looks like {names_of(change.connection, [other.person])[other.person]}"
                outcome.warning = "; ".join(filter(None, (outcome.warning, warning)))
