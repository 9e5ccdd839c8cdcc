"""The live stream of visits."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.dashboard.callers import SiteBackend, identify
from eigenwatch.dashboard.feed import EventFeed, Listener

router = APIRouter(prefix="/api/events", tags=["visits"])
MOST_STREAMS = 200
QUIET_SECONDS = 15  # proxies close a connection that stays silent
RECHECK_SECONDS = 2


@router.get("", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    backend: SiteBackend, request: Request, last_event_id: Annotated[int | None, Header(ge=0)] = None
) -> StreamingResponse:
    """Server-sent events. `arrival` and `revision` carry a visit, `removal` a visit's id, `forgotten` a person's.

    `ready` follows whatever was missed since `Last-Event-ID`. `reset` comes instead if too much was.
    """
    feed: EventFeed = request.app.state.feed
    if len(feed) >= MOST_STREAMS:
        raise UnavailableError(f"over the limit of {MOST_STREAMS} open event streams")

    async def events() -> AsyncIterator[bytes]:
        checked = time.monotonic()
        with contextlib.suppress(EigenwatchError):  # the client connects again
            async with feed.listen(last_event_id) as listener:
                while text := await _next(listener):
                    if time.monotonic() > checked + RECHECK_SECONDS:  # a stream must not outlive its credential
                        if not await run_in_threadpool(identify, backend.database, request):
                            return
                        checked = time.monotonic()
                    yield text

    return StreamingResponse(events(), headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")


async def _next(listener: Listener) -> bytes | None:
    try:
        async with asyncio.timeout(QUIET_SECONDS):
            return await listener.get()
    except TimeoutError:
        return b":\n\n"
