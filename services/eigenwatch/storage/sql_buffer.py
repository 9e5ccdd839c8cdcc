"""The embedded buffer, kept in the site's database so that it survives a restart."""

from collections.abc import Iterable, Iterator

from sqlalchemy import func, select

from eigenwatch.common.codec import pack, unpack
from eigenwatch.storage.buffer import Buffer, BufferEntry, Slot
from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.tables import buffer


class SqlBuffer(Buffer):
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, entries: Iterable[tuple[BufferEntry, bytes]]) -> None:
        rows = [
            {"id": entry.id, "camera": entry.camera, "group": entry.group, "stored": entry.stored}
            | {"entry": (packed := pack(entry)), "crop": crop, "size": len(packed) + len(crop)}
            for entry, crop in entries
        ]
        if rows:
            with self._database.write() as connection:
                connection.execute(buffer.insert().prefix_with("OR REPLACE"), rows)

    def entries(self) -> Iterator[BufferEntry]:
        with self._database.read() as connection:
            for packed in connection.scalars(select(buffer.c.entry).order_by(buffer.c.stored, buffer.c.id)):
                yield unpack(packed, BufferEntry)

    def find(self, ids: Iterable[str]) -> Iterator[BufferEntry]:
        for batch in batches(ids):
            with self._database.read() as connection:
                found = connection.scalars(select(buffer.c.entry).where(buffer.c.id.in_(batch))).all()
            yield from (unpack(packed, BufferEntry) for packed in found)

    def crop(self, id: str) -> bytes | None:
        with self._database.read() as connection:
            crop: bytes | None = connection.scalar(select(buffer.c.crop).where(buffer.c.id == id))
        return crop

    def slots(self) -> list[Slot]:
        query = select(*buffer.c[Slot._fields]).order_by(buffer.c.stored, buffer.c.id)
        with self._database.read() as connection:
            return [Slot(*row) for row in connection.execute(query)]

    def count_since(self, stored: float) -> int:
        with self._database.read() as connection:
            return connection.scalar(select(func.count()).where(buffer.c.stored > stored)) or 0

    def remove(self, ids: Iterable[str]) -> None:
        for batch in batches(ids):
            with self._database.write() as connection:
                connection.execute(buffer.delete().where(buffer.c.id.in_(batch)))
