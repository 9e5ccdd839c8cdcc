"""Cameras: their settings from the database, and their state from the status cache."""

import re
import time
from typing import Any, Literal

from fastapi import APIRouter, Response
from msgspec.structs import asdict

from eigenwatch.common.addresses import HIDDEN, redacted
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.common.names import derived_id
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.callers import Acting, Caller, SiteBackend
from eigenwatch.dashboard.shapes import JPEG, Given, Page, PolygonLists, Shown, Text, Time, jpeg
from eigenwatch.settings import Camera, checked
from eigenwatch.storage import cameras, status
from eigenwatch.storage.audit import audit_log
from eigenwatch.storage.database import Connection

router = APIRouter(prefix="/api/cameras", tags=["cameras"])
DEVICE = re.compile(r"webcam:[^/\\]+|(/dev/video)?\d{1,2}")


class CameraView(Shown):
    id: str
    name: str
    editable: bool = False
    """False for a camera that was given to `eigenwatch run` as an argument."""
    url: str | None = None
    """Without its password, and only for admins: some cameras keep their secret in the path."""
    substream: str | None = None
    zones: PolygonLists = []
    masks: PolygonLists = []
    state: Literal["connecting", "up", "down", "ended", "stopped"] = "stopped"
    """`stopped` means that no ingest service is running it."""
    since: Time | None = None
    reason: str = ""
    """Why it is down."""
    substream_reason: str = ""
    frames: int = 0
    dropped: int = 0
    size: list[int] | None = None
    """Width and height."""
    has_picture: bool = False


class CameraChange(Given):
    """Whatever is left out stays. So does an address that is sent back as it was shown."""

    url: Text = ""
    substream: Text | None = None
    zones: PolygonLists = []
    masks: PolygonLists = []


class NewCamera(CameraChange):
    name: Text
    url: Text


@router.get("", response_model=Page[CameraView])
def list_cameras(backend: SiteBackend, caller: Caller) -> Any:
    """All of them, by name."""
    return {"items": _shown(backend, is_admin=caller.role == "admin")}


@router.post("", status_code=201)
def add_camera(given: NewCamera, backend: SiteBackend, context: Acting) -> CameraView:
    camera = _checked({}, given)
    with context.change() as change:
        if camera.name in [each.name for each in cameras.list_cameras(change.connection)]:
            raise InputError(f"there is already a camera named {camera.name!r}")
        cameras.save_camera(change.connection, camera)
        change.audit("save camera", camera.name)
    return _one(backend, derived_id(camera.name))


@router.patch("/{id}")
def change_camera(id: str, given: CameraChange, backend: SiteBackend, context: Acting) -> CameraView:
    with context.change() as change:
        camera = _checked(_stored(change.connection, id).model_dump(), given)
        cameras.save_camera(change.connection, camera)
        change.audit("save camera", camera.name)
    return _one(backend, id)


@router.delete("/{id}", status_code=204)
def remove_camera(id: str, context: Acting) -> None:
    """Its visits stay."""
    with context.change() as change:
        cameras.remove_camera(change.connection, name := _stored(change.connection, id).name)
        change.audit("remove camera", name)


@router.get("/{id}/picture", **JPEG)
def camera_picture(id: str, backend: SiteBackend) -> Response:
    """A few seconds old."""
    for name in status.camera_statuses(backend.status_cache):
        if derived_id(name) == id and (picture := status.snapshot(backend.status_cache, name)):
            return jpeg(picture)
    raise NotFoundError("there is no recent picture from this camera")


def _checked(old: dict[str, Any], given: CameraChange) -> Camera:
    """A stored password is only ever sent to the very address that it was typed with."""
    changes = given.model_dump(exclude_unset=True)
    for key in ("url", "substream"):
        if not (typed := (changes.get(key) or "").strip()):
            continue
        if old.get(key) and typed == redacted(old[key]):
            del changes[key]
        elif f":{HIDDEN}@" in typed or re.search(rf"={re.escape(HIDDEN)}(&|$)", typed):
            raise InputError(f"type the password in place of {HIDDEN}; a stored one is not sent to a new address")
        elif "://" not in typed and not DEVICE.fullmatch(typed):
            # A dashboard admin need not be somebody who may read the server's files.
            raise InputError(
                "the address must start with rtsp:// or http://, or be webcam:0; "
                "a file can be added only on the server, with `eigenwatch cameras add`"
            )
    return checked(Camera, old | changes)


def _stored(connection: Connection, id: str) -> Camera:
    for camera in cameras.list_cameras(connection):
        if derived_id(camera.name) == id:
            return camera
    raise NotFoundError("there is no such camera")


def _one(backend: Backend, id: str) -> CameraView:
    for camera in _shown(backend, is_admin=True):
        if camera.id == id:
            return camera
    raise NotFoundError("the camera has just been removed")


def _shown(backend: Backend, *, is_admin: bool) -> list[CameraView]:
    with backend.database.read() as connection:
        facts = {camera.name: _settings(camera, is_admin) for camera in cameras.list_cameras(connection)}
        removed = _just_removed(connection) - facts.keys()
    for name, live in status.camera_statuses(backend.status_cache).items():
        if name not in removed:
            has_picture = status.snapshot(backend.status_cache, name) is not None
            facts[name] = facts.get(name, {}) | asdict(live) | {"has_picture": has_picture}
    return [CameraView(id=derived_id(name), name=name, **facts[name]) for name in sorted(facts)]


def _settings(camera: Camera, is_admin: bool) -> dict[str, Any]:
    addresses = {"url": camera.address, "substream": camera.substream and redacted(camera.substream)}
    return {"editable": True, "zones": camera.zones, "masks": camera.masks} | (addresses if is_admin else {})


def _just_removed(connection: Connection) -> set[str]:
    """Their last status is still in the status cache."""
    since = time.time() - 2 * status.LIFETIME
    return {
        entry.subject for entry in audit_log(connection, 50) if entry.action == "remove camera" and entry.at > since
    }
