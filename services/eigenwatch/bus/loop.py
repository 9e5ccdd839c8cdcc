"""The one loop that polls, handles, flushes and commits, in that order."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from eigenwatch.bus.interface import Bus, Consumer, Service, Unreadable
from eigenwatch.common import metrics
from eigenwatch.common.errors import UnavailableError
from eigenwatch.common.retrying import Retries
from eigenwatch.messages import Message

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class ConsumerLoop:
    def __init__(self, name: str, service: Service, bus: Bus, consumer: Consumer, give_up: threading.Event) -> None:
        """`give_up` stops the wait for a server or a disk: `run` then raises and commits nothing more."""
        self._name, self._service, self._bus, self._consumer, self._give_up = name, service, bus, consumer, give_up
        self.set_aside = 0
        self._retries = Retries(name)

    @property
    def is_waiting(self) -> bool:
        return self._retries.problem is not None

    def run(self) -> None:
        handled, took = metrics.HANDLED.labels(self._name), metrics.HANDLING.labels(self._name)
        metrics.DEAD_LETTERS.labels(self._name)
        with contextlib.closing(self._consumer) as consumer:
            while (messages := self._patiently(consumer.poll)) is not None:
                for message in messages:
                    began = time.perf_counter()
                    outputs = self._patiently(partial(self._handle, message))
                    took.observe(time.perf_counter() - began)
                    for output in outputs:
                        self._bus.publish(output)
                    handled.inc()
                if consumer.is_commit_due():
                    self._commit()
            self._commit()

    def _commit(self) -> None:
        self._patiently(self._bus.flush)
        self._consumer.commit()

    def _handle(self, message: Message) -> list[Message]:
        if isinstance(message, Unreadable):
            self._set_aside(message, message.reason)
            return []
        try:
            return list(self._service.handle(message))
        except UnavailableError:
            raise
        except (MemoryError, OSError) as error:  # the machine's fault, not the message's
            raise UnavailableError(f"{type(error).__name__}: {error}") from error
        except Exception as error:  # one bad message must not stop every camera
            self._set_aside(message, f"{type(error).__name__}: {error}", error)
            return []

    def _set_aside(self, message: Message, reason: str, error: Exception | None = None) -> None:
        log.error("%s set a message from %s aside: %s", self._name, message.key, reason, exc_info=error)
        metrics.DEAD_LETTERS.labels(self._name).inc()
        self.set_aside += 1
        self._consumer.set_aside(message, reason)

    def _patiently(self, work: Callable[[], Result]) -> Result:
        return self._retries.until_done(work, self._give_up)
