"""One signed request, in the Standard Webhooks format. It uses http.client, since httpx logs addresses."""

import base64
import contextlib
import hmac
import string
import time
from collections.abc import Iterator
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit, urlunsplit

import msgspec

from eigenwatch.common.errors import UnavailableError
from eigenwatch.pipeline.notify.network import reason, trust
from eigenwatch.settings.notify import Webhook, signing_key

TIMEOUT = 10  # seconds


class Receiver:
    def __init__(self, webhook: Webhook, folder: Path) -> None:
        url = urlsplit(webhook.url)
        self._key = signing_key(webhook.secret)
        self._target = quote(urlunsplit(("", "", url.path or "/", url.query, "")), safe=string.punctuation)
        self._headers = {"user-agent": "Eigenwatch", "content-type": "application/json"}
        if url.username:
            credentials = f"{unquote(url.username)}:{unquote(url.password or '')}"
            self._headers["authorization"] = f"Basic {base64.b64encode(credentials.encode()).decode()}"
        self._headers |= {name.lower(): value for name, value in webhook.headers.items()}
        self._open = partial(HTTPConnection, url.hostname or "", url.port or 80)
        if url.scheme == "https":
            context = trust(folder, webhook.ca_file)
            self._open = partial(HTTPSConnection, url.hostname or "", url.port or 443, context=context)

    def reach(self) -> None:
        """Connects, and sends no request."""
        with self._connection() as connection:
            connection.connect()

    def post(self, payload: dict[str, Any]) -> None:
        """Raises `UnavailableError` unless the receiver accepts it. The reply's body is never read."""
        id, sent, body = payload["id"], str(int(time.time())), msgspec.json.encode(payload)
        signature = base64.b64encode(hmac.digest(self._key, f"{id}.{sent}.".encode() + body, "sha256")).decode()
        signed = {"webhook-id": id, "webhook-timestamp": sent, "webhook-signature": f"v1,{signature}"}
        with self._connection() as connection:
            connection.request("POST", self._target, body, self._headers | signed)
            with connection.getresponse() as response:
                status = response.status
        if status // 100 != 2:
            advice = "; redirects are not followed, so give the final address" if status // 100 == 3 else ""
            raise UnavailableError(f"it answered {status}{advice}")

    @contextlib.contextmanager
    def _connection(self) -> Iterator[HTTPConnection]:
        try:
            with contextlib.closing(self._open(timeout=TIMEOUT)) as connection:
                yield connection
        except (OSError, HTTPException, UnicodeError) as error:
            raise UnavailableError(reason(error)) from None
