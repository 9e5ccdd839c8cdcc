"""What each camera's faces have shown of its turn, kept in the database for the next start and the next replica."""

from eigenwatch.common.names import derived_id
from eigenwatch.pipeline.ingest.view import Sighting
from eigenwatch.settings import Camera
from eigenwatch.storage.database import Database
from eigenwatch.storage.state import get_state, set_state


class KnownTurns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: dict[str, tuple[Sighting, ...]] = {}

    def load(self, camera: Camera) -> tuple[Sighting, ...]:
        with self._database.read() as connection:
            stored = tuple(Sighting(*each) for each in get_state(connection, _key(camera), []))
        self._stored[camera.name] = stored
        return stored

    def save(self, camera: Camera, sightings: tuple[Sighting, ...]) -> None:
        """Costs nothing unless they have changed since `load`."""
        if sightings != self._stored[camera.name]:
            with self._database.write() as connection:
                set_state(connection, _key(camera), [list(each) for each in sightings])
            self._stored[camera.name] = sightings


def _key(camera: Camera) -> str:
    return f"turn/{derived_id(camera.name, camera.address)}"
