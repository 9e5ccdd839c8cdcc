"""One signed request, in the Standard Webhooks format."""

import base64
import hmac
import socket
import time
from pathlib import Path
from typing import Any

import httpx
import msgspec

from eigenwatch.errors import InputError, UnavailableError
from eigenwatch.notify.network import reason, trust
from eigenwatch.settings.notify import Webhook, signing_key

TIMEOUT = 10  # seconds


class Receiver:
    def __init__(self, webhook: Webhook, folder: Path) -> None:
        try:
            self._url = url = httpx.URL(webhook.url)
        except httpx.InvalidURL:
            raise InputError("a webhook's url is not a valid address") from None
        self._key = signing_key(webhook.secret)
        self._headers = httpx.Headers({"user-agent": "Eigenwatch", "content-type": "application/json"})
        if url.userinfo:
            credentials = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            self._headers["authorization"] = f"Basic {credentials}"
        self._headers.update(webhook.headers)
        self._trust = trust(folder, webhook.ca_file)
        # Not a Client, which would log each address, token and all.
        self._transport = httpx.HTTPTransport(verify=self._trust)

    def reach(self) -> None:
        """Connects, and sends no request."""
        host, is_secure = self._url.raw_host.decode(), self._url.scheme == "https"
        try:
            with socket.create_connection((host, self._url.port or (443 if is_secure else 80)), TIMEOUT) as opened:
                if is_secure:
                    self._trust.wrap_socket(opened, server_hostname=host).close()
        except OSError as error:
            raise UnavailableError(reason(error)) from None

    def post(self, payload: dict[str, Any]) -> None:
        """Raises `UnavailableError` unless the receiver accepts it. The reply's body is never read."""
        body, sent = msgspec.json.encode(payload), str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{payload['id']}.{sent}.".encode() + body, "sha256"))
        timeout = {"timeout": httpx.Timeout(TIMEOUT).as_dict()}
        request = httpx.Request("POST", self._url, headers=self._headers, content=body, extensions=timeout)
        request.headers.update(
            {"webhook-id": payload["id"], "webhook-timestamp": sent, "webhook-signature": f"v1,{signature.decode()}"}
        )
        try:
            (response := self._transport.handle_request(request)).close()
        except httpx.TransportError as error:
            raise UnavailableError(reason(error)) from None
        if not response.is_success:
            advice = "; redirects are not followed, so give the final address" if response.is_redirect else ""
            raise UnavailableError(f"it answered {response.status_code}{advice}")
