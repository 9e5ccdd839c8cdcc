"""A stateful service's state, committed together with its offsets.

The state goes to a topic first, and the commit then names its place there. So the two change in one step,
and a consumer that has lost its partitions cannot change either.
"""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from kafka import TopicPartition

from eigenwatch.bus.interface import Stateful
from eigenwatch.bus.kafka.broker import TIMEOUT_MS, KafkaBroker, hang_up
from eigenwatch.bus.kafka.sender import Parcel, Sender
from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.errors import UnavailableError

log = logging.getLogger(__name__)
READ_SECONDS = 10


class Checkpoints:
    def __init__(self, service: Stateful, broker: KafkaBroker, sender: Sender) -> None:
        self._service, self._broker, self._sender = service, broker, sender
        self._keys: dict[TopicPartition, set[str]] = defaultdict(set)

    def note(self, partition: TopicPartition, key: str) -> None:
        self._keys[partition].add(key)

    def save(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, str]:
        """The text to commit with each partition's offset."""
        parcels = {}
        for partition in partitions:
            states = {key: self._service.save(key) for key in self._keys[partition]}
            if (parcel := Parcel("state", _key(partition), pack(states))).is_too_large:
                log.warning("the state of partition %d is too large to save; add partitions", partition.partition)
            else:
                self._sender.send(parcel)
                parcels[partition] = parcel
        self._sender.flush()
        return {partition: "{}:{}".format(*parcel.place) for partition, parcel in parcels.items() if parcel.place}

    def restore(self, committed: Mapping[TopicPartition, str]) -> None:
        """Leaves the service with the state that was committed for these partitions, and no other."""
        saved = self._read(committed)
        for key in set().union(*self._keys.values()):
            self._service.restore(key, None)
        self._keys.clear()
        for partition, value in saved.items():
            try:
                for key, state in unpack(value, dict[str, bytes]).items():
                    self._service.restore(key, state)
                    self.note(partition, key)
            except msgspec.DecodeError as error:
                log.warning("the state of partition %d cannot be read: %s", partition.partition, error)

    def _read(self, committed: Mapping[TopicPartition, str]) -> dict[TopicPartition, bytes]:
        places = {each: found for each, text in committed.items() if (found := re.fullmatch(r"(\d+):(\d+)", text))}
        if not places:
            return {}
        reader, topic = self._broker.consumer(fetch_max_wait_ms=10), self._broker.name("state")
        try:
            records = {p: _record_at(reader, TopicPartition(topic, int(at[1])), int(at[2])) for p, at in places.items()}
        finally:
            hang_up(reader)
        return {each: record.value for each, record in records.items() if record and record.key == _key(each)}


def _key(partition: TopicPartition) -> bytes:
    return f"{partition.topic}/{partition.partition}".encode()


def _record_at(reader: Any, partition: TopicPartition, offset: int) -> Any:
    """None if it has expired."""
    reader.assign([partition])
    deadline = time.monotonic() + READ_SECONDS
    while time.monotonic() < deadline:
        first, end = (ask([partition], TIMEOUT_MS)[partition] for ask in (reader.beginning_offsets, reader.end_offsets))
        if not first <= offset < end:
            return None
        reader.seek(partition, offset)
        if records := reader.poll(1000, max_records=1).get(partition):
            return records[0] if records[0].offset == offset else None
    raise UnavailableError("Kafka has not handed over the tracker's saved state")
