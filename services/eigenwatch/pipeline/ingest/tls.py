"""Trusting the one certificate that a camera made for itself.

FFmpeg can only check a chain, a host name and dates, and a camera's own certificate usually fails all three. So the
TLS connection to such a camera is made here, and FFmpeg reads it through a port on loopback.
"""

import contextlib
import hashlib
import selectors
import socket
import ssl
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from eigenwatch.common.errors import InputError
from eigenwatch.common.tls import client_context

PORTS = {"rtsps": 322, "https": 443, "rtmps": 443}
HANDSHAKE_SECONDS = 15


class UntrustedCertificateError(InputError):
    def __init__(self, problem: str, fingerprint: str) -> None:
        super().__init__(
            f"{problem}; if the camera's own page shows the same SHA-256 fingerprint, "
            f"trust it with `eigenwatch cameras change NAME --certificate {fingerprint}`"
        )
        self.fingerprint = fingerprint


def is_secure(url: str) -> bool:
    return urlsplit(url).scheme in PORTS


def verifying_options() -> dict[str, str]:
    """FFmpeg verifies by default only from version 9, and may not know where this system keeps its authorities."""
    authorities = ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})


def check_certificate(url: str, trusted: str | None) -> None:
    """Raises if it is why a connection failed. No password is sent."""
    try:
        if trusted:
            _connect_to_trusted(url, trusted).close()
            return
        try:
            _connect(url, client_context(None)).close()
        except ssl.SSLCertVerificationError as error:
            with _connect(url, _any_certificate()) as connection:
                problem = f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
                raise UntrustedCertificateError(problem, _fingerprint(connection)) from None
    except ssl.SSLError:
        raise InputError("it does not answer with TLS 1.2 or later; check the port, or use a plain address") from None


class Tunnel(ThreadingTCPServer):
    """Carries each connection to `url` on to the camera, if that shows the trusted certificate."""

    daemon_threads = True

    def __init__(self, camera: str, trusted: str) -> None:
        super().__init__(("127.0.0.1", 0), BaseRequestHandler)
        self._camera, self._trusted, parts = camera, trusted, urlsplit(camera)
        credentials = "".join(parts.netloc.rpartition("@")[:2])
        rest = camera.partition(parts.netloc)[2]
        self.url = f"{parts.scheme[:-1]}://{credentials}127.0.0.1:{self.server_address[1]}{rest}"
        threading.Thread(target=self.serve_forever, name="camera tunnel", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, near: Any, _: Any) -> None:
        with (
            contextlib.suppress(OSError, InputError),  # FFmpeg sees the connection close, and the cause is sought then
            _connect_to_trusted(self._camera, self._trusted) as far,
            selectors.DefaultSelector() as selector,
        ):
            far.setblocking(False)
            selector.register(near, selectors.EVENT_READ, (near, far))
            selector.register(far, selectors.EVENT_READ, (far, near))
            while True:
                for key, _ in selector.select():
                    with contextlib.suppress(ssl.SSLWantReadError):  # only part of a record has come
                        if not (data := key.data[0].recv(1 << 16)):
                            return
                        key.data[1].sendall(data)


def _connect_to_trusted(url: str, trusted: str) -> ssl.SSLSocket:
    connection = _connect(url, _any_certificate())
    if (shown := _fingerprint(connection)) != trusted:
        connection.close()
        raise UntrustedCertificateError("its certificate is not the one that was trusted", shown)
    return connection


def _connect(url: str, context: ssl.SSLContext) -> ssl.SSLSocket:
    parts = urlsplit(url)
    plain = socket.create_connection((parts.hostname, parts.port or PORTS[parts.scheme]), HANDSHAKE_SECONDS)
    return context.wrap_socket(plain, server_hostname=parts.hostname)


def _any_certificate() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ciphers("DEFAULT")  # Python's own list leaves out RSA key exchange, which is all that some cameras have
    return context


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()
