"""Cameras: their settings from the database, and their state from the status cache."""

import time
from typing import Any, Literal

from fastapi import APIRouter, Response
from msgspec.structs import asdict

from eigenwatch.actions import cameras as actions
from eigenwatch.actions.versions import camera_version
from eigenwatch.common.addresses import redacted
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.names import derived_id
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.callers import Acting, Caller, SiteBackend
from eigenwatch.dashboard.shapes import JPEG, CacheKey, Given, Page, PolygonLists, Shown, Text, Time, Version, jpeg
from eigenwatch.settings import Camera
from eigenwatch.storage import cameras, status
from eigenwatch.storage.audit import audit_log
from eigenwatch.storage.camera_names import read_camera_names
from eigenwatch.storage.database import Connection

router = APIRouter(prefix="/api/cameras", tags=["cameras"])
LEFT_OUT = "`eigenwatch run` was given other sources; start it without any to run the stored cameras"


class CameraView(Shown):
    id: str
    """It stays through a rename."""
    name: str
    editable: bool = False
    """False for a source that is not stored."""
    version: str | None = None
    """Of its settings. Only for admins."""
    given: bool = False
    """Whether it runs from an address that was given to `eigenwatch run` as an argument."""
    url: str | None = None
    """Only for admins, and with `***` for whatever may be secret."""
    substream: str | None = None
    zones: PolygonLists = []
    masks: PolygonLists = []
    rotate: int | None = None
    aspect: str | None = None
    track: int | None = None
    certificate: str | None = None
    state: Literal["connecting", "up", "down", "ended", "stopped"] = "stopped"
    """`stopped` means that no ingest service is running it."""
    since: Time | None = None
    reason: str = ""
    """Why it is down or stopped."""
    substream_reason: str = ""
    frames: int = 0
    dropped: int = 0
    size: list[int] | None = None
    """Width and height."""
    has_picture: bool = False


class CameraFields(Given):
    """Whatever is left out stays. So does an address that is sent back as it was shown."""

    url: Text = ""
    substream: Text | None = None
    zones: PolygonLists = []
    masks: PolygonLists = []
    rotate: int | None = None
    """Degrees clockwise: 0, 90, 180 or 270. With null, the turn is found from faces."""
    aspect: Text | float | None = None
    """The picture's true shape, such as `16:9`."""
    track: int | None = None
    certificate: Text | None = None
    """The SHA-256 fingerprint of the certificate to trust."""


class CameraChange(CameraFields):
    name: Text = ""


class NewCamera(CameraFields):
    name: Text
    url: Text


@router.get("", response_model=Page[CameraView])
def list_cameras(backend: SiteBackend, caller: Caller) -> Any:
    """All of them, by name."""
    return {"items": _shown(backend, is_admin=caller.role == "admin")}


@router.post("", status_code=201)
def add_camera(given: NewCamera, backend: SiteBackend, context: Acting) -> CameraView:
    camera = actions.add_camera(context, given.model_dump(exclude_unset=True), allow_files=False)
    return _one(backend, camera.name)


@router.patch("/{id}")
def change_camera(
    id: str, given: CameraChange, backend: SiteBackend, context: Acting, version: Version = None
) -> CameraView:
    fields = given.model_dump(exclude_unset=True)
    camera = actions.change_camera(context, name_of(backend, id), fields, allow_files=False, version=version)
    return _one(backend, camera.name)


@router.delete("/{id}", status_code=204)
def remove_camera(id: str, backend: SiteBackend, context: Acting, version: Version = None) -> None:
    """Its visits stay."""
    actions.remove_camera(context, name_of(backend, id), version)


@router.get("/{id}/picture", **JPEG)
def camera_picture(id: str, backend: SiteBackend, at: CacheKey = None) -> Response:
    """A few seconds old."""
    for name in status.camera_statuses(backend.status_cache):
        if derived_id(name) == id and (picture := status.snapshot(backend.status_cache, name)):
            return jpeg(picture)
    raise NotFoundError("there is no recent picture from this camera")


def name_of(backend: Backend, id: str) -> str:
    with backend.database.read() as connection:
        for key, camera in cameras.cameras_by_key(connection).items():
            if derived_id(key) == id:
                return camera.name
    raise NotFoundError("there is no such camera")


def _one(backend: Backend, name: str) -> CameraView:
    for camera in _shown(backend, is_admin=True):
        if camera.name == name and camera.editable:
            return camera
    raise NotFoundError("the camera has just been removed")


def _shown(backend: Backend, *, is_admin: bool) -> list[CameraView]:
    ingests = [each.given for each in status.process_statuses(backend.status_cache) if "ingest" in each.services]
    given = {key for keys in ingests for key in keys or ()}
    idle: dict[str, Any] = {"reason": LEFT_OUT} if ingests and None not in ingests else {}
    with backend.database.read() as connection:
        facts = {key: _settings(camera, is_admin) | idle for key, camera in cameras.cameras_by_key(connection).items()}
        names, removed = read_camera_names(connection), _just_removed(connection)
    for key, live in status.camera_statuses(backend.status_cache).items():
        if key in facts or names.name_of(key) not in removed:
            has_picture = status.snapshot(backend.status_cache, key) is not None
            facts[key] = facts.get(key, {}) | asdict(live) | {"has_picture": has_picture, "given": key in given}
    views = [CameraView(id=derived_id(key), name=names.name_of(key), **each) for key, each in facts.items()]
    return sorted(views, key=lambda view: view.name)


def _settings(camera: Camera, is_admin: bool) -> dict[str, Any]:
    addresses = {"url": camera.address, "substream": camera.substream and redacted(camera.substream)}
    return (
        camera.model_dump(include={"zones", "masks", "rotate", "aspect", "track", "certificate"})
        | {"editable": True}
        | (addresses | {"version": camera_version(camera)} if is_admin else {})
    )


def _just_removed(connection: Connection) -> set[str]:
    """Their last status is still in the status cache."""
    since = time.time() - 2 * status.LIFETIME
    return {entry.subject for entry in audit_log(connection, None, action="remove camera", since=since)}
