"""The site's cameras."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from eigenwatch.common.names import derived_id
from eigenwatch.settings import Camera
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tables import cameras


def list_cameras(connection: Connection) -> list[Camera]:
    stored = connection.scalars(select(cameras.c.settings).order_by(cameras.c.name))
    return [Camera.model_validate(settings) for settings in stored]


def camera_names(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cameras.c.name)))


def save_camera(connection: Connection, camera: Camera) -> None:
    delete_camera(connection, camera.name)
    connection.execute(cameras.insert().values(name=camera.name, settings=camera.model_dump(mode="json")))


def delete_camera(connection: Connection, name: str) -> None:
    connection.execute(cameras.delete().where(cameras.c.name == name))


def seed_cameras(connection: Connection, seeds: Sequence[Camera], *, complete: bool) -> None:
    """Applies what changed in the settings since last time, and so keeps edits made in the dashboard.

    With `complete`, a camera that has left the settings is removed.
    """
    before = get_state(connection, "seeded_cameras", {})
    now = {camera.name: {key: derived_id(value) for key, value in camera} for camera in seeds}
    stored = {camera.name: camera for camera in list_cameras(connection)}
    for camera in seeds:
        old = before.get(camera.name, {})
        if changes := {key: value for key, value in camera if old.get(key) != now[camera.name][key]}:
            save_camera(connection, stored.get(camera.name, camera).model_copy(update=changes))
    if complete:
        connection.execute(cameras.delete().where(cameras.c.name.in_(before.keys() - now.keys())))
    if (seeded := now if complete else before | now) != before:
        set_state(connection, "seeded_cameras", seeded)
