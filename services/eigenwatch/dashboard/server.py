"""Listening, serving and stopping."""

import asyncio
import errno
import gc
import logging
import os
import socket
import ssl
import threading
from pathlib import Path

import uvicorn

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.dashboard.app import create_app
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.guard import Guard
from eigenwatch.dashboard.origins import is_loopback
from eigenwatch.settings.dashboard import Dashboard

log = logging.getLogger(__name__)
GRACE = 2  # seconds that a stop gives connections to finish


class Server:
    def __init__(self, backend: Backend) -> None:
        """Takes the port at once, so that a mistake in the settings stops the start."""
        settings = backend.settings
        tls = _tls(settings, backend.folder)
        self._app = create_app(backend)
        self._socket = _listen(settings)
        self.port: int = self._socket.getsockname()[1]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        address = f"{f'[{host}]' if ':' in host else host}:{self.port}"
        self.url = settings.url or f"{'https' if tls else 'http'}://{address}"
        if not is_loopback(settings.host) and not self.url.startswith("https"):
            log.warning("the dashboard is open to the network without HTTPS; set dashboard.certificate, or use a proxy")
        self._config = uvicorn.Config(
            Guard(self._app, backend),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # addresses hold people's names
            server_header=False,
            proxy_headers=bool(settings.proxies),
            forwarded_allow_ips=settings.proxies,
            ssl_context_factory=(lambda *_: tls) if tls else None,
            timeout_graceful_shutdown=5 * GRACE,
        )

    def run(self, stop: threading.Event) -> None:
        gc.freeze()  # or each full collection walks every imported library, and holds a request up for it
        try:
            asyncio.run(self._serve(stop))
        finally:
            gc.unfreeze()
            self._socket.close()

    async def _serve(self, stop: threading.Event) -> None:
        server = uvicorn.Server(self._config)
        serving = asyncio.create_task(server.serve([self._socket]))
        serving.add_done_callback(lambda _: stop.set())
        await asyncio.to_thread(stop.wait)
        server.should_exit = True
        self._app.state.feed.close()
        await asyncio.wait([serving], timeout=GRACE)
        for connection in list(server.server_state.connections):  # a client that has stopped reading
            connection.transport.abort()
        await serving


def _listen(settings: Dashboard) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such host"
        advice = "choose another port with --port or dashboard.port"
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            advice = "set dashboard.host to an address of this machine"
        place = f"{settings.host} port {settings.port}"
        raise EigenwatchError(f"the dashboard cannot listen on {place} ({cause}); {advice}") from None
    # Connections inherit this. Without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tls(settings: Dashboard, folder: Path) -> ssl.SSLContext | None:
    if settings.certificate is None:
        return None
    files = [folder / path.expanduser() for path in (settings.certificate, settings.key or settings.certificate)]
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(files[0], files[1], password="")  # or OpenSSL would wait for a passphrase
    except OSError as error:
        cause = "they must be a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else None
        names = " and ".join(map(str, dict.fromkeys(files)))
        raise EigenwatchError(f"the dashboard cannot serve HTTPS with {names}: {cause or error.strerror}") from None
    return context
