"""What a run has learned so far, kept on disk so that memory stays flat and the next run can resume."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from eigenwatch.common.corpus_folder import LEDGER
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id, name_key
from eigenwatch.research.archive.labels import LabelledPhoto
from eigenwatch.research.archive.manifest import ManifestRow
from eigenwatch.research.corpus.method import CandidateFace
from eigenwatch.storage.corpus_store import CorpusStore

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


class RunCache(CorpusStore):
    """The store, in the corpus's own types."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / LEDGER)

    def list_photos(self, labels: Iterable[LabelledPhoto], fingerprint: str) -> int:
        return self.insert_listed(_listing(label, fingerprint) for label in labels)

    def waiting(self) -> tuple[int, Iterator[Waiting]]:
        """How many files have yet to be examined, and which."""
        count, rows = self.select_waiting()
        return count, (Waiting(stamp, Path(os.fsdecode(file)), bool(alone)) for stamp, file, alone in rows)

    def add_examined(self, stamp: str, faces: list[CandidateFace], pictures: list[bytes]) -> None:
        self.insert_examined(stamp, msgspec.msgpack.encode(faces), msgspec.msgpack.encode(pictures))

    def add_unreadable(self, stamp: str, problem: str) -> None:
        """Not remembered, since the cause may be gone by the next run."""
        self.set_problem(stamp, storable(problem))

    def sample(self) -> tuple[list[Path], list[CandidateFace]]:
        """Some of the photos, and a face each of some people who have several. One source gives one sample."""
        files, faces = self.select_sample()
        return [Path(os.fsdecode(file)) for file in files], [FACES.decode(found)[0] for found in faces]

    def photos(self, key: str) -> list[Listed]:
        return [
            Listed(number, person, Path(os.fsdecode(file)), stamp, problem, FACES.decode(faces) if faces else [])
            for number, person, file, stamp, problem, faces in self.select_photos(key)
        ]

    def picture(self, stamp: str, index: int) -> bytes:
        """A face's crop or, of a photo with no face, a thumbnail."""
        return msgspec.msgpack.decode(self.select_pictures(stamp), type=list[bytes])[index]

    def add_judged(self, entries: Iterable[ManifestRow]) -> None:
        """Commits, so that a crop is on record as ours before it exists."""
        for entry in entries:
            packed = msgspec.msgpack.encode(entry, enc_hook=os.fsencode)
            self.insert_judged(packed, entry.crop if entry.outcome.in_corpus else None)
        self.commit()

    def judged(self) -> Iterator[ManifestRow]:
        return map(ENTRY.decode, self.select_judged())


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
