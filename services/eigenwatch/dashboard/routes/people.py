"""People who are enrolled, and their samples."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from eigenwatch.actions import people, samples
from eigenwatch.actions.export import export_person
from eigenwatch.actions.forgetting import forget
from eigenwatch.actions.versions import person_version
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.names import file_name, normal_form
from eigenwatch.dashboard.callers import FOR_ADMINS, Acting, SiteBackend
from eigenwatch.dashboard.shapes import (
    JPEG,
    Given,
    GivenTime,
    Id,
    Ids,
    Limit,
    Page,
    Received,
    Recipient,
    Shown,
    Text,
    Time,
    Version,
    jpeg,
    page_of,
)
from eigenwatch.learning.evidence import Origin
from eigenwatch.storage import people as stored
from eigenwatch.storage.samples import sample_crop, samples_of

router = APIRouter(prefix="/api/people", tags=["people"])


class PersonView(Shown):
    id: str
    name: str
    created: Time
    consent: str | None
    """A reference to where their consent is recorded."""
    expires: Time | None
    """When they will be forgotten."""
    photos: int
    """Enrolled and confirmed samples."""
    learned: int
    last_seen: Time | None
    version: str
    """It changes with their name, consent and number of photos."""


class SampleView(Shown):
    id: str
    origin: Origin
    created: Time


class Renaming(Given):
    name: Text


class Consent(Given):
    consent: Text | None
    expires: GivenTime | None


class Move(Recipient):
    samples: Ids


class Merger(Given):
    into: Id
    """The person whose name stays."""
    consent_of: Id | None = None
    """Whichever of the two has the consent that holds afterwards. If they differ, a merge without it gets 409."""


@router.get("", response_model=Page[PersonView])
def list_people(
    backend: SiteBackend,
    search: Annotated[Text, Query(description="Part of a name.")] = "",
    limit: Limit = 50,
    after: Text = "",
) -> Any:
    """By name."""
    with backend.database.read() as connection:
        found = stored.list_people(connection, limit + 1, after, normal_form(search))
    return page_of([_shown(each) for each in found], limit, lambda person: person.name)


@router.get("/{id}")
def get_person(id: str, backend: SiteBackend) -> PersonView:
    with backend.database.read() as connection:
        return _shown(stored.get_person(connection, id))


def _shown(person: stored.Person) -> PersonView:
    return PersonView(**vars(person), version=person_version(person))


@router.patch("/{id}", status_code=204)
def rename_person(id: str, given: Renaming, context: Acting, version: Version = None) -> None:
    people.rename(context, id, given.name, version)


@router.delete("/{id}", status_code=204)
def forget_person(id: str, context: Acting, version: Version = None) -> None:
    """Erases the person from every store. This cannot be undone. After a 503, send it again to finish."""
    forget(context, id, version)


@router.put("/{id}/consent", status_code=204)
def set_consent(id: str, given: Consent, context: Acting, version: Version = None) -> None:
    people.set_consent(context, id, given.consent, given.expires.timestamp() if given.expires else None, version)


@router.post("/{id}/merge", status_code=204)
def merge_person(id: str, given: Merger, context: Acting, version: Version = None) -> None:
    people.merge(context, id, given.into, given.consent_of, version)


@router.get(
    "/{id}/export",
    dependencies=FOR_ADMINS,
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}},
)
def export(id: str, backend: SiteBackend, context: Acting) -> StreamingResponse:
    """All that the site holds about the person."""
    name = quote(f"{file_name(get_person(id, backend).name)}.zip", safe="")
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        export_person(context, id, file)
        stack.pop_all()
    disposition = f"attachment; filename=\"person.zip\"; filename*=UTF-8''{name}"
    headers = {"Content-Disposition": disposition, "Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/zip")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk


@router.get("/{id}/picture", **JPEG)
def person_picture(id: str, backend: SiteBackend) -> Response:
    """Their first photo."""
    with backend.database.read() as connection:
        photos = [sample for sample in samples_of(connection, id) if sample.origin in ("enrolled", "confirmed")]
        if not photos:
            raise NotFoundError("there is no photo of this person")
        return jpeg(sample_crop(connection, id, photos[0].id))


@router.get("/{id}/samples", response_model=Page[SampleView])
def list_samples(id: str, backend: SiteBackend) -> Any:
    """All of them, oldest first. `rejected` ones are faces that an operator said are somebody else."""
    with backend.database.read() as connection:
        return {"items": samples_of(connection, stored.get_person(connection, id).id)}


@router.get("/{id}/samples/{sample}/picture", **JPEG)
def sample_picture(id: str, sample: str, backend: SiteBackend) -> Response:
    with backend.database.read() as connection:
        return jpeg(sample_crop(connection, id, sample))


@router.delete("/{id}/samples/{sample}", status_code=204)
def remove_sample(id: str, sample: str, context: Acting, version: Version = None) -> None:
    """The visit that it came from loses the name, until a model gives it again."""
    samples.remove_sample(context, id, sample, version)


@router.post("/{id}/samples/move")
def move_samples(id: str, given: Move, context: Acting, version: Version = None) -> Received:
    """Gives samples, and their visits, to another person."""
    whom = given.model_dump(include={"name", "only_new"})
    return Received(person=samples.move_samples(context, id, given.samples, to=given.person, version=version, **whom))
