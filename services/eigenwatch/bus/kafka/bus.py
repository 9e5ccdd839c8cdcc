"""The bus on Kafka. Nothing connects until it is used, so a service can start before its broker."""

import contextlib
import logging
from collections import defaultdict

from eigenwatch.bus.interface import Bus, Consumer, Service
from eigenwatch.bus.kafka.broker import KafkaBroker
from eigenwatch.bus.kafka.consumer import READERS, GroupConsumer
from eigenwatch.bus.kafka.dead_letters import dead_letter
from eigenwatch.bus.kafka.sender import Parcel, Sender
from eigenwatch.bus.kafka.topics import MOST_MESSAGE_BYTES
from eigenwatch.common import metrics
from eigenwatch.common.codec import pack
from eigenwatch.common.errors import UnavailableError
from eigenwatch.messages import Frame, Message, Topic

log = logging.getLogger(__name__)


def _parcel(message: Message, is_expendable: bool = False) -> Parcel:
    return Parcel(message.topic, message.key.encode(), pack(message), is_expendable=is_expendable)


class KafkaBus(Bus):
    def __init__(self, broker: KafkaBroker) -> None:
        self._broker, self._sender = broker, Sender(broker)
        self._consumers: dict[Topic, list[GroupConsumer]] = defaultdict(list)

    def publish(self, message: Message) -> None:
        if (parcel := _parcel(message)).is_too_large:
            reason = f"over the limit of {MOST_MESSAGE_BYTES // 10**6} MB"
            log.error("a message from %s was set aside: %s", message.key, reason)
            metrics.DEAD_LETTERS.labels(READERS[message.topic]).inc()
            parcel = dead_letter(parcel.key, b"", self._broker.name(message.topic), reason)
        self._sender.send(parcel)

    def offer(self, message: Message) -> int:
        parcel = _parcel(message, is_expendable=isinstance(message, Frame))
        return 1 if parcel.is_too_large else self._sender.offer(parcel)

    def flush(self) -> None:
        self._sender.flush()

    def consumer(self, topic: Topic, service: Service) -> Consumer:
        self._consumers[topic].append(consumer := GroupConsumer(topic, service, self._broker, self._sender))
        return consumer

    def close(self, topic: Topic) -> None:
        with contextlib.suppress(UnavailableError):
            if not self.is_waiting():
                self.flush()
        for consumer in self._consumers[topic]:
            consumer.finish(self._sender.reached.copy())

    def is_waiting(self) -> bool:
        return self._sender.problem is not None

    def stop_waiting(self) -> None:
        self._sender.stop_waiting()

    def disconnect(self) -> None:
        try:
            self.flush()
        except UnavailableError as error:
            log.warning("some messages were not sent: %s", error)
        self._sender.close()
