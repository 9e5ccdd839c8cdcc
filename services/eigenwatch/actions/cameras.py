"""Adding, changing and removing cameras. A running site follows within a second."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.versions import camera_version, check_version
from eigenwatch.common.addresses import HIDDEN, is_redacted, redacted
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.common.names import clean_name
from eigenwatch.settings import Camera, checked
from eigenwatch.settings.camera import check_camera_count
from eigenwatch.storage.cameras import camera_names, delete_camera, list_cameras, save_camera
from eigenwatch.storage.database import Connection

DEVICE = re.compile(r"webcam:[^/\\]+|(/dev/video)?\d{1,2}")


def add_camera(context: SiteContext, fields: Mapping[str, Any], *, allow_files: bool) -> Camera:
    """`allow_files` is for callers who may read the server's files anyway, as a dashboard admin may not."""
    camera = _updated({}, fields, allow_files)
    with context.change() as change:
        if camera.name in (names := camera_names(change.connection)):
            raise InputError(f"there is already a camera named {camera.name!r}; change it, or choose another name")
        if context.settings.cluster is None:
            check_camera_count(len(names) + 1)
        save_camera(change.connection, camera)
        change.audit("save camera", camera.name, detail="added")
    return camera


def change_camera(
    context: SiteContext, name: str, fields: Mapping[str, Any], *, allow_files: bool, version: str | None = None
) -> Camera:
    """Whatever is left out stays. So does an address that is given back as it was shown."""
    with context.change() as change:
        old = _camera_named(change.connection, name, version)
        camera = _updated(old.model_dump(), {**fields, "name": old.name}, allow_files)
        save_camera(change.connection, camera)
        changed = ", ".join(key for key, value in camera if value != getattr(old, key))
        change.audit("save camera", camera.name, detail=f"changed {changed or 'nothing'}")
    return camera


def remove_camera(context: SiteContext, name: str, version: str | None = None) -> None:
    """Its visits stay."""
    with context.change() as change:
        camera = _camera_named(change.connection, name, version)
        delete_camera(change.connection, camera.name)
        change.audit("remove camera", camera.name)


def _camera_named(connection: Connection, name: str, version: str | None) -> Camera:
    for camera in list_cameras(connection):
        if camera.name == clean_name(name):
            check_version(version, camera_version(camera), "this camera")
            return camera
    raise NotFoundError(f"there is no camera named {name!r}")


def _updated(old: dict[str, Any], fields: Mapping[str, Any], allow_files: bool) -> Camera:
    """A stored password is only ever sent to the very address that it was typed with."""
    changes = dict(fields)
    for key in ("url", "substream"):
        if not (typed := (changes.get(key) or "").strip()):
            continue
        if old.get(key) and typed == redacted(old[key]):
            del changes[key]
        elif is_redacted(typed):
            raise InputError(
                f"type the password or path in place of {HIDDEN}; what is stored is not sent to a new address"
            )
        elif not (allow_files or "://" in typed or DEVICE.fullmatch(typed)):
            raise InputError(
                "the address must start with rtsp:// or http://, or be webcam:0; "
                "a file can be added only on the server, with `eigenwatch cameras add`"
            )
    return checked(Camera, old | changes).within(Path.cwd())
