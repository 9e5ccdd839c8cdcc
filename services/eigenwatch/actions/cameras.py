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
from eigenwatch.common.substreams import likely_substream
from eigenwatch.settings import Camera, checked
from eigenwatch.settings.camera import check_camera_count
from eigenwatch.storage.camera_names import name_camera
from eigenwatch.storage.cameras import (
    camera_keys,
    cameras_by_key,
    delete_camera,
    insert_camera,
    list_cameras,
    save_camera,
)
from eigenwatch.storage.database import Connection

DEVICE = re.compile(r"webcam:[^/\\]+|(/dev/video)?\d{1,2}")


def add_camera(context: SiteContext, fields: Mapping[str, Any], *, allow_files: bool) -> Camera:
    """`allow_files` is for callers who may read the server's files anyway, as a dashboard admin may not."""
    camera = updated(None, fields, allow_files=allow_files)
    with context.change() as change:
        _check_unused(change.connection, camera.name)
        if context.settings.cluster is None:
            check_camera_count(len(camera_keys(change.connection)) + 1)
        insert_camera(change.connection, camera)
        change.audit("save camera", camera.name, detail="added")
    return camera


def change_camera(
    context: SiteContext, name: str, fields: Mapping[str, Any], *, allow_files: bool, version: str | None = None
) -> Camera:
    """Whatever is left out stays. So does an address that is given back as it was shown."""
    with context.change() as change:
        key, old = stored_camera(change.connection, name, version)
        camera = updated(old, fields, allow_files=allow_files)
        changed = ", ".join(field for field, value in camera if value != getattr(old, field))
        if camera.name != old.name:
            _check_unused(change.connection, camera.name)
            name_camera(change.connection, key, camera.name)
            changed += f"; it was {old.name}"
        save_camera(change.connection, camera, key)
        change.audit("save camera", camera.name, detail=f"changed {changed or 'nothing'}")
    return camera


def remove_camera(context: SiteContext, name: str, version: str | None = None) -> None:
    """Its visits stay."""
    with context.change() as change:
        key, camera = stored_camera(change.connection, name, version)
        delete_camera(change.connection, key)
        change.audit("remove camera", camera.name)


def stored_camera(connection: Connection, name: str, version: str | None = None) -> tuple[str, Camera]:
    """With its key."""
    for key, camera in cameras_by_key(connection).items():
        if camera.name == clean_name(name):
            check_version(version, camera_version(camera), "this camera")
            return key, camera
    raise NotFoundError(f"there is no camera named {name!r}")


def _check_unused(connection: Connection, name: str) -> None:
    if any(camera.name == name for camera in list_cameras(connection)):
        raise InputError(f"there is already a camera named {name!r}; change it, or choose another name")


def updated(camera: Camera | None, fields: Mapping[str, Any], *, allow_files: bool) -> Camera:
    """A stored password is only ever sent to the address that it was typed with, or to that address's sub-stream."""
    old, changes = camera.model_dump() if camera else {}, dict(fields)
    for key in ("url", "substream"):
        if not (typed := (changes.get(key) or "").strip()):
            continue
        is_as_shown = old.get(key) and typed == redacted(old[key])
        guess = key == "substream" and likely_substream((old | changes).get("url", "").strip())
        if guess and typed == redacted(guess) and ("url" in changes or not is_as_shown):
            changes[key] = guess
        elif is_as_shown:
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
