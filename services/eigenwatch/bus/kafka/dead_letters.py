"""Messages that were set aside: the bytes as they came, with headers that say from where and why."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

from kafka import TopicPartition

from eigenwatch.bus.interface import DeadLetter, DeadLetters
from eigenwatch.bus.kafka.broker import TIMEOUT_MS, KafkaBroker, hang_up
from eigenwatch.bus.kafka.sender import Parcel, Sender
from eigenwatch.bus.kafka.topics import MOST_MESSAGE_BYTES
from eigenwatch.common.errors import UnavailableError
from eigenwatch.messages import Topic

MOST_TEXT = 2000
READ_SECONDS = 30
REPLAYED: dict[str, Topic] = {"faces": "faces", "visits": "visits"}
"""A frame is no use once the tracker has moved on, and must leave the disk soon, so its bytes are not kept."""


def dead_letter(key: bytes, value: bytes, origin: str, reason: str) -> Parcel:
    """`origin` is a topic's full name, with a partition and an offset if the message had them."""
    headers = [("origin", origin.encode()), ("reason", reason[:MOST_TEXT].encode(errors="replace"))]
    kept = value[:MOST_MESSAGE_BYTES] if _topic(origin) in REPLAYED else b""
    return Parcel("dead-letters", key[:MOST_TEXT], kept, headers)


class KafkaDeadLetters(DeadLetters):
    def __init__(self, broker: KafkaBroker) -> None:
        self._broker = broker

    def list(self) -> Sequence[DeadLetter]:
        return [_described(record) for record in _records(self._broker)]

    def replay(self) -> Sequence[DeadLetter]:
        letters, end = [], 0
        with contextlib.closing(Sender(self._broker)) as sender:
            for record in _records(self._broker):
                letters.append(letter := _described(record))
                end = record.offset + 1
                if letter.is_replayable:
                    sender.send(Parcel(REPLAYED[letter.topic], record.key, record.value))
            sender.flush(READ_SECONDS)
        if letters:
            with self._broker.admin() as admin:
                admin.delete_records({_partition(self._broker): end})
        return letters


def _records(broker: KafkaBroker) -> Iterator[Any]:
    """Those that are there when it begins."""
    reader, partition = broker.consumer(fetch_max_wait_ms=10), _partition(broker)
    try:
        with broker.translated():
            reader.assign([partition])
            end, deadline = reader.end_offsets([partition], TIMEOUT_MS)[partition], time.monotonic() + READ_SECONDS
            while reader.position(partition) < end:
                if time.monotonic() > deadline:
                    raise UnavailableError("Kafka has not handed over the dead letters")
                yield from (record for record in reader.poll(1000).get(partition, []) if record.offset < end)
    finally:
        hang_up(reader)


def _described(record: Any) -> DeadLetter:
    headers = {name: value.decode(errors="replace") for name, value in record.headers}
    topic = _topic(headers.get("origin", ""))
    return DeadLetter(
        at=record.timestamp / 1000,
        topic=topic,
        camera=(record.key or b"").decode(errors="replace"),
        reason=headers.get("reason", ""),
        is_replayable=topic in REPLAYED and bool(record.value),
    )


def _topic(origin: str) -> str:
    return origin.partition("/")[0].rpartition(".")[2]


def _partition(broker: KafkaBroker) -> TopicPartition:
    return TopicPartition(broker.name("dead-letters"), 0)
