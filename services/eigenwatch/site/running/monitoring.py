"""`/healthz` and `/metrics` for a process that has no dashboard to serve them."""

import errno
import json
import logging
import socket
import threading
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from eigenwatch.common.errors import EigenwatchError

log = logging.getLogger(__name__)
PORTS = range(8381, 8481)


class _Handler(BaseHTTPRequestHandler):
    server: "Monitor"
    timeout = 5

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            self._answer(200, CONTENT_TYPE_LATEST, generate_latest())
        elif path == "/healthz":  # open to all, so it names no server and no cause
            status = self.server.status()
            self._answer(200 if status == "ok" else 503, "application/json", json.dumps({"status": status}).encode())
        else:
            self.send_error(404)

    def _answer(self, code: int, kind: str, body: bytes) -> None:
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object, **__: object) -> None:
        pass


class Monitor(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, status: Callable[[], str]) -> None:
        self.status = status
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        threading.Thread(target=self.serve_forever, name="monitoring", daemon=True).start()
        log.info("/healthz and /metrics are at http://%s:%d", f"[{host}]" if ":" in host else host, self.port)

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # the HTTP server's own would wait for a DNS look-up

    def handle_error(self, *_: object, **__: object) -> None:
        """A client that hangs up is not worth a traceback."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def open_monitor(host: str, port: int | None, status: Callable[[], str]) -> Monitor:
    """Without a port it takes the first free one, so that any number of processes can share a host."""
    ports: Sequence[int] = PORTS if port is None else [port]
    for each in ports:
        try:
            return Monitor(host, each, status)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise EigenwatchError(f"cannot listen on {host} port {each}: {error.strerror}") from None
    raise EigenwatchError(f"port {ports[-1]} on {host} is in use; choose another with --port")
