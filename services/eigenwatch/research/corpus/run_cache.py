"""What a run has learned so far, kept on disk so that memory stays flat and the next run can resume."""

import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id, name_key
from eigenwatch.research.archive.labels import LabelledPhoto
from eigenwatch.research.archive.manifest import LEDGER, ManifestRow
from eigenwatch.research.corpus.method import CandidateFace

SAMPLE = 600
SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS examined (stamp TEXT PRIMARY KEY, faces BLOB, pictures BLOB);
    CREATE TABLE IF NOT EXISTS written (path TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS manifests (checksum TEXT PRIMARY KEY);
    CREATE TEMP TABLE listed (number INTEGER PRIMARY KEY, key TEXT, person TEXT, file BLOB, stamp TEXT, problem TEXT);
    CREATE INDEX listed_by_person ON listed (key);
    CREATE INDEX listed_by_stamp ON listed (stamp);
    CREATE TEMP TABLE judged (entry BLOB);
"""
FACES = msgspec.msgpack.Decoder(list[CandidateFace])
ENTRY = msgspec.msgpack.Decoder(ManifestRow, dec_hook=lambda _, file: Path(os.fsdecode(file)))


@dataclass(frozen=True, slots=True)
class Listed:
    number: int
    person: str
    file: Path
    stamp: str
    """Changes with the file and the method. Empty if the label cannot be used."""
    problem: str
    faces: list[CandidateFace]


@dataclass(frozen=True, slots=True)
class Waiting:
    stamp: str
    file: Path
    alone: bool
    """It is its person's only photo."""


class RunCache:
    """Held by one process at a time, and used from one thread."""

    def __init__(self, folder: Path) -> None:
        self._database = sqlite3.connect(folder / LEDGER, timeout=0)
        self._run = self._database.execute
        self.commit = self._database.commit
        try:
            self._database.executescript(SCHEMA)
        except sqlite3.Error:
            self._database.close()
            raise

    def close(self) -> None:
        self.commit()
        self._database.close()

    def list_photos(self, labels: Iterable[LabelledPhoto], fingerprint: str) -> int:
        rows = (_listing(label, fingerprint) for label in labels)
        return self._database.executemany("INSERT INTO listed VALUES (NULL, ?, ?, ?, ?, ?)", rows).rowcount

    def waiting(self) -> tuple[int, Iterator[Waiting]]:
        """How many files have yet to be examined, and which."""
        self._run(
            """CREATE TEMP TABLE waiting AS SELECT stamp, file, max(photos) = 1 AS alone
            FROM listed JOIN (SELECT key, count(*) AS photos FROM listed GROUP BY key) USING (key)
            WHERE problem = '' AND stamp NOT IN (SELECT stamp FROM examined) GROUP BY stamp ORDER BY min(number)"""
        )
        (count,) = self._run("SELECT count(*) FROM waiting").fetchone()
        rows = self._run("SELECT * FROM waiting")
        return count, (Waiting(stamp, Path(os.fsdecode(file)), bool(alone)) for stamp, file, alone in rows)

    def add_examined(self, stamp: str, faces: list[CandidateFace], pictures: list[bytes]) -> None:
        self._run("INSERT INTO examined VALUES (?, ?, ?)", (stamp, *map(msgspec.msgpack.encode, (faces, pictures))))

    def add_unreadable(self, stamp: str, problem: str) -> None:
        """Not remembered, since the cause may be gone by the next run."""
        self._run("UPDATE listed SET problem = ? WHERE stamp = ?", (storable(problem), stamp))

    def drop_unlisted(self) -> None:
        self._run("DELETE FROM examined WHERE stamp NOT IN (SELECT stamp FROM listed)")

    def sample(self) -> tuple[list[Path], list[CandidateFace]]:
        """Some of the photos, and a face each of some people who have several. One source gives one sample."""
        seen = "FROM listed JOIN examined USING (stamp)"
        shuffled = f"ORDER BY min(number) * 2654435761 % 4294967296 LIMIT {SAMPLE}"
        files = self._run(f"SELECT file {seen} GROUP BY number {shuffled}").fetchall()
        faces = self._run(f"SELECT faces {seen} WHERE length(faces) > 1 GROUP BY key HAVING count(*) > 1 {shuffled}")
        return [Path(os.fsdecode(file)) for (file,) in files], [FACES.decode(found)[0] for (found,) in faces]

    def people(self) -> dict[str, str]:
        """Each person's key, and their name as it was first spelled."""
        rows = self._run("SELECT key, person, min(number) FROM listed GROUP BY key ORDER BY key")
        return {key: person for key, person, _ in rows}

    def photos(self, key: str) -> list[Listed]:
        rows = self._run(
            """SELECT number, person, file, stamp, problem, faces FROM listed LEFT JOIN examined USING (stamp)
            WHERE key = ? ORDER BY number""",
            (key,),
        )
        return [
            Listed(number, person, Path(os.fsdecode(file)), stamp, problem, FACES.decode(faces) if faces else [])
            for number, person, file, stamp, problem, faces in rows
        ]

    def picture(self, stamp: str, index: int) -> bytes:
        """A face's crop or, of a photo with no face, a thumbnail."""
        (pictures,) = self._run("SELECT pictures FROM examined WHERE stamp = ?", (stamp,)).fetchone()
        return msgspec.msgpack.decode(pictures, type=list[bytes])[index]

    def add_judged(self, entries: Iterable[ManifestRow]) -> None:
        """Commits, so that a crop is on record as ours before it exists."""
        for entry in entries:
            self._run("INSERT INTO judged VALUES (?)", (msgspec.msgpack.encode(entry, enc_hook=os.fsencode),))
            if entry.outcome.in_corpus:
                self._run("INSERT OR IGNORE INTO written VALUES (?)", (entry.crop,))
        self.commit()

    def judged(self) -> Iterator[ManifestRow]:
        return (ENTRY.decode(entry) for (entry,) in self._run("SELECT entry FROM judged ORDER BY rowid"))

    def take_written(self) -> Iterator[str]:
        """The crops of earlier runs, which are forgotten once all have been taken."""
        yield from (path for (path,) in self._run("SELECT path FROM written"))
        self._run("DELETE FROM written")

    def add_manifest(self, checksum: str) -> None:
        self._run("INSERT OR IGNORE INTO manifests VALUES (?)", (checksum,))
        self.commit()

    def wrote_manifest(self, checksum: str) -> bool:
        return bool(self._run("SELECT 1 FROM manifests WHERE checksum = ?", (checksum,)).fetchone())


def _listing(label: LabelledPhoto, fingerprint: str) -> tuple[str, str, bytes, str, str]:
    file = label.file.absolute()
    if label.problem:
        return "", storable(label.person), os.fsencode(file), "", storable(label.problem)
    try:
        version, problem = _version(file), ""
    except InputError as error:
        version, problem = None, str(error)
    return name_key(label.person), label.person, os.fsencode(file), derived_id(fingerprint, file, version), problem


def _version(file: Path) -> tuple[int, int]:
    try:
        status = file.stat()
    except OSError as error:
        raise InputError(error.strerror) from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError("not a file")
    return status.st_size, status.st_mtime_ns


def storable(text: str) -> str:
    """A file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()
