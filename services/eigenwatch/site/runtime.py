"""The threads of the services in one process."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import partial

from eigenwatch.bus.interface import Bus, Consumer, Service
from eigenwatch.bus.loop import ConsumerLoop
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.common.retrying import Retries
from eigenwatch.messages import Topic

PATIENCE = 10  # seconds for which a stop waits for a server or a disk


class Runtime:
    """Threads stop in the reverse of the order they started in, so each drains into the next."""

    def __init__(self, bus: Bus) -> None:
        self.bus = bus
        self.done = threading.Event()
        """Set when a thread has failed, or there is nothing left to do."""
        self.give_up = threading.Event()
        self.consumers: dict[str, list[Consumer]] = {}
        self.loops: list[ConsumerLoop] = []
        self._failure: BaseException | None = None
        self._started = contextlib.ExitStack()
        self.on_stop(bus.disconnect)

    def consume(self, name: str, topic: Topic, services: Sequence[Service]) -> None:
        """One thread for each of the services."""
        self.consumers[name] = consumers = [self.bus.consumer(topic, service) for service in services]
        for service, consumer in zip(services, consumers, strict=True):
            self.loops.append(loop := ConsumerLoop(name, service, self.bus, consumer, self.give_up))
            self._start(name, loop.run)
        self.on_stop(partial(self.bus.close, topic))

    def background(self, name: str, work: Callable[[threading.Event], None]) -> None:
        """`work` runs until the event that it is given is set."""
        stop = threading.Event()
        self._start(name, partial(work, stop))
        self.on_stop(stop.set)

    def every(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        """Now, and then again and again, whether or not it could finish the last time."""

        def repeat(stop: threading.Event) -> None:
            retries = Retries(name)
            while not stop.is_set():
                with retries.attempt(EigenwatchError):
                    work()
                stop.wait(max(seconds, retries.pause))

        self.background(name, repeat)

    def on_stop(self, callback: Callable[[], object]) -> None:
        self._started.callback(callback)

    def is_waiting(self) -> bool:
        """Whether any work is held up by a server or a disk."""
        return self.bus.is_waiting() or any(loop.is_waiting for loop in self.loops)

    def wait(self, stop: threading.Event) -> None:
        """Until `stop` or `done` is set."""
        while not (self.done.wait(0.2) or stop.is_set()):
            pass

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(self, *_: object) -> None:
        (timer := threading.Timer(PATIENCE, self._stop_waiting)).start()
        try:
            self._started.close()
        finally:
            timer.cancel()
        if self._failure:
            raise self._failure

    def _stop_waiting(self) -> None:
        self.give_up.set()
        self.bus.stop_waiting()

    def _start(self, name: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._failure = self._failure or error
                self.done.set()

        (thread := threading.Thread(target=guarded, name=name, daemon=True)).start()
        self.on_stop(thread.join)
