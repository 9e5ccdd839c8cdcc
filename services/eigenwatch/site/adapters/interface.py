"""What differs between an embedded site and a cluster."""

from collections.abc import Callable
from typing import Protocol

from eigenwatch.bus.interface import Bus, DeadLetters
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.buffer import Buffer
from eigenwatch.storage.database import Database
from eigenwatch.storage.status import StatusCache


class Adapters(Protocol):
    database: Database
    buffer: Buffer
    status_cache: StatusCache

    def open_bus(self) -> Bus: ...

    def dead_letters(self) -> DeadLetters:
        """Raises if the site keeps none."""

    def purge_verdicts(self, runtime: Runtime) -> None:
        """Has verdicts cleared from the bus once they are recorded."""

    def announce(self, version: int) -> None:
        """Never waits or fails: the model is already published."""

    def follow_models(self, runtime: Runtime, refresh: Callable[[], None]) -> None:
        """Has `refresh` called soon after each model is published."""

    def probes(self) -> dict[str, Callable[[], str]]:
        """For each server, a call that describes it or raises."""

    def close(self) -> None: ...
