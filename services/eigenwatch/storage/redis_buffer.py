"""The cluster's buffer. Faces have keys of their own, so they expire even while no service runs."""

import itertools
import time
from collections.abc import Iterable, Iterator
from functools import partial
from operator import methodcaller
from typing import Any

from eigenwatch.common.codec import pack, unpack
from eigenwatch.storage.buffer import Buffer, BufferEntry, Slot
from eigenwatch.storage.database import batches
from eigenwatch.storage.redis_server import RedisServer

GRACE = 60  # seconds that a key outlives its limit, so that upkeep usually removes it first


class RedisBuffer(Buffer):
    def __init__(self, server: RedisServer, lifetime: float) -> None:
        self._server, self._lifetime = server, lifetime
        self._order, self._slots = server.key("buffer", "order"), server.key("buffer", "slots")
        self._entry, self._crop = partial(server.key, "entry"), partial(server.key, "crop")

    def put(self, entries: Iterable[tuple[BufferEntry, bytes]]) -> None:
        remaining = iter(entries)
        while batch := list(itertools.islice(remaining, 200)):
            self._server.at_once(partial(self._put, batch))

    def entries(self) -> Iterator[BufferEntry]:
        ids = self._server.ask(methodcaller("zrange", self._order, 0, -1))
        yield from self.find(id.decode() for id in ids)

    def find(self, ids: Iterable[str]) -> Iterator[BufferEntry]:
        for batch in batches(ids):
            found = self._server.ask(methodcaller("mget", [self._entry(id) for id in batch]))
            yield from (unpack(packed, BufferEntry) for packed in found if packed)

    def crop(self, id: str) -> bytes | None:
        crop: bytes | None = self._server.ask(methodcaller("get", self._crop(id)))
        return crop

    def slots(self) -> list[Slot]:
        return sorted(unpack(packed, Slot) for packed in self._server.ask(methodcaller("hvals", self._slots)))

    def count_since(self, stored: float) -> int:
        return int(self._server.ask(methodcaller("zcount", self._order, f"({float(stored)!r}", "+inf")))

    def remove(self, ids: Iterable[str]) -> None:
        for batch in batches(ids):
            self._server.at_once(partial(self._remove, batch))

    def _put(self, entries: list[tuple[BufferEntry, bytes]], redis: Any) -> None:
        for entry, crop in entries:
            packed, seconds = pack(entry), round(max(0, entry.stored + self._lifetime - time.time())) + GRACE
            slot = Slot(entry.stored, entry.id, entry.camera, entry.group, len(packed) + len(crop))
            redis.set(self._entry(entry.id), packed, ex=seconds).set(self._crop(entry.id), crop, ex=seconds)
            redis.zadd(self._order, {entry.id: entry.stored}).hset(self._slots, entry.id, pack(slot))
        for index in (self._order, self._slots):
            redis.expire(index, round(self._lifetime) + 2 * GRACE)

    def _remove(self, ids: list[str], redis: Any) -> None:
        redis.delete(*map(self._entry, ids), *map(self._crop, ids))
        redis.zrem(self._order, *ids).hdel(self._slots, *ids)
