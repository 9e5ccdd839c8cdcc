"""A backup's format: a zip of an embedded site's folder, with a manifest."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from eigenwatch.common.errors import EigenwatchError, InputError

FORMAT = 1
MANIFEST = "eigenwatch-backup.json"
MOST_MANIFEST_BYTES = 100_000
MOST_GROWTH, FREE_GROWTH = 20, 5_000_000  # times its own size, and bytes more; a backup is written uncompressed
SQLITE = b"SQLite format 3\0"
MEMBERS = re.compile(r"site\.db|eigenwatch\.toml|weights/[0-9a-f]+/[^/\\]+\.onnx")


class _Format(msgspec.Struct):
    format: int


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    created: float
    kind: Literal["embedded", "cluster"]


def write_backup(target: Path, manifest: Manifest, members: Mapping[str, Path]) -> None:
    """The file is whole or absent, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name[:50]}-") as folder:
        (draft := Path(folder, "draft")).touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:  # JPEG does not compress
                archive.writestr(MANIFEST, msgspec.json.encode(manifest))
                for name, path in members.items():
                    archive.write(path, name)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def read_backup(source: Path, folder: Path) -> Manifest:
    """Unpacks it into an empty folder, checking each member's checksum."""
    if not source.is_file():
        raise InputError(f"{source}: no such file")
    try:
        with zipfile.ZipFile(source) as archive:
            _check_packing(archive, source)
            manifest = _manifest(archive, source)
            members = {member.filename: member for member in archive.infolist() if MEMBERS.fullmatch(member.filename)}
            with archive.open(members["site.db"]) as database:
                if database.read(len(SQLITE)) != SQLITE:
                    raise ValueError
            if (size := sum(member.file_size for member in members.values())) > shutil.disk_usage(folder).free:
                raise EigenwatchError(f"unpacking needs {size / 1e9:.1f} GB in {folder.parent}; free it, or set TMPDIR")
            archive.extractall(folder, members.values())
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError, msgspec.DecodeError):
        raise InputError(f"{source}: not an Eigenwatch backup, or damaged") from None
    return manifest


def _check_packing(archive: zipfile.ZipFile, source: Path) -> None:
    """Only these two methods are unpacked a piece at a time, and no further than the size that a member states."""
    members, remedy = archive.infolist(), "if it is a backup, zip its files again without compression"
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(f"{source}: compressed by another method than deflate; {remedy}")
    if sum(member.file_size for member in members) > MOST_GROWTH * source.stat().st_size + FREE_GROWTH:
        raise InputError(f"{source}: it would unpack to over the limit of {MOST_GROWTH} times its size; {remedy}")


def _manifest(archive: zipfile.ZipFile, source: Path) -> Manifest:
    with archive.open(MANIFEST) as file:
        text = file.read(MOST_MANIFEST_BYTES)
    if msgspec.json.decode(text, type=_Format).format > FORMAT:
        raise InputError(f"{source}: written by a newer Eigenwatch; upgrade to restore it")
    return msgspec.json.decode(text, type=Manifest)
