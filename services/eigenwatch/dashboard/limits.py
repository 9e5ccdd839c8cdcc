"""The limits on a request's size, and on how often requests come."""

import re
import time
from collections import OrderedDict

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

UPLOAD_MEGABYTES, BODY_MEGABYTES = 100, 1
UPLOADS = re.compile(r"/api/(faces|people(/[^/]+/samples)?)")
MOST_PHOTOS = 100
ANONYMOUS_PER_SECOND = 20
BURST_SECONDS = 10
MOST_CALLERS = 10_000


class RateLimit:
    """A token bucket for each caller. For the event loop's thread only."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._busy_until: OrderedDict[str, float] = OrderedDict()

    def spend(self, caller: str) -> None:
        now = time.monotonic()
        until = max(now, self._busy_until.get(caller, now)) + 1 / self._per_second
        if until > now + BURST_SECONDS:
            raise HTTPException(429, f"over the limit of {self._per_second:g} requests a second", {"Retry-After": "1"})
        self._busy_until[caller] = until
        self._busy_until.move_to_end(caller)
        if len(self._busy_until) > MOST_CALLERS:
            self._busy_until.popitem(last=False)


def limited_body(request: Request) -> Receive:
    """Refuses a body by its stated length at once, and otherwise as it passes the limit."""
    is_upload = UPLOADS.fullmatch(request.scope["path"])
    megabytes = UPLOAD_MEGABYTES if is_upload else BODY_MEGABYTES
    too_large = HTTPException(413, f"the {'upload' if is_upload else 'request'} is over the limit of {megabytes} MB")
    room = megabytes * 10**6
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large

    async def receive() -> Message:
        nonlocal room
        message = await request.receive()
        if (room := room - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    return receive
