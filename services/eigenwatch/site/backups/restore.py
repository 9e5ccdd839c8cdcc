"""Restoring a backup into a site of either kind, while it runs.

The backup is unpacked as a site of its own and upgraded, the target's erasures are applied to it there,
and only then does one transaction put it in the target's place.
"""

import contextlib
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.actions.accounts import keeping_revocations
from eigenwatch.actions.forgetting import Erasures, erasures_of, repeat_erasures
from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings import SETTINGS_FILE, load_settings
from eigenwatch.site.backups.backup import Contents, copy_buffer
from eigenwatch.site.resources import FIRST_SETTINGS, Resources
from eigenwatch.storage.access import list_tokens
from eigenwatch.storage.audit import append_entries, audit_log, last_logged_at, log_action
from eigenwatch.storage.backup_file import Manifest, read_backup
from eigenwatch.storage.copying import count_rows, replace_rows, tables_of
from eigenwatch.storage.database import Connection
from eigenwatch.storage.models import copy_model, current_version
from eigenwatch.storage.state import get_state, set_state

SPARE_SETTINGS = "eigenwatch.restored.toml"
CONTENT = ("people", "samples", "visits", "buffer", "cameras", "users")
"""The tables of what somebody has put in a site. The others fill by themselves, or follow from these."""


@dataclass(frozen=True)
class Restored:
    contents: Contents
    created: float
    """When the backup was made."""
    forgotten: int
    """People who were left out, because this site has forgotten them."""
    spare_settings: Path | None
    """Where the backup's settings were put, if this site has its own."""


def restore(resources: Resources, source: Path, *, replace: bool = False) -> Restored:
    """All or nothing. Without `replace`, only into a site that holds nothing."""
    with tempfile.TemporaryDirectory(prefix="eigenwatch-restore-") as name:
        manifest = read_backup(source, folder := Path(name))
        buffered = {slot.id for slot in resources.context.buffer.slots()}
        with resources.database.read() as connection:
            if not replace:
                _refuse_to_destroy(connection, len(buffered))
            erasures = erasures_of(connection)
        staged = Resources(folder, resources.settings.model_copy(update={"cluster": None}))
        staged.may_fall_back = False
        with contextlib.closing(staged.adapters):
            forgotten = repeat_erasures(staged.context, erasures)
            restored = {slot.id for slot in staged.context.buffer.slots()}
            with contextlib.ExitStack() as undo:
                _add_weights(folder, resources.folder, undo)
                spare = _add_settings(folder, resources.folder, manifest, undo)
                if not resources.settings.cluster:
                    _disown_cameras(staged, {camera.name for camera in load_settings(resources.folder).cameras})
                if resources.settings.cluster:  # Redis cannot join the transaction, so it is added to first
                    undo.callback(resources.context.buffer.remove, restored - buffered)
                    copy_buffer(staged.context.buffer, resources.context.buffer)
                version = _swap(staged, resources, erasures, replace)
                undo.pop_all()
            contents = Contents(**vars(Contents.of(staged.database)) | {"model": version})
    resources.adapters.announce(version)
    try:
        resources.context.buffer.remove(buffered - restored)
        if resources.settings.cameras:
            resources.seed_cameras()
        if replace:
            resources.database.scrub()
    except UnavailableError as error:
        raise UnavailableError(f"the backup is restored, but traces of the old data remain: {error}") from None
    return Restored(contents, manifest.created, forgotten, spare)


def _refuse_to_destroy(connection: Connection, buffered: int = 0) -> None:
    counts = count_rows(connection, CONTENT) | {"tokens": len(list_tokens(connection))}
    counts["buffer"] = counts["buffer"] or buffered
    if held := ", ".join(f"{name}: {count}" for name, count in sorted(counts.items()) if count):
        raise EigenwatchError(f"this site is not empty ({held}). Add --replace to erase that and restore the backup")


def _swap(staged: Resources, resources: Resources, erasures: Erasures, replace: bool) -> int:
    with staged.database.read() as source, resources.database.write() as target:
        if not replace:
            _refuse_to_destroy(target)
        if erasures_of(target) != erasures:
            raise EigenwatchError("somebody was forgotten during the restore, so nothing was changed; repeat it")
        version, backed_up = current_version(target), last_logged_at(source)
        done_since = [entry for entry in reversed(audit_log(target, None, since=backed_up)) if entry.at > backed_up]
        names = tables_of(source).keys() - {"leases"} - ({"buffer"} if resources.settings.cluster else set())
        with keeping_revocations(target):
            # The outbox is emptied, or whoever follows it would take the backup's history for news.
            replace_rows(source, target, names, emptied={"outbox"})
        append_entries(target, done_since)
        if version:
            _publish_after(target, version)
        log_action(target, resources.context.actor, "restore", f"model {current_version(target)}")
        return current_version(target)


def _publish_after(connection: Connection, version: int) -> None:
    """Copies the backup's model to a version above ours, so that recognizers reload and a retrain starts again."""
    if not (newest := current_version(connection)):
        raise EigenwatchError("this backup is of a site that had no model yet, so it can only go into a new site")
    copy_model(connection, newest, max(version, newest) + 1, "restore", f"model {newest} of a backup")


def _add_weights(backup: Path, site: Path, undo: contextlib.ExitStack) -> None:
    for folder in backup.glob("weights/*"):
        if not (target := site / "weights" / folder.name).exists():
            incoming = target.with_name(f"incoming-{folder.name}")
            for each in (incoming, target):
                undo.callback(shutil.rmtree, each, ignore_errors=True)
            shutil.copytree(folder, incoming, dirs_exist_ok=True)
            incoming.rename(target)


def _add_settings(backup: Path, site: Path, manifest: Manifest, undo: contextlib.ExitStack) -> Path | None:
    """A site that has none of its own takes them, unless they would point it at another cluster's servers."""
    own, theirs = site / SETTINGS_FILE, (backup / SETTINGS_FILE).read_bytes()
    present = own.read_bytes() if own.exists() else None
    if theirs in (present, FIRST_SETTINGS.encode()):
        return None
    target = own if present == FIRST_SETTINGS.encode() and manifest.kind == "embedded" else site / SPARE_SETTINGS
    undo.callback(*((target.write_bytes, target.read_bytes()) if target.exists() else (target.unlink, True)))
    target.touch(mode=0o600)
    target.write_bytes(theirs)
    return None if target == own else target


def _disown_cameras(staged: Resources, still_in_settings: set[str]) -> None:
    """Marks the backup's cameras as not from the settings, or the next `run` would remove those missing there."""
    with staged.database.write() as connection:
        seeded = get_state(connection, "seeded_cameras", {})
        if seeded.keys() - still_in_settings:
            set_state(connection, "seeded_cameras", {name: seeded[name] for name in seeded.keys() & still_in_settings})
