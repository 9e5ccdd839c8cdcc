"""Starting the dashboard service."""

import sys

from eigenwatch.dashboard.accounts import first_link
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.server import Server
from eigenwatch.wiring.parts import Parts
from eigenwatch.wiring.runtime import Runtime
from eigenwatch.wiring.weights import BUILT_IN_NOTICE


def start_dashboard(parts: Parts, runtime: Runtime) -> None:
    backend = Backend(
        parts.gallery, parts.board, parts.folder, lambda: BUILT_IN_NOTICE if parts.is_built_in() else None
    )
    server = Server(backend)
    runtime.background("dashboard", server.run)
    # Not through the logger, which may be sent somewhere that others read.
    if secret := first_link(parts.database):
        news = f"Open this one-time link to create the dashboard's first admin:\n  {server.url}/sign-in#link={secret}"
    else:
        news = f"The dashboard is at {server.url}/"
    print(news, file=sys.stderr, flush=True)
