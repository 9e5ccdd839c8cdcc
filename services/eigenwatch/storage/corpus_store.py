"""The SQLite file beside a corpus. Faces, pictures, paths and manifest rows are opaque bytes here."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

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


@contextlib.contextmanager
def errors_as_os_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        raise OSError("another run is building it" if is_busy else str(error)) from error


class CorpusStore:
    """Held by one process at a time, and used from one thread."""

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, timeout=0)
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

    def insert_listed(self, rows: Iterable[tuple[str, str, bytes, str, str]]) -> int:
        """Each row is a photo's name key, person, file, stamp and problem."""
        return self._database.executemany("INSERT INTO listed VALUES (NULL, ?, ?, ?, ?, ?)", rows).rowcount

    def select_waiting(self) -> tuple[int, Iterator[tuple[str, bytes, int]]]:
        """A count, and each unexamined photo's stamp, file, and whether it is its person's only one."""
        self._run(
            """CREATE TEMP TABLE waiting AS SELECT stamp, file, max(photos) = 1 AS alone
            FROM listed JOIN (SELECT key, count(*) AS photos FROM listed GROUP BY key) USING (key)
            WHERE problem = '' AND stamp NOT IN (SELECT stamp FROM examined) GROUP BY stamp ORDER BY min(number)"""
        )
        (count,) = self._run("SELECT count(*) FROM waiting").fetchone()
        return count, self._run("SELECT * FROM waiting")

    def insert_examined(self, stamp: str, faces: bytes, pictures: bytes) -> None:
        self._run("INSERT INTO examined VALUES (?, ?, ?)", (stamp, faces, pictures))

    def set_problem(self, stamp: str, problem: str) -> None:
        self._run("UPDATE listed SET problem = ? WHERE stamp = ?", (problem, stamp))

    def drop_unlisted(self) -> None:
        self._run("DELETE FROM examined WHERE stamp NOT IN (SELECT stamp FROM listed)")

    def select_sample(self) -> tuple[list[bytes], list[bytes]]:
        """Some files, and the faces in one photo each of some people who have several."""
        seen = "FROM listed JOIN examined USING (stamp)"
        shuffled = f"ORDER BY min(number) * 2654435761 % 4294967296 LIMIT {SAMPLE}"
        files = self._run(f"SELECT file {seen} GROUP BY number {shuffled}").fetchall()
        faces = self._run(f"SELECT faces {seen} WHERE length(faces) > 1 GROUP BY key HAVING count(*) > 1 {shuffled}")
        return [file for (file,) in files], [found for (found,) in faces]

    def people(self) -> dict[str, str]:
        """Each person's key, and their name as it was first spelled."""
        rows = self._run("SELECT key, person, min(number) FROM listed GROUP BY key ORDER BY key")
        return {key: person for key, person, _ in rows}

    def select_photos(self, key: str) -> Iterator[tuple[int, str, bytes, str, str, bytes | None]]:
        return self._run(
            """SELECT number, person, file, stamp, problem, faces FROM listed LEFT JOIN examined USING (stamp)
            WHERE key = ? ORDER BY number""",
            (key,),
        )

    def select_pictures(self, stamp: str) -> bytes:
        return bytes(self._run("SELECT pictures FROM examined WHERE stamp = ?", (stamp,)).fetchone()[0])

    def insert_judged(self, entry: bytes, crop: str | None) -> None:
        self._run("INSERT INTO judged VALUES (?)", (entry,))
        if crop:
            self._run("INSERT OR IGNORE INTO written VALUES (?)", (crop,))

    def select_judged(self) -> Iterator[bytes]:
        return (entry for (entry,) in self._run("SELECT entry FROM judged ORDER BY rowid"))

    def take_written(self) -> Iterator[str]:
        """The crops of earlier runs, which are forgotten once all have been taken."""
        yield from (path for (path,) in self._run("SELECT path FROM written"))
        self._run("DELETE FROM written")

    def add_manifest(self, checksum: str) -> None:
        self._run("INSERT OR IGNORE INTO manifests VALUES (?)", (checksum,))
        self.commit()

    def wrote_manifest(self, checksum: str) -> bool:
        return bool(self._run("SELECT 1 FROM manifests WHERE checksum = ?", (checksum,)).fetchone())
