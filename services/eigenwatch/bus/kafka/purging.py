"""Clearing verdicts from Kafka once they are recorded. Only those that still wait need its long retention."""

import contextlib
from typing import Any

from kafka import TopicPartition

from eigenwatch.bus.kafka.broker import TIMEOUT_MS, KafkaBroker
from eigenwatch.bus.kafka.consumer import FILLER, READERS


class VerdictPurge:
    """A verdict's segment can be deleted within three calls of its being recorded."""

    def __init__(self, broker: KafkaBroker) -> None:
        self._broker = broker
        self._recorded: dict[TopicPartition, int] = {}

    def __call__(self) -> None:
        topic, group = self._broker.name("visits"), self._broker.name(READERS["visits"])
        with self._broker.admin() as admin:
            if self._recorded:
                admin.delete_records(self._recorded)
            commits: dict[TopicPartition, Any] = admin.list_group_offsets(group).get(group, {})
        self._recorded = {each: at.offset for each, at in commits.items() if each.topic == topic and at.offset > 0}
        if self._recorded:
            self._close_segments()

    def _close_segments(self) -> None:
        """Kafka deletes no open segment, and closes one only when something more arrives."""
        with contextlib.closing(self._broker.producer()) as producer, self._broker.translated():
            for each in self._recorded:
                producer.send(each.topic, b"", b"", headers=[FILLER], partition=each.partition)
            producer.flush(TIMEOUT_MS / 1000)
