"""Enrolling from uploaded photos."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, UploadFile

from eigenwatch.actions.enrolment import Enrolment, Submission, enrol, identity_from
from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.common.errors import ChoiceNeededError, InputError
from eigenwatch.common.names import clean_name
from eigenwatch.dashboard.callers import Acting
from eigenwatch.dashboard.shapes import BoxList, Number, Page, Shown, Text, jpeg_url
from eigenwatch.storage.people import get_person
from eigenwatch.vision.quality import flaw

router = APIRouter(prefix="/api", tags=["people"])
FaceChoice = Annotated[Number | None, Form(description="Which face of a single photo, widest first, from 0.")]
SamePerson = Annotated[bool, Form(description="Takes photos that do not match the person's others.")]


class FaceView(Shown):
    box: BoxList
    picture: str
    """A `data:` URL of the aligned crop."""
    flaw: str | None
    """Why it cannot be enrolled."""


class PhotoView(Shown):
    file: str
    status: Literal["taken", "already enrolled", "refused"]
    reason: str
    warning: str
    faces: list[BoxList]
    face: int | None
    """Which of `faces` is enrolled."""
    mismatch: bool
    """It was refused only for not matching the person's other photos."""


class Enrolled(Shown):
    person: str | None
    model: int | None
    """The version published, if any photo was new."""
    photos: list[PhotoView]


@router.post("/faces", response_model=Page[FaceView])
def find_faces(photo: UploadFile, context: Acting) -> Any:
    """The faces in a photo, widest first, to choose `face` from. Nothing is stored."""
    faces = [
        FaceView(
            box=list(face.box),
            picture=jpeg_url(face.crop.jpeg),
            flaw=flaw(face.embedding.traits) or None,
        )
        for face in faces_in(context.stack(), photo.file.read())
    ]
    return {"items": faces}


@router.post("/people", response_model=Enrolled)
def enrol_person(
    name: Annotated[Text, Form()],
    photo: list[UploadFile],
    context: Acting,
    face: FaceChoice = None,
    same_person: SamePerson = False,
    another_person: Annotated[bool, Form(description="Enrols somebody else of this name, as `NAME (2)`.")] = False,
) -> Any:
    """Adds photos to the person with this name, who is enrolled if new.

    It fails only if every photo is refused: with 409 if `same_person` or `another_person` would settle it.
    """
    identity = identity_from(same_person, another_person)
    return _answer(enrol(context, _submissions(name, photo, face), identity=identity))


@router.post("/people/{id}/samples", response_model=Enrolled)
def add_samples(
    id: str, photo: list[UploadFile], context: Acting, face: FaceChoice = None, same_person: SamePerson = False
) -> Any:
    """Adds photos. It fails only if every one is refused: with 409 if `same_person` would settle it."""
    with context.database.read() as connection:
        name = get_person(connection, id).name
    return _answer(
        enrol(context, _submissions(name, photo, face), identity=identity_from(same_person, False), person=id)
    )


def _submissions(name: str, photos: list[UploadFile], face: int | None) -> list[Submission]:
    if face is not None and photos[1:]:
        raise InputError("`face` chooses within one photo; send the others separately")
    return [Submission(clean_name(name), _file_name(each), each.file.read(), face) for each in photos]


def _answer(result: Enrolment) -> dict[str, Any]:
    if not (person := next((outcome.person for outcome in result.photos if outcome.person), None)):
        refusal = ChoiceNeededError if any(outcome.mismatch for outcome in result.photos) else InputError
        raise refusal("; ".join(f"{outcome.file}: {outcome.reason}" for outcome in result.photos))
    return {"person": person, "model": result.model, "photos": result.photos}


def _file_name(upload: UploadFile) -> str:
    return "".join(filter(str.isprintable, upload.filename or ""))[:255] or "photo"
