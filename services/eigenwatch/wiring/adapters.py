"""The stores and the bus of an embedded site, or of a cluster."""

from collections.abc import Callable
from pathlib import Path

from eigenwatch.bus.interface import Bus
from eigenwatch.bus.memory import MemoryBus
from eigenwatch.settings import Settings
from eigenwatch.storage.board import Board, MemoryBoard
from eigenwatch.storage.buffer import Buffer
from eigenwatch.storage.database import Database, open_sqlite
from eigenwatch.storage.sql_buffer import SqlBuffer

DATABASE_FILE = "site.db"


class Adapters:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.database: Database = open_sqlite(folder / DATABASE_FILE)
        self.buffer: Buffer = SqlBuffer(self.database)
        self.board: Board = MemoryBoard()

    def open_bus(self) -> Bus:
        return MemoryBus()

    def announce(self, version: int) -> None:
        """An embedded site's recognizer asks the database itself."""

    def probes(self) -> dict[str, Callable[[], str]]:
        """For each server, a call that describes it or raises."""
        return {}

    def close(self) -> None:
        self.database.close()
