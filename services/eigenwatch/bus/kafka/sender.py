"""A bounded queue in front of kafka-python's producer, whose own has no limit."""

import contextlib
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from kafka import TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError

from eigenwatch.bus.kafka.broker import KafkaBroker
from eigenwatch.bus.kafka.topics import MOST_MESSAGE_BYTES, TopicName
from eigenwatch.common import metrics
from eigenwatch.common.errors import UnavailableError
from eigenwatch.common.retrying import Retries

CAPACITY_BYTES = 32_000_000
OVERHEAD = 1000  # bytes charged for each parcel, which also bounds their number
BATCH_BYTES = 4_000_000
PACE = 0.1  # seconds between batches: a request costs both ends far more than a message in it
SLOW = 3  # seconds, after which the broker is said to be holding us up
HOPELESS = 30  # seconds, after which a new connection is tried


@dataclass(eq=False, slots=True)
class Parcel:
    topic: TopicName
    key: bytes
    value: bytes
    headers: list[tuple[str, bytes]] = field(default_factory=list)
    is_expendable: bool = False
    number: int = 0
    place: tuple[int, int] | None = None
    """Its partition and offset, once confirmed."""

    @property
    def size(self) -> int:
        return len(self.value) + OVERHEAD

    @property
    def is_too_large(self) -> bool:
        return len(self.value) > MOST_MESSAGE_BYTES


class Sender:
    """Sends parcels in order, again and again until each is confirmed. It connects when first given one."""

    def __init__(self, broker: KafkaBroker) -> None:
        self._broker = broker
        self._changed = threading.Condition()
        self._hurry, self._ended = threading.Event(), threading.Event()
        self._queue: deque[Parcel] = deque()
        self._batch: list[Parcel] = []
        self._bytes = self._count = 0
        self._may_wait = True
        self._producer: Any = None
        self._thread = threading.Thread(target=self._run, name="sender", daemon=True)
        self._retries = Retries("sending")
        self.reached: dict[TopicPartition, int] = {}
        """For each partition, the offset after our last confirmed parcel."""

    @property
    def problem(self) -> str | None:
        """What is holding parcels up."""
        return self._retries.problem

    def send(self, parcel: Parcel) -> None:
        """Waits for room."""
        with self._changed:
            self._changed.wait_for(lambda: self._bytes < CAPACITY_BYTES or not self._may_wait)
            self._add(parcel)

    def offer(self, parcel: Parcel) -> int:
        """Never waits. Returns how many were shed to make room."""
        with self._changed:
            shed = self._shed(parcel.key, parcel.size) if self._bytes >= CAPACITY_BYTES else 0
            if self._bytes >= 4 * CAPACITY_BYTES:  # nothing but each camera's last frame, and end markers
                return shed + 1
            self._add(parcel)
            return shed

    def flush(self, seconds: float = SLOW) -> None:
        with self._changed:
            last = self._count

            def is_done() -> bool:
                oldest = self._batch or self._queue
                return not oldest or oldest[0].number > last

            if not is_done():
                self._hurry.set()
            if not self._changed.wait_for(is_done, seconds):
                raise UnavailableError(self.problem or "Kafka has not confirmed what was sent")

    def stop_waiting(self) -> None:
        with self._changed:
            self._may_wait = False
            self._changed.notify_all()

    def close(self) -> None:
        """What is not confirmed by now is abandoned."""
        self._ended.set()
        self._hurry.set()
        self.stop_waiting()
        if self._count:
            self._thread.join(SLOW)

    def _add(self, parcel: Parcel) -> None:
        parcel.number = self._count = self._count + 1
        self._queue.append(parcel)
        self._bytes += parcel.size
        if self._count == 1:
            self._thread.start()
        elif len(self._queue) == 1:
            self._changed.notify_all()

    def _shed(self, key: bytes, room: int) -> int:
        """Only the camera's own frames give way, the oldest first, so a busy one cannot silence a quiet one."""
        shed = []
        for parcel in self._queue:
            if room <= 0:
                break
            if parcel.is_expendable and parcel.key == key:
                shed.append(parcel)
                room -= parcel.size
        for parcel in shed:
            self._queue.remove(parcel)
            self._bytes -= parcel.size
        return len(shed)

    def _run(self) -> None:
        while self._take_batch():
            try:
                self._deliver()
            except Exception as error:  # whatever the library raised, the batch must not be lost
                if not self._ended.is_set():
                    self._retries.failed(error)
                self._disconnect()
                self._ended.wait(self._retries.pause)
            else:
                self._retries.succeeded()
                if self._bytes < BATCH_BYTES:
                    self._hurry.wait(PACE)
                    self._hurry.clear()
        self._disconnect()

    def _take_batch(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._batch or self._queue or self._ended.is_set())
            size = sum(parcel.size for parcel in self._batch)
            while self._queue and size < BATCH_BYTES:
                self._batch.append(self._queue.popleft())
                size += self._batch[-1].size
        return not self._ended.is_set()

    def _deliver(self) -> None:
        self._producer = producer = self._producer or self._broker.producer()
        with self._broker.translated():
            futures = [producer.send(self._broker.name(p.topic), p.value, p.key, p.headers) for p in self._batch]
        try:
            self._await(futures)
        finally:
            self._settle(futures)

    def _await(self, futures: list[Any]) -> None:
        began = time.monotonic()
        while not self._ended.is_set():
            with contextlib.suppress(KafkaTimeoutError):
                self._producer.flush(0.5)
            waited = time.monotonic() - began
            if waited > HOPELESS or all(future.is_done for future in futures):
                break
            if waited > SLOW and not self.problem:
                self._retries.failed(UnavailableError("Kafka is not confirming what is sent to it"))
        with self._broker.translated():
            for future in futures:
                future.get(0)

    def _settle(self, futures: list[Any]) -> None:
        """Whatever follows the first failure is sent again too, to keep the order."""
        with self._changed:
            confirmed = next((i for i, future in enumerate(futures) if not future.succeeded()), len(futures))
            for parcel, future in zip(self._batch[:confirmed], futures, strict=False):
                parcel.place = future.value.partition, future.value.offset
                self.reached[future.value.topic_partition] = future.value.offset + 1
                self._bytes -= parcel.size
                metrics.SENT_BYTES.labels(parcel.topic).inc(len(parcel.value))
            del self._batch[:confirmed]
            self._changed.notify_all()

    def _disconnect(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            # `close` alone flushes first, and with the broker down raises before it has closed anything.
            producer._sender.force_close()
            producer._sender.join(SLOW)
            with contextlib.suppress(KafkaError):
                producer.close(0)
