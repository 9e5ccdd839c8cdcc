"""One member of a service's consumer group."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.errors import KafkaError
from kafka.structs import MemberState

from eigenwatch.bus.interface import Consumer, Service, Stateful, Unreadable
from eigenwatch.bus.kafka.broker import TIMEOUT_MS, KafkaBroker, hang_up
from eigenwatch.bus.kafka.checkpoints import Checkpoints
from eigenwatch.bus.kafka.dead_letters import dead_letter
from eigenwatch.bus.kafka.sender import Sender
from eigenwatch.common import metrics
from eigenwatch.common.codec import unpack
from eigenwatch.common.errors import UnavailableError
from eigenwatch.messages import TOPICS, Message, Topic

log = logging.getLogger(__name__)
READERS: dict[Topic, str] = {"frames": "detect", "faces": "recognize", "visits": "record", "models": "models"}
SESSION_SECONDS = 8  # for which a dead member keeps its partitions; brokers allow no less than 6
COMMIT_SECONDS = 5  # which is also the most work that a crash repeats
MEASURE_SECONDS = 5
HOPELESS = 30  # seconds of failure, after which a new connection is tried
LONGEST_DRAIN = 15  # seconds
POLL_MS = 1000
BATCH = 32
FILLER = ("filler", b"")
"""The header of a record that carries no message."""


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Called on the library's own thread, where nothing may block, so it only takes note."""

    happened = True

    def on_partitions_revoked(self, _: object) -> None:
        self.happened = True

    on_partitions_assigned = on_partitions_lost = on_partitions_revoked


class GroupConsumer(Consumer):
    """After any rebalance it starts again from what was committed, state included."""

    def __init__(self, topic: Topic, service: Service, broker: KafkaBroker, sender: Sender) -> None:
        self._kind, self._name, self._topic = TOPICS[topic], READERS[topic], broker.name(topic)
        self._broker, self._sender = broker, sender
        self._checkpoints = Checkpoints(service, broker, sender) if isinstance(service, Stateful) else None
        self._client: Any = None
        self._using = threading.Lock()
        self._rebalances = _Rebalances()
        self._next: dict[TopicPartition, int] = {}
        self._ends: dict[TopicPartition, int] = {}
        self._uncommitted: set[TopicPartition] = set()
        self._polled: list[tuple[Message, Any]] = []
        self._commit_at = self._measure_at = 0.0
        self._answered_at = time.monotonic()
        self._goals: Mapping[TopicPartition, int] | None = None
        self._finish_by = float("inf")
        self._expired = metrics.EXPIRED.labels(self._name)

    def poll(self) -> Sequence[Message] | None:
        with self._using:
            if self._is_finished():
                return None
            try:
                with self._broker.translated():
                    self._polled = list(self._decoded(self._fetch()))
            except UnavailableError:
                if self._goals is not None:
                    return None
                if time.monotonic() - self._answered_at > HOPELESS:
                    self._disconnect()
                raise
        return [message for message, _ in self._polled]

    def is_commit_due(self) -> bool:
        return bool(self._uncommitted) and time.monotonic() >= self._commit_at

    def commit(self) -> None:
        self._commit_at = time.monotonic() + COMMIT_SECONDS
        # After a failure, either the next commit covers this one or the partitions' next owner does the work again.
        with self._using, contextlib.suppress(KafkaError, UnavailableError):
            if self._uncommitted and not self._rebalances.happened:
                states = self._checkpoints.save(self._uncommitted) if self._checkpoints else {}
                offsets = {p: OffsetAndMetadata(self._next[p], states.get(p, ""), -1) for p in self._uncommitted}
                self._client.commit(offsets, TIMEOUT_MS)
                self._uncommitted.clear()

    def set_aside(self, message: Message, reason: str) -> None:
        record = next(record for polled, record in self._polled if polled is message)
        origin = f"{record.topic}/{record.partition}/{record.offset}"
        self._sender.send(dead_letter(record.key or b"", record.value or b"", origin, reason))

    def lag(self) -> int:
        if self._using.acquire(blocking=False):  # its own thread is busy elsewhere, perhaps for long
            try:
                with contextlib.suppress(KafkaError):
                    self._measure()
            finally:
                self._using.release()
        return sum(max(0, self._ends.get(partition, 0) - offset) for partition, offset in self._next.items())

    def finish(self, reached: Mapping[TopicPartition, int]) -> None:
        """Ends polling once it has read as far as this process wrote. The rest waits for the group."""
        self._finish_by = time.monotonic() + LONGEST_DRAIN
        self._goals = {partition: offset for partition, offset in reached.items() if partition.topic == self._topic}

    def close(self) -> None:
        with self._using:
            self._disconnect()

    def _is_finished(self) -> bool:
        if not (goals := self._goals):
            return goals is not None
        has_arrived = all(offset >= goals.get(partition, 0) for partition, offset in self._next.items())
        return (has_arrived and not self._rebalances.happened) or time.monotonic() > self._finish_by

    def _fetch(self) -> dict[TopicPartition, list[Any]]:
        self._client = client = self._client or self._connect()
        self._measure()
        fetched, deadline = client.poll(POLL_MS), time.monotonic() + 2 * SESSION_SECONDS
        # The library throws away a join that finishes between two polls, so nothing else may happen between them.
        while not fetched and client.group_metadata().state != MemberState.STABLE:
            if self._is_finished():
                return {}
            if time.monotonic() > deadline:
                raise UnavailableError(f"Kafka has not let it join the group {self._broker.name(self._name)}")
            fetched = client.poll(2 * POLL_MS)
        if self._rebalances.happened:
            self._resume()
            return {}
        return dict(fetched)

    def _connect(self) -> Any:
        client = self._broker.consumer(
            group_id=self._broker.name(self._name),
            session_timeout_ms=1000 * SESSION_SECONDS,
            heartbeat_interval_ms=1500,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            max_poll_records=BATCH,
            fetch_max_wait_ms=2 * POLL_MS,
        )
        client.subscribe([self._topic], listener=self._rebalances)
        self._answered_at = time.monotonic()
        return client

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        self._rebalances.happened = True
        self._own({})
        if client:
            hang_up(client)

    def _resume(self) -> None:
        client = self._client
        partitions = sorted(client.assignment())
        nothing = OffsetAndMetadata(0, "", -1)
        committed = {p: client.committed(p, metadata=True, timeout_ms=TIMEOUT_MS) or nothing for p in partitions}
        oldest = client.beginning_offsets(partitions, TIMEOUT_MS)
        if self._checkpoints:
            self._checkpoints.restore({partition: commit.metadata or "" for partition, commit in committed.items()})
        self._own({partition: commit.offset for partition, commit in committed.items()})
        for partition in partitions:
            if oldest[partition] > self._next[partition]:
                self._skip_to(partition, oldest[partition])
            client.seek(partition, self._next[partition])
        self._rebalances.happened, self._measure_at = False, 0
        log.info("%s reads %d partitions", self._name, len(partitions))

    def _own(self, offsets: dict[TopicPartition, int]) -> None:
        metrics.PARTITIONS.labels(self._name).inc(len(offsets) - len(self._next))
        self._next, self._uncommitted = offsets, set()

    def _measure(self) -> None:
        """Also the check on the broker: a poll comes back empty whether or not it is there."""
        if self._client and not self._rebalances.happened and time.monotonic() >= self._measure_at:
            self._ends = self._client.end_offsets(list(self._next), TIMEOUT_MS)
            self._answered_at = time.monotonic()
            self._measure_at = self._answered_at + MEASURE_SECONDS

    def _skip_to(self, partition: TopicPartition, offset: int) -> None:
        if (missed := offset - self._next[partition]) > 0:
            log.warning("%d messages expired before %s read them", missed, self._name)
            self._expired.inc(missed)
        self._next[partition] = offset
        self._uncommitted.add(partition)

    def _decoded(self, fetched: dict[TopicPartition, list[Any]]) -> Iterator[tuple[Message, Any]]:
        for partition, records in fetched.items():
            self._ends[partition] = self._client.highwater(partition) or 0
            for record in records:
                self._skip_to(partition, record.offset)
                self._next[partition] += 1
                if FILLER in record.headers:
                    continue
                try:
                    message = unpack(record.value or b"", self._kind)
                except (msgspec.DecodeError, ValueError, RecursionError) as error:
                    source = (record.key or b"nowhere")[:200].decode(errors="replace")
                    yield Unreadable(source=source, reason=f"not a valid message: {error}"[:500]), record
                else:
                    if self._checkpoints:
                        self._checkpoints.note(partition, message.key)
                    yield message, record
