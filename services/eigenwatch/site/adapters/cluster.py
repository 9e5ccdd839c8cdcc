"""A cluster's adapters: Kafka, Redis and PostgreSQL."""

import logging
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eigenwatch.bus.interface import Bus, DeadLetters
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.messages import ModelPublished
from eigenwatch.settings.cluster import Cluster
from eigenwatch.settings.learning import Keep
from eigenwatch.site.adapters.embedded import DATABASE_FILE
from eigenwatch.site.adapters.interface import Adapters
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.postgres import open_postgres
from eigenwatch.storage.redis_buffer import RedisBuffer
from eigenwatch.storage.redis_server import RedisServer
from eigenwatch.storage.redis_status import RedisStatusCache

if TYPE_CHECKING:
    from eigenwatch.bus.kafka.broker import KafkaBroker

log = logging.getLogger(__name__)
MODEL_CHECK_SECONDS = 1.5  # in case an announcement is lost or late


class ClusterAdapters(Adapters):
    """Only the database is needed at once. Most commands never load Kafka's client."""

    def __init__(self, folder: Path, cluster: Cluster, keep: Keep) -> None:
        self._folder, self._cluster = folder, cluster
        self._redis = RedisServer(cluster)
        self.database = self._postgres = open_postgres(cluster.database)
        self.buffer = RedisBuffer(self._redis, keep.unknown_hours * 3600)
        self.status_cache = RedisStatusCache(self._redis)
        self._announcer: Bus | None = None
        self._opening = threading.Lock()

    @cached_property
    def _broker(self) -> "KafkaBroker":
        from eigenwatch.bus.kafka.broker import KafkaBroker

        return KafkaBroker(self._cluster, self._folder)

    def open_bus(self) -> Bus:
        from eigenwatch.bus.kafka.bus import KafkaBus

        return KafkaBus(self._broker)

    def dead_letters(self) -> DeadLetters:
        from eigenwatch.bus.kafka.dead_letters import KafkaDeadLetters

        return KafkaDeadLetters(self._broker)

    def purge_verdicts(self, runtime: Runtime) -> None:
        from eigenwatch.bus.kafka.purging import VerdictPurge
        from eigenwatch.bus.kafka.topics import purge_seconds

        runtime.every("purging verdicts", purge_seconds(self._cluster.kafka), VerdictPurge(self._broker))

    def announce(self, version: int) -> None:
        try:
            with self._opening:
                self._announcer = self._announcer or self.open_bus()
                self._announcer.offer(ModelPublished(version=version))
        except EigenwatchError as error:
            log.warning("model %d was not announced, so recognizers will find it a little later: %s", version, error)

    def follow_models(self, runtime: Runtime, refresh: Callable[[], None]) -> None:
        from eigenwatch.bus.kafka.announcements import Announcements

        announcements = Announcements(self._broker)
        runtime.on_stop(announcements.close)
        runtime.every("listening for models", 0.2, lambda: refresh() if announcements.heard() else None)
        runtime.every("model reloading", MODEL_CHECK_SECONDS, refresh)

    def probes(self) -> dict[str, Callable[[], str]]:
        leftover = {"embedded data": self._leftover} if (self._folder / DATABASE_FILE).exists() else {}
        return leftover | {
            "postgresql": self._postgres.describe,
            "redis": self._redis.describe,
            "kafka": lambda: self._broker.describe(),
        }

    def _leftover(self) -> str:
        raise EigenwatchError(
            f"{self._folder / DATABASE_FILE} is from before this site joined a cluster, and no erasure reaches it; "
            "delete it once its backup is restored"
        )

    def close(self) -> None:
        if self._announcer:
            self._announcer.disconnect()
        self._redis.close()
        self.database.close()
