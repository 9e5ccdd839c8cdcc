"""The cameras of a `run` that was given sources of its own."""

from collections.abc import Sequence

from eigenwatch.settings import Camera
from eigenwatch.storage.cameras import camera_key, cameras_to_run
from eigenwatch.storage.database import Database


class GivenCameras:
    """Call it for the cameras to run. Whatever is done to a stored camera that runs here takes effect.

    A source with a stored camera's name is that camera, at another address until its own is changed.
    With `runs_new`, cameras that are added from now on run too.
    """

    def __init__(self, database: Database, given: Sequence[Camera], *, runs_new: bool) -> None:
        self._database, self._runs_new = database, runs_new
        with database.read() as connection:
            self._at_start = {camera.name: camera.url for camera in cameras_to_run(connection)}
            self._given = {camera_key(connection, camera.name): camera for camera in given}

    @property
    def keys(self) -> list[str]:
        """Of the cameras that run from a given address."""
        return list(self._given)

    def __call__(self) -> list[Camera]:
        with self._database.read() as connection:
            stored = {camera.name: camera for camera in cameras_to_run(connection)}
        urls = {key: camera.url for key, camera in stored.items()}
        for key in self.keys:
            if urls.get(key) != self._at_start.get(key):
                del self._given[key]
                self._at_start.pop(key, None)
        self._at_start = {key: url for key, url in self._at_start.items() if key in stored}
        new = [camera for key, camera in stored.items() if self._runs_new and key not in self._at_start]
        return [*(_overlaid(stored.get(key, given), given, key) for key, given in self._given.items()), *new]


def _overlaid(stored: Camera, given: Camera, key: str) -> Camera:
    fields = {field: getattr(given, field) for field in given.model_fields_set} | {"name": key}
    return stored.model_copy(update=fields if given.url == stored.url else {"substream": given.substream} | fields)
