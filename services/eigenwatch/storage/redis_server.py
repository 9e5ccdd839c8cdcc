"""The connection to Redis that the buffer and the status cache share."""

from collections.abc import Callable
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.common.tls import TOO_STRICT
from eigenwatch.settings.cluster import Cluster
from eigenwatch.storage.server_address import ServerAddress

Result = TypeVar("Result")
TIMEOUT = 2  # seconds of silence; recording waits this long at most


class RedisServer:
    def __init__(self, cluster: Cluster) -> None:
        self._address, self._name = ServerAddress(cluster.redis), cluster.name
        # One retry replaces a connection that a restart closed. Every write here is safe to repeat.
        retry = Retry(NoBackoff(), 1, (redis.ConnectionError,))
        options: dict[str, Any] = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT, "retry": retry}
        if self._address.spellings[0].startswith("rediss:"):
            options["ssl_exclude_verify_flags"] = [TOO_STRICT]
        try:
            self._clients = [redis.Redis.from_url(url, **options) for url in self._address.spellings]
            self._clients[0].connection_pool.connection_class(**self._clients[0].connection_pool.connection_kwargs)
        except (ValueError, TypeError, redis.RedisError) as error:
            raise EigenwatchError(f"cluster.redis: {self._address.cause(error)}") from None

    def key(self, *parts: str) -> str:
        return ":".join((self._name, *parts))

    def ask(self, work: Callable[[Any], Result]) -> Result:
        """Gives `work` the client. Raises `UnavailableError` if Redis fails it."""
        clients = self._clients
        try:
            try:
                return work(clients[0])
            except redis.AuthenticationError:
                self._clients = clients[::-1]
                return work(clients[-1])
        except redis.RedisError as error:
            cause = self._address.cause(error)
            raise UnavailableError(f"Redis at {self._address.place} is unavailable: {cause}") from None

    def at_once(self, commands: Callable[[Any], object]) -> None:
        """Sends what `commands` queues as one transaction."""

        def work(client: Any) -> None:
            commands(pipeline := client.pipeline())
            pipeline.execute()

        self.ask(work)

    def describe(self) -> str:
        memory = self.ask(lambda client: client.info("memory"))
        return f"{self._address.place}, {memory['used_memory'] / 1e6:.0f} MB in use"

    def close(self) -> None:
        for client in self._clients:
            client.close()
