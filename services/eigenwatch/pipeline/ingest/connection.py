"""Opening a file, a webcam or a camera's address with FFmpeg."""

import errno
import socket
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av

from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest.failures import SIGN_IN, TIMEOUTS, camera_failure, file_failure
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.tls import Tunnel, check_certificate, is_secure, verifying_options
from eigenwatch.pipeline.ingest.webcams import open_webcam
from eigenwatch.settings.camera import WEBCAM, is_live

PATIENCE = 30.0  # seconds, for an answer and for each packet: some cameras send nothing between distant keyframes
# PyAV 18 refuses a file whose tags are not UTF-8 unless told otherwise; 19 has no such argument.
LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
OPTIONS = {"allowed_media_types": "video", "analyzeduration": "500000", "fpsprobesize": "0"}
TCP = {"rtsp_transport": "tcp"}
UDP = {"rtsp_transport": "udp", "buffer_size": str(4 << 20)}  # a keyframe comes as one burst
ANSWERED = (*SIGN_IN, "HTTPNotFoundError")
UNREACHED = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH)
FAILURES = (av.FFmpegError, OSError, ValueError)


class Connection:
    """Errors give the cause alone. FFmpeg's own hold the address with its password, so they are never chained."""

    def __init__(self, url: str, certificate: str | None, sign_ins: SignIns) -> None:
        self.patience, self._certificate = PATIENCE, certificate
        self._tunnel: Tunnel | None = None
        self._signed_in = ""
        if webcam := WEBCAM.fullmatch(url):
            self.container = open_webcam(webcam[1] or webcam[2])
        elif is_live(url):
            self.container = sign_ins.open(url, self._connect)
        else:
            self.container = _open_file(url)

    def again(self) -> Any:
        """Another container for the same address."""
        try:
            return self._open(self._signed_in, TCP)
        except FAILURES as error:
            raise camera_failure(error) from None

    def close(self) -> None:
        self.container.close()
        self._close_tunnel()

    def _close_tunnel(self) -> None:
        if self._tunnel:
            self._tunnel.close()
            self._tunnel = None

    def _connect(self, url: str) -> Any:
        began = time.monotonic()
        try:
            if self._certificate and is_secure(url):
                self._tunnel = Tunnel(url, self._certificate)
            self._signed_in = self._tunnel.url if self._tunnel else url
            return self._open(self._signed_in, TCP)
        except FAILURES as error:
            # An RTSP camera that never answers is reported as one that sent bad data.
            failure = TimeoutError() if time.monotonic() - began >= self.patience else error
        self._close_tunnel()
        if type(failure).__name__ in (*ANSWERED, *TIMEOUTS) or getattr(failure, "errno", 0) in UNREACHED:
            raise camera_failure(failure)
        if url.startswith("rtsp://"):  # cameras refuse TCP in many ways
            try:
                return self._open(url, UDP)
            except FAILURES as error:
                failure = error
        raise self._explained(url, failure)

    def _open(self, url: str, transport: dict[str, str]) -> Any:
        return av.open(url, options=OPTIONS | transport | verifying_options(), timeout=self.patience, **LENIENT)

    def _explained(self, url: str, failure: Exception) -> InputError:
        """FFmpeg says "input/output error" both of an unknown host and of a certificate."""
        try:
            socket.getaddrinfo(urlsplit(url).hostname, None)
            if is_secure(url):
                check_certificate(url, self._certificate)
        except ValueError:
            return InputError("not a valid address")
        except OSError as error:
            failure = error
        return camera_failure(failure)


def _open_file(path: str) -> Any:
    try:
        # The prefix keeps a ":" in a file's name from being read as a protocol.
        return av.open(f"file:{Path(path).absolute()}", **LENIENT)
    except FAILURES as error:
        raise file_failure(error) from None
