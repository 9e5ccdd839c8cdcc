"""The stores and the bus of an embedded site, or of a cluster."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from eigenwatch.bus.interface import Bus
from eigenwatch.bus.memory import MemoryBus
from eigenwatch.settings import Settings
from eigenwatch.storage.buffer import Buffer
from eigenwatch.storage.database import Database, open_sqlite
from eigenwatch.storage.sql_buffer import SqlBuffer
from eigenwatch.storage.status import MemoryStatusCache, StatusCache

if TYPE_CHECKING:
    from eigenwatch.site.runtime import Runtime

DATABASE_FILE = "site.db"
MODEL_CHECK_SECONDS = 0.5


class Adapters(Protocol):
    database: Database
    buffer: Buffer
    status_cache: StatusCache

    def open_bus(self) -> Bus: ...

    def announce(self, version: int) -> None:
        """Never waits or fails: the model is already published."""

    def follow_models(self, runtime: "Runtime", refresh: Callable[[], None]) -> None:
        """Has `refresh` called soon after each model is published."""

    def probes(self) -> dict[str, Callable[[], str]]:
        """For each server, a call that describes it or raises."""

    def close(self) -> None: ...


class EmbeddedAdapters(Adapters):
    def __init__(self, folder: Path) -> None:
        self.database = open_sqlite(folder / DATABASE_FILE)
        self.buffer = SqlBuffer(self.database)
        self.status_cache = MemoryStatusCache()

    def open_bus(self) -> Bus:
        return MemoryBus()

    def announce(self, version: int) -> None:
        """An embedded site's recognizer asks the database itself."""

    def follow_models(self, runtime: "Runtime", refresh: Callable[[], None]) -> None:
        runtime.every("model reloading", MODEL_CHECK_SECONDS, refresh)

    def probes(self) -> dict[str, Callable[[], str]]:
        return {}

    def close(self) -> None:
        self.database.close()


def open_adapters(folder: Path, settings: Settings) -> Adapters:
    if settings.cluster is None:
        return EmbeddedAdapters(folder)
    from eigenwatch.site.cluster import ClusterAdapters

    return ClusterAdapters(folder, settings.cluster, settings.keep)
