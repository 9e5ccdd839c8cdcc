"""The cluster's status cache."""

from eigenwatch.storage import status
from eigenwatch.storage.redis_server import RedisServer


class RedisStatusCache(status.StatusCache):
    def __init__(self, server: RedisServer) -> None:
        self._server = server
        self._index = server.key("status")  # a search by pattern would walk the whole buffer

    def post(self, key: str, value: bytes) -> None:
        name, lifetime = self._server.key("status", key), round(1000 * status.LIFETIME)
        self._server.at_once(
            lambda redis: redis.set(name, value, px=lifetime).sadd(self._index, name).pexpire(self._index, lifetime)
        )

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self._server.ask(lambda redis: redis.get(self._server.key("status", key)))
        return value

    def under(self, prefix: str) -> list[bytes]:
        start = self._server.key("status", prefix).encode()
        names = sorted(n for n in self._server.ask(lambda redis: redis.smembers(self._index)) if n.startswith(start))
        values = self._server.ask(lambda redis: redis.mget(names)) if names else []
        if lapsed := [name for name, value in zip(names, values, strict=True) if value is None]:
            self._server.ask(lambda redis: redis.srem(self._index, *lapsed))
        return [value for value in values if value]
