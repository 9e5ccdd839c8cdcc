"""What an open site holds: its folder, settings, adapters and stack."""

import contextlib
import os
import stat
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.current_model import CurrentModel
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.settings import SETTINGS_FILE, Camera, Settings
from eigenwatch.site.adapters import open_adapters
from eigenwatch.site.forgetting_outside import forget_outside
from eigenwatch.site.hub import is_offline
from eigenwatch.site.weights import BUILT_IN_NOTICE, FALLBACK_NOTICE, Weights
from eigenwatch.storage.cameras import cameras_to_run, list_cameras, seed_cameras
from eigenwatch.storage.models import current_model, list_models
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.status import process_statuses
from eigenwatch.vision.stack import Stack

STACK_IS_CHOSEN = "stack_is_chosen"
FIRST_SETTINGS = """\
# Eigenwatch settings. Each can also come from a variable, such as EIGENWATCH_FALSE_NAME_RATE.

# false_name_rate = 0.003

# [[cameras]]
# name = "door"
# url = "rtsp://user:password@camera.local/stream"
"""


class Resources:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        _prepare(folder)
        self.adapters = adapters = open_adapters(folder, settings)
        self.database, self.status_cache = adapters.database, adapters.status_cache
        self.weights = Weights(folder, settings)
        actor = f"uid {os.getuid()}" if hasattr(os, "getuid") else "local user"
        outside = partial(forget_outside, folder, settings, adapters)
        self.context = SiteContext(
            self.database, adapters.buffer, settings, self.stack, adapters.announce, outside, actor
        )
        self.may_fall_back = True
        """Whether a new site that cannot get weights may start on the built-in stack."""
        self._stack: Stack | None = None
        self._choosing = threading.RLock()

    def stack(self) -> Stack:
        """Loaded when first needed. A new site chooses its stack then."""
        with self._choosing:
            if self._stack is None and self.encoder() is None:
                self.adopt(self.weights.for_new_site(may_fall_back=self.may_fall_back))
                return self.stack_for(self.encoder() or "")  # another process may have chosen first
            return self._stack or self.stack_for(self.encoder() or "")

    def stack_for(self, encoder: str) -> Stack:
        """Loads the stack with this fingerprint, and uses it from now on."""
        with self._choosing:
            if self._stack is None or self._stack.encoder.fingerprint != encoder:
                self._stack = self.weights.for_encoder(encoder)
            return self._stack

    def follow_weights(self) -> None:
        """Changes a stack that has been loaded, if the site has moved to another."""
        if self._stack and (encoder := self.encoder()):
            self.stack_for(encoder)

    def adopt(self, stack: Stack, *, is_chosen: bool = False) -> None:
        """Uses this stack from now on. A site without a model gets its first."""
        with self.context.change() as change:
            if current_model(change.connection) is None:
                change.start_afresh("first", "the site was created", stack.encoder.fingerprint)
            if is_chosen:
                set_state(change.connection, STACK_IS_CHOSEN, True)
        self._stack = stack

    def encoder(self) -> str | None:
        """The fingerprint of the site's encoder, without loading it."""
        with self.database.read() as connection:
            info = current_model(connection)
        return info.encoder if info else None

    def is_built_in(self) -> bool:
        return not (self.encoder() or "neural:").startswith("neural:")

    def awaits_weights(self) -> bool:
        """Whether it is on the built-in stack only because a download failed."""
        if is_offline() or not self.is_built_in():
            return False
        with self.database.read() as connection:
            was_moved = any(model.kind == "weights" for model in list_models(connection))
            return not (was_moved or get_state(connection, STACK_IS_CHOSEN))

    def stack_notice(self) -> str | None:
        """What the operator should know about the stack, if anything."""
        return FALLBACK_NOTICE if self.awaits_weights() else BUILT_IN_NOTICE if self.is_built_in() else None

    def current_model(self) -> CurrentModel:
        self.stack()
        return CurrentModel(self.database, self.settings.false_name_rate, lambda name: self.stack_for(name).encoder)

    def seed_cameras(self) -> None:
        seeds = [camera.within(self.folder) for camera in self.settings.cameras]
        with self.database.write() as connection:
            # On a cluster each host has its own settings, and most name no cameras.
            seed_cameras(connection, seeds, complete=self.settings.cluster is None)

    def cameras(self) -> list[Camera]:
        with self.database.read() as connection:
            return list_cameras(connection)

    def cameras_to_run(self) -> list[Camera]:
        with self.database.read() as connection:
            return cameras_to_run(connection)

    def has_retrain_service(self) -> bool:
        """Whether one is running, in any process."""
        if self.settings.cluster:
            return any("retrain" in process.services for process in process_statuses(self.status_cache))
        with contextlib.suppress(EigenwatchError), self.alone():
            return False
        return True

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Held by `run`, and by whatever cannot happen beside it."""
        from filelock import FileLock, Timeout

        try:
            held = FileLock(self.folder / "run.lock", timeout=0, mode=0o600, thread_local=False).acquire()
        except Timeout:
            raise EigenwatchError(f"`eigenwatch run` is using {self.folder}; stop it first") from None
        with held:
            yield


def _prepare(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise EigenwatchError(f"{folder}: a site is a folder, and this is a file")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.suppress(OSError):  # a host of a cluster may mount its settings read-only
        if folder.stat().st_mode & 0o077 and not folder.stat().st_mode & stat.S_ISVTX:  # never a shared /tmp
            folder.chmod(0o700)
        if not (settings := folder / SETTINGS_FILE).exists():
            settings.touch(mode=0o600)
            settings.write_text(FIRST_SETTINGS)
        elif settings.stat().st_mode & 0o077:
            settings.chmod(0o600)
