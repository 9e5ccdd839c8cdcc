"""What cameras are called.

Visits, messages, leases, learned domains and entities know a camera by its key, which is the name that it was added
with and never changes. So a rename writes one row here, and a camera that was never renamed has none.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from eigenwatch.storage.tables import camera_names


@dataclass(frozen=True)
class CameraNames:
    current: dict[str, str]
    """By key."""
    former: list[tuple[str, str]]
    """Keys and names."""

    def name_of(self, key: str) -> str:
        return self.current.get(key, key)

    def keys_of(self, name: str) -> list[str]:
        """The cameras that have this name, which may include removed ones, or else those that had it. Never none."""
        having = [key for key, each in self.current.items() if each == name] + [name] * (name not in self.current)
        had = [key for key, each in self.former if each == name]
        return [*having, *had] if having == [name] else having or [name, *had]

    def answers_to(self, key: str) -> set[str]:
        """Its name, and those of its former ones that no other camera has been given."""
        former = {key, *(name for each, name in self.former if each == key)}
        return {self.name_of(key)} | (former - set(self.current.values()))


def read_camera_names(connection: Connection) -> CameraNames:
    rows = connection.execute(select(camera_names)).all()
    current = {row.camera: row.name for row in rows if row.is_current}
    return CameraNames(current, [(row.camera, row.name) for row in rows if not row.is_current])


def name_camera(connection: Connection, key: str, name: str) -> None:
    """The name stops being a former name of any other."""
    columns = camera_names.c
    connection.execute(camera_names.update().where(columns.camera == key).values(is_current=False))
    connection.execute(camera_names.delete().where(columns.name == name, ~columns.is_current))
    connection.execute(camera_names.insert().values(camera=key, name=name, is_current=True))


def name_in_sql(key: Any) -> Any:
    name = select(camera_names.c.name).where(camera_names.c.camera == key, camera_names.c.is_current)
    return func.coalesce(name.scalar_subquery(), key)
