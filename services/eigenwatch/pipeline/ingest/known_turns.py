"""How each camera is mounted, kept in the database for the next start and the next replica."""

import msgspec

from eigenwatch.common.names import derived_id
from eigenwatch.pipeline.ingest.mounting import Mounting
from eigenwatch.settings.camera import Camera, is_live
from eigenwatch.storage.database import Database
from eigenwatch.storage.state import get_state, set_state


class KnownTurns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: dict[str, Mounting] = {}

    def load(self, camera: Camera) -> Mounting:
        with self._database.read() as connection:
            self._stored[camera.name] = stored = msgspec.convert(get_state(connection, _key(camera), {}), Mounting)
        return stored

    def save(self, camera: Camera, mounting: Mounting) -> None:
        """Costs nothing unless it has changed. A file's is not kept, as another may take its name."""
        if mounting != self._stored.get(camera.name) and is_live(camera.url):
            with self._database.write() as connection:
                set_state(connection, _key(camera), msgspec.to_builtins(mounting))
            self._stored[camera.name] = mounting


def _key(camera: Camera) -> str:
    return f"turn/{derived_id(camera.name, camera.address)}"
