"""Enrolling from uploaded photos."""

import base64
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, UploadFile

from eigenwatch.actions.enrolment import Submission, enrol
from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import clean_name
from eigenwatch.dashboard.callers import Acting
from eigenwatch.dashboard.shapes import BoxList, Number, Page, Shown, Text
from eigenwatch.storage.people import id_of
from eigenwatch.vision.quality import flaw

router = APIRouter(prefix="/api", tags=["people"])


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
            picture=f"data:image/jpeg;base64,{base64.b64encode(face.crop.jpeg).decode()}",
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
    face: Annotated[Number | None, Form(description="Which face of a single photo, widest first, from 0.")] = None,
) -> Any:
    """Adds photos to the person with this name, who is enrolled if new. It fails only if every photo is refused."""
    if face is not None and photo[1:]:
        raise InputError("`face` chooses within one photo; send the others separately")
    result = enrol(context, [Submission(clean_name(name), _file_name(each), each.file.read(), face) for each in photo])
    if all(outcome.status == "refused" for outcome in result.photos):
        raise InputError("; ".join(f"{outcome.file}: {outcome.reason}" for outcome in result.photos))
    with context.database.read() as connection:
        return {"person": id_of(connection, name), "model": result.model, "photos": result.photos}


def _file_name(upload: UploadFile) -> str:
    return "".join(filter(str.isprintable, upload.filename or ""))[:255] or "photo"
