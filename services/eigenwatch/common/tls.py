"""Checking a server's certificate in the same way on every Python."""

import ssl
from pathlib import Path

TOO_STRICT = ssl.VERIFY_X509_STRICT
"""On by default from Python 3.13. It refuses an authority that a plain `openssl req -x509` made."""


def client_context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file)
    context.verify_flags &= ~TOO_STRICT
    return context
