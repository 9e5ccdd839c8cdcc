"""One connection to a camera, read on its own thread so that a slow consumer never backs up the socket."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest.failures import silence
from eigenwatch.pipeline.ingest.source import Packet, Source

LONGEST_BACKLOG = 4  # seconds
MOST_PACKETS = 1000


class PacketReader:
    """A file given as a camera plays at its own speed, and waits rather than drops."""

    def __init__(self, connect: Callable[[], Source], stop: threading.Event) -> None:
        self._stop = stop
        self._changed = threading.Condition()
        self._backlog: deque[Packet] = deque()
        self._source: Source | None = None
        self._failure: InputError | None = None
        self._is_over = self._is_released = self._needs_key = False
        self.dropped = 0
        threading.Thread(target=self._read, args=(connect,), name="packet reader", daemon=True).start()

    def open(self) -> Source | None:
        """Waits for the camera. None if asked to stop first."""
        with self._changed:
            while not (self._source or self._is_over or self._stop.is_set()):
                self._changed.wait(0.2)
        if self._source is None and self._failure:
            raise self._failure
        return self._source

    def packets(self) -> Iterator[Packet]:
        heard = time.monotonic()
        while not self._stop.is_set():
            with self._changed:
                if not self._backlog and not self._is_over:
                    self._changed.wait(0.2)
                packet, is_over = self._backlog.popleft() if self._backlog else None, self._is_over
            if packet:
                yield packet
                heard = time.monotonic()
            elif is_over and self._failure:
                raise self._failure
            elif is_over:
                return
            elif (source := self._source) and source.is_live and time.monotonic() - heard > source.patience:
                raise silence(source.patience)  # FFmpeg would wait as long again

    def close(self) -> None:
        """The source's decoder must not be used after this."""
        with self._changed:
            self._is_released = True
            self._changed.notify_all()

    def _read(self, connect: Callable[[], Source]) -> None:
        try:
            self._source = source = connect()
            start, began = time.time(), time.monotonic()
            for packet in source.packets(start):
                while not (source.is_live or self._is_released) and self._is_early(began + packet.time - start):
                    time.sleep(0.02)
                if self._is_released:
                    break
                self._add(packet, may_drop=source.is_live)
            if source.is_live:
                self._failure = InputError("the camera closed the stream")
        except InputError as error:
            self._failure = error
        except Exception as error:  # its text might hold the URL
            self._failure = InputError(f"reading failed ({type(error).__name__})")
        with self._changed:
            self._is_over = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._is_released)
        if self._source:
            self._source.close()

    def _is_early(self, due: float) -> bool:
        return due > time.monotonic() or len(self._backlog) >= MOST_PACKETS

    def _add(self, packet: Packet, *, may_drop: bool) -> None:
        with self._changed:
            backlog = self._backlog
            if (
                may_drop
                and backlog
                and (packet.time - backlog[0].time > LONGEST_BACKLOG or len(backlog) > MOST_PACKETS)
            ):
                # The oldest go, up to a keyframe: what lies between cannot be decoded without them.
                backlog.popleft()
                self.dropped += 1
                while backlog and not backlog[0].is_key:
                    backlog.popleft()
                    self.dropped += 1
                self._needs_key = not backlog
            if self._needs_key and not packet.is_key:
                self.dropped += 1
                return
            self._needs_key = False
            backlog.append(packet)
            self._changed.notify_all()
