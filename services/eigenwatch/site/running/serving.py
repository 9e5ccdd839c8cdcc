"""`serve`: some of a cluster's services in this process."""

import contextlib
import difflib
import logging
import threading
from collections.abc import Sequence
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError, InputError, UnavailableError
from eigenwatch.common.retrying import Retries
from eigenwatch.settings import SETTINGS_FILE, Settings, load_settings
from eigenwatch.settings.folder import site_folder
from eigenwatch.site.resources import Resources
from eigenwatch.site.running.monitoring import open_monitor
from eigenwatch.site.running.services import SERVICES, Services
from eigenwatch.site.runtime import Runtime
from eigenwatch.site.weights import BUILT_IN_NOTICE

log = logging.getLogger(__name__)
NEED_A_STACK = {"detect", "recognize"}


class Serving:
    def __init__(self, folder: Path | None, names: Sequence[str], host: str | None, port: int | None) -> None:
        """`host` and `port` are the dashboard's if it is among the services, and otherwise the monitor's."""
        for name in names:
            if name not in SERVICES:
                nearest = difflib.get_close_matches(name.lower(), SERVICES, 1, cutoff=0)[0]
                raise InputError(f"{name!r} is not a service; the nearest is {nearest}")
        self._folder, self._names, self._host, self._port = site_folder(folder), names, host, port
        given = {key: value for key, value in {"host": host, "port": port}.items() if value is not None}
        self._settings: Settings = load_settings(self._folder, {"dashboard": given} if "dashboard" in names else {})
        if self._settings.cluster is None:
            raise EigenwatchError(
                f"`serve` needs a cluster: add [cluster] to {self._folder / SETTINGS_FILE}, "
                "or use `eigenwatch run` for every service in one process"
            )
        self._runtime: Runtime | None = None

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set. Servers that are down are waited for."""
        with contextlib.ExitStack() as stack:
            if "dashboard" not in self._names:
                stack.callback(open_monitor(self._host or "127.0.0.1", self._port, self._status).close)
            try:
                Retries("start-up").until_done(lambda: self._run_once(stop), stop)
            except UnavailableError as error:
                log.warning("what was not finished will be done again: %s", error)
        log.info("stopped")

    def _run_once(self, stop: threading.Event) -> None:
        self._runtime = None
        if stop.is_set():
            return
        resources = Resources(self._folder, self._settings)
        resources.may_fall_back = False
        with contextlib.closing(resources.adapters):
            if NEED_A_STACK.intersection(self._names) and resources.stack().is_built_in:
                log.warning(BUILT_IN_NOTICE)
            with Runtime(resources.adapters.open_bus()) as runtime:
                Services(resources, runtime).start(self._names)
                self._runtime = runtime
                log.info("started")
                runtime.wait(stop)

    def _status(self) -> str:
        return "starting" if self._runtime is None else "waiting" if self._runtime.is_waiting() else "ok"
