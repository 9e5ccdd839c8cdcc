"""Backing up a site of either kind, while it runs."""

import contextlib
import logging
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.common.errors import InputError, UnavailableError
from eigenwatch.settings import SETTINGS_FILE
from eigenwatch.site.adapters.embedded import DATABASE_FILE
from eigenwatch.site.resources import Resources
from eigenwatch.storage import changes
from eigenwatch.storage.audit import log_action
from eigenwatch.storage.backup_file import MEMBERS, Manifest, write_backup
from eigenwatch.storage.buffer import Buffer
from eigenwatch.storage.copying import count_rows, replace_rows, tables_of
from eigenwatch.storage.database import Database, batches, open_sqlite
from eigenwatch.storage.models import current_version
from eigenwatch.storage.sql_buffer import SqlBuffer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contents:
    people: int
    visits: int
    buffered: int
    cameras: int
    model: int

    @classmethod
    def of(cls, database: Database) -> "Contents":
        """Of an embedded site's database."""
        with database.read() as connection:
            counts = count_rows(connection, ("people", "visits", "buffer", "cameras"))
            return cls(buffered=counts.pop("buffer"), model=current_version(connection), **counts)


def back_up(resources: Resources, target: Path, *, overwrite: bool = False) -> Contents:
    """The database as it was at one moment, with the buffer, the settings file and the installed weights."""
    _check_target(resources.folder, target, overwrite)
    manifest = Manifest(created=time.time(), kind="cluster" if resources.settings.cluster else "embedded")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name[:50]}-") as folder:
        with contextlib.closing(open_sqlite(file := Path(folder, DATABASE_FILE))) as copy:
            with resources.database.read() as source, copy.write() as connection:
                # What is kept for Undo has been erased or removed, and must not live on in a backup.
                replace_rows(source, connection, tables_of(connection).keys() - {"leases"}, emptied=changes.TABLES)
            if resources.settings.cluster:
                copy_buffer(resources.context.buffer, SqlBuffer(copy))
            contents = Contents.of(copy)
        files = [resources.folder / SETTINGS_FILE, *resources.folder.glob("weights/*/*")]
        members = {path.relative_to(resources.folder).as_posix(): path for path in files if path.is_file()}
        members = {name: path for name, path in members.items() if MEMBERS.fullmatch(name)}
        write_backup(target, manifest, members | {DATABASE_FILE: file})
    try:
        with resources.database.write() as connection:
            log_action(connection, resources.context.actor, "backup", f"model {contents.model}")
    except UnavailableError as error:  # a site whose disk is full needs its backup most
        log.warning("The backup is whole, but missing from the audit log: %s", error)
    return contents


def copy_buffer(source: Buffer, target: Buffer) -> None:
    entries = {entry.id: entry for entry in source.entries()}
    for batch in batches(entries):
        target.put([(entries[id], crop) for id in batch if (crop := source.crop(id))])


def _check_target(site: Path, target: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise InputError(f"{target}: this is a folder; name the file to write, such as {target / 'site.zip'}")
    if not target.parent.is_dir():
        raise InputError(f"{target}: its folder does not exist")
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: a backup must be an ordinary file")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists; choose another name, or add --overwrite")
    if target.resolve().is_relative_to(site.resolve()):
        raise InputError(f"{target}: keep backups outside the site's folder, where forgetting must leave nothing")
