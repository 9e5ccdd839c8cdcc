"""Starting the dashboard service."""

import logging
import sys

from eigenwatch.actions.accounts import first_link
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.server import Server
from eigenwatch.site.resources import Resources
from eigenwatch.site.running.camera_opener import CameraOpener
from eigenwatch.site.runtime import Runtime

log = logging.getLogger(__name__)


def start_dashboard(resources: Resources, runtime: Runtime) -> None:
    backend = Backend(
        resources.context,
        resources.status_cache,
        resources.folder,
        resources.stack_notice,
        runtime.is_waiting,
        CameraOpener(resources.database),
    )
    server = Server(backend)
    runtime.background("dashboard", server.run)
    log.info("the dashboard is at %s/", server.url)
    if secret := first_link(resources.database):
        # Not through the logger, which may be sent somewhere that others read.
        link = f"{server.url}/sign-in#link={secret}"
        print(f"Open this one-time link to create the first admin: {link}", file=sys.stderr, flush=True)
