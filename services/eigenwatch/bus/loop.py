"""The one loop that polls, handles, flushes and commits, in that order."""

import contextlib
import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from eigenwatch import metrics
from eigenwatch.bus.interface import Bus, Consumer, Service
from eigenwatch.errors import UnavailableError
from eigenwatch.messages import Message

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class ConsumerLoop:
    def __init__(self, name: str, service: Service, bus: Bus, consumer: Consumer, give_up: threading.Event) -> None:
        """`give_up` stops the wait for a server or a disk: `run` then raises and commits nothing more."""
        self._name, self._service, self._bus, self._consumer, self._give_up = name, service, bus, consumer, give_up
        self.set_aside = 0

    def run(self) -> None:
        handled, lag = metrics.HANDLED.labels(self._name), metrics.LAG.labels(self._name)
        with contextlib.closing(self._consumer) as consumer:
            while (messages := self._patiently(consumer.poll)) is not None:
                for message in messages:
                    for output in self._patiently(partial(self._handle, message)):
                        self._bus.publish(output)
                if messages:
                    self._patiently(self._bus.flush)
                    self._patiently(consumer.commit)
                    handled.inc(len(messages))
                lag.set(consumer.lag())

    def _handle(self, message: Message) -> list[Message]:
        try:
            return list(self._service.handle(message))
        except UnavailableError:
            raise
        except Exception as error:  # one bad message must not stop every camera
            log.exception("%s set a message from %s aside", self._name, message.key)
            metrics.DEAD_LETTERS.labels(self._name).inc()
            self.set_aside += 1
            self._consumer.set_aside(message, f"{type(error).__name__}: {error}")
            return []

    def _patiently(self, work: Callable[[], Result]) -> Result:
        waited = False
        while True:
            try:
                result = work()
            except UnavailableError as error:
                if self._give_up.is_set():
                    raise
                if not waited:
                    log.error("%s is waiting: %s", self._name, error)
                waited = True
                self._give_up.wait(0.5)
            else:
                if waited:
                    log.info("%s has resumed", self._name)
                return result
