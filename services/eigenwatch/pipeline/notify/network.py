"""What the connections to brokers and to receivers have in common."""

import ssl
from pathlib import Path

from eigenwatch.common.errors import InputError
from eigenwatch.common.tls import client_context


def trust(folder: Path, ca_file: Path | None) -> ssl.SSLContext:
    path = ca_file and folder / ca_file.expanduser()
    try:
        return client_context(path)
    except OSError as error:
        problem = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"ca_file {path}: {problem}") from None


def reason(error: Exception) -> str:
    """Why a connection failed. A library's own text is left out: it may quote the address or the reply."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); see ca_file"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return "it closed the connection, or speaks another protocol"
