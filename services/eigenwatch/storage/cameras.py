"""The site's cameras. Each is stored under its key, which `camera_names` explains."""

import itertools
from collections.abc import Sequence

from sqlalchemy import Connection, select

from eigenwatch.common.names import derived_id
from eigenwatch.settings import Camera
from eigenwatch.storage.camera_names import name_camera, read_camera_names
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tables import cameras


def cameras_to_run(connection: Connection) -> list[Camera]:
    """With keys for names, so that a rename disturbs nothing that is running."""
    stored = connection.scalars(select(cameras.c.settings).order_by(cameras.c.name))
    return [Camera.model_validate(settings) for settings in stored]


def cameras_by_key(connection: Connection) -> dict[str, Camera]:
    names = read_camera_names(connection)
    return {
        each.name: each.model_copy(update={"name": names.name_of(each.name)}) for each in cameras_to_run(connection)
    }


def list_cameras(connection: Connection) -> list[Camera]:
    return sorted(cameras_by_key(connection).values(), key=lambda camera: camera.name)


def camera_keys(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cameras.c.name)))


def camera_key(connection: Connection, name: str) -> str:
    """Of the camera that has this name or had it, a stored one first. Any other name is its own key."""
    keys, stored = read_camera_names(connection).keys_of(name), camera_keys(connection)
    return min(keys, key=lambda key: key not in stored)


def insert_camera(connection: Connection, camera: Camera) -> None:
    """It takes over the visits of a removed camera of the same name, but never those of a renamed one."""
    names = read_camera_names(connection)
    taken = names.current.keys() | camera_keys(connection)
    same = (key for key in names.keys_of(camera.name) if names.name_of(key) == camera.name)
    numbered = (f"{camera.name[:90].strip()} #{number}" for number in itertools.count(2))
    key = next(itertools.chain(same, (key for key in numbered if key not in taken)))
    save_camera(connection, camera, key)
    name_camera(connection, key, camera.name)


def save_camera(connection: Connection, camera: Camera, key: str | None = None) -> None:
    """Under `key`, or its name."""
    key = key or camera.name
    delete_camera(connection, key)
    connection.execute(cameras.insert().values(name=key, settings=camera.model_dump(mode="json") | {"name": key}))


def delete_camera(connection: Connection, key: str) -> None:
    connection.execute(cameras.delete().where(cameras.c.name == key))


def seed_cameras(connection: Connection, seeds: Sequence[Camera], *, complete: bool) -> None:
    """Applies what changed in the settings since last time, and so keeps edits made in the dashboard.

    With `complete`, a camera that has left the settings is removed.
    """
    before, stored = get_state(connection, "seeded_cameras", {}), cameras_by_key(connection)
    now = {}
    for camera in seeds:
        key = camera.name if camera.name in before else camera_key(connection, camera.name)
        now[key] = {field: derived_id(value) for field, value in camera}
        old = before.get(key, {})
        if changes := {field: value for field, value in camera if old.get(field) != now[key][field]}:
            save_camera(connection, stored.get(key, camera).model_copy(update=changes), key)
    if complete:
        connection.execute(cameras.delete().where(cameras.c.name.in_(before.keys() - now.keys())))
    if (seeded := now if complete else before | now) != before:
        set_state(connection, "seeded_cameras", seeded)
