"""One reader of the outbox for all open event streams. It runs only while somebody listens."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.dashboard.visit_view import shown_visits
from eigenwatch.storage.database import Database
from eigenwatch.storage.outbox import events_after, last_event
from eigenwatch.storage.visits import visits_by_id

POLL_SECONDS = 0.25
BATCH = 500  # events
BACKLOG = 40  # batches that a listener may fall behind before it is dropped
Listener = asyncio.Queue[bytes | None]
"""Ready-made server-sent events, and None at the end."""


class EventFeed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: set[Listener] = set()
        self._reader: asyncio.Task[None] | None = None
        self._seen = 0
        self._joining = asyncio.Lock()

    def __len__(self) -> int:
        return len(self._listeners)

    @contextlib.asynccontextmanager
    async def listen(self, after: int | None) -> AsyncIterator[Listener]:
        """Begins with what followed the event `after`, or with `reset` if that is too far back."""
        listener: Listener = asyncio.Queue()
        async with self._joining:
            if self._reader is None or self._reader.done():
                self._seen = await run_in_threadpool(self._latest)
                self._reader = asyncio.create_task(self._read())
            listener.put_nowait(await run_in_threadpool(self._missed, after))
            self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.discard(listener)

    def close(self) -> None:
        for listener in list(self._listeners):
            self._drop(listener)

    def _drop(self, listener: Listener) -> None:
        self._listeners.remove(listener)
        while not listener.empty():
            listener.get_nowait()
        listener.put_nowait(None)

    async def _read(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            async with self._joining:
                if not self._listeners:
                    return
                with contextlib.suppress(EigenwatchError):  # the outbox keeps it until the database is back
                    self._seen, text = await run_in_threadpool(self._news, self._seen, BATCH)
                    for listener in list(self._listeners) if text else ():
                        if listener.qsize() < BACKLOG:
                            listener.put_nowait(text)
                        else:
                            self._drop(listener)

    def _latest(self) -> int:
        with self._database.read() as connection:
            return last_event(connection)

    def _missed(self, after: int | None) -> bytes:
        position = b"retry: 2000\nid: %d\n" % self._seen
        if after is not None and not 0 <= self._seen - after <= BATCH:
            return position + b"event: reset\ndata: {}\n\n"
        missed = b"" if after is None else self._news(after, self._seen - after)[1]
        return missed + position + b"event: ready\ndata: {}\n\n"

    def _news(self, after: int, limit: int) -> tuple[int, bytes]:
        """The last event's id, and the events with each visit as it is now."""
        with self._database.read() as connection:
            if not (events := events_after(connection, after, limit)):
                return after, b""
            stored = visits_by_id(connection, {event.visit for event in events if event.visit})
            visits = {visit.id: visit.model_dump_json() for visit in shown_visits(connection, stored)}
        lines = []
        for event in events:
            is_erasure = event.kind in ("removal", "forgotten")
            if data := json.dumps({"id": event.visit or event.person}) if is_erasure else visits.get(event.visit or ""):
                lines.append(f"id: {event.id}\nevent: {event.kind}\ndata: {data}\n\n")
        return events[-1].id, "".join(lines).encode()
