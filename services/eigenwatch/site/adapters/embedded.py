"""An embedded site's adapters: SQLite and memory."""

from collections.abc import Callable
from pathlib import Path

from eigenwatch.bus.interface import Bus, DeadLetters
from eigenwatch.bus.memory import MemoryBus
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.site.adapters.interface import Adapters
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.database import open_sqlite
from eigenwatch.storage.sql_buffer import SqlBuffer
from eigenwatch.storage.status import MemoryStatusCache

DATABASE_FILE = "site.db"
MODEL_CHECK_SECONDS = 0.5


class EmbeddedAdapters(Adapters):
    def __init__(self, folder: Path) -> None:
        self.database = open_sqlite(folder / DATABASE_FILE)
        self.buffer = SqlBuffer(self.database)
        self.status_cache = MemoryStatusCache()

    def open_bus(self) -> Bus:
        return MemoryBus()

    def dead_letters(self) -> DeadLetters:
        raise EigenwatchError("only a cluster keeps dead letters; an embedded site logs why it set a message aside")

    def purge_verdicts(self, runtime: Runtime) -> None:
        """A queue in memory keeps nothing that it has handed over."""

    def announce(self, version: int) -> None:
        """An embedded site's recognizer asks the database itself."""

    def follow_models(self, runtime: Runtime, refresh: Callable[[], None]) -> None:
        runtime.every("model reloading", MODEL_CHECK_SECONDS, refresh)

    def probes(self) -> dict[str, Callable[[], str]]:
        return {}

    def close(self) -> None:
        self.database.close()
