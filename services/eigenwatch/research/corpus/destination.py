"""The corpus's folder. Only files that a run wrote are ever replaced or removed."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from eigenwatch.common.corpus_folder import LEDGER, MANIFEST
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import derived_id
from eigenwatch.research.archive.labels import LabelledPhoto
from eigenwatch.research.archive.manifest import ManifestRow, write_manifest
from eigenwatch.research.archive.page import REPORT
from eigenwatch.research.corpus.filenames import Namer
from eigenwatch.research.corpus.method import Decision
from eigenwatch.research.corpus.report import PAGES
from eigenwatch.research.corpus.run_cache import Listed, RunCache
from eigenwatch.vision.photos import is_clutter

DROPPED = ".dropped"  # hidden, so that `enroll` does not take it for a person


class Destination:
    reserved = (MANIFEST, REPORT)

    def __init__(self, folder: Path, source: Path) -> None:
        self._folder, self._real = folder, Path(os.path.realpath(folder))
        real_source = Path(os.path.realpath(source))
        if self._real.is_relative_to(real_source) or (source.is_dir() and real_source.is_relative_to(self._real)):
            raise InputError(f"{folder}: the corpus and {source} must not lie one inside the other")
        if real_source == self._real / MANIFEST:
            raise InputError(f"{source}: this run would replace it; build the corpus in another folder")

    def open(self) -> RunCache:
        new = self._folder.exists() and not (self._folder / LEDGER).exists()
        if new and not (self._folder.is_dir() and all(map(is_clutter, self._folder.iterdir()))):
            raise InputError(f"{self._folder}: holds other things than a corpus; give a new or empty folder")
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return RunCache(self._folder)

    def outside(self, labels: Iterable[LabelledPhoto]) -> Iterator[LabelledPhoto]:
        """Refuses photos that this run could overwrite."""
        inside = lru_cache(1)(lambda folder: Path(os.path.realpath(folder)).is_relative_to(self._real))
        for label in labels:
            if not label.problem and inside(label.file.parent):
                raise InputError(f"{label.file}: is inside {self._folder}; build the corpus in another folder")
            yield label

    def clear(self, cache: RunCache, notes: list[str]) -> None:
        """Removes the last run's output, so that no crop outlives its verdict."""
        manifest = self._folder / MANIFEST
        if manifest.exists() and not cache.wrote_manifest(checksum := _checksum(manifest)):
            saved = manifest.replace(self._folder / f"manifest-corrected-{checksum[:8]}.csv")
            notes.append(f"The manifest had been edited, and is now {saved.name}.")
        manifest.unlink(missing_ok=True)
        (self._folder / REPORT).unlink(missing_ok=True)
        for crop in map(self._folder.joinpath, cache.take_written()):
            crop.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # until its last file has gone
                crop.parent.rmdir()
        for hidden in (DROPPED, PAGES):
            shutil.rmtree(self._folder / hidden, ignore_errors=True)

    def write_person(
        self, cache: RunCache, folder: str, photos: Sequence[Listed], verdicts: Sequence[Decision]
    ) -> list[ManifestRow]:
        stems = Namer(photo.file.stem for photo in photos)
        entries = []
        for photo, verdict in zip(photos, verdicts, strict=True):
            # A dropped crop's name outlasts this run, since a corrected manifest may refer to it.
            crop = "" if photo.problem else f"{DROPPED}/{derived_id(photo.file, verdict.face)}.jpg"
            if verdict.outcome.in_corpus:
                crop = f"{folder}/{stems.name(photo.file.stem)}.jpg"
            box = photo.faces[verdict.face].box if photo.faces else None
            person = photos[0].person if folder else photo.person
            faces = len(photo.faces)
            entries.append(
                ManifestRow(photo.file, person, verdict.outcome, verdict.reason, crop, verdict.score, faces, box)
            )
        cache.add_judged(entries)
        for parent in {entry.crop.partition("/")[0] for entry in entries}:
            (self._folder / parent).mkdir(exist_ok=True)
        for photo, verdict, entry in zip(photos, verdicts, entries, strict=True):
            if entry.crop:
                (self._folder / entry.crop).write_bytes(cache.picture(photo.stamp, verdict.face))
        return entries

    def write_manifest(self, cache: RunCache) -> None:
        partial = self._folder / f".{MANIFEST}"
        write_manifest(partial, cache.judged())
        cache.add_manifest(_checksum(partial))
        partial.replace(self._folder / MANIFEST)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
