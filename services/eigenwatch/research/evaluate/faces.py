"""The faces that an experiment runs on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeVar

import cv2
import numpy as np

from eigenwatch.common.errors import InputError
from eigenwatch.common.names import name_key
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Pixels
from eigenwatch.research.archive.labels import LabelledPhoto, entries, read_labels
from eigenwatch.research.archive.progress import ProgressReporter, untracked
from eigenwatch.research.archive.prominence import prominence
from eigenwatch.vision.align import CROP_SIDE
from eigenwatch.vision.detection import Detector
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.photos import Photo, read_photo

Face = TypeVar("Face")
People: TypeAlias = dict[str, list[Face]]
"""By `name_key`."""


@dataclass
class Reader:
    """Reads photos on every core, and remembers what it had to skip."""

    track: ProgressReporter = untracked
    skipped: dict[Path, str] = field(default_factory=dict)

    def files(self, source: Path, encoding: str = "utf-8") -> People[Path]:
        """Of a folder per person, several sessions of such folders, or a CSV of file and name."""
        people = self.grouped(label for part in _sessions(source) for label in read_labels(part, encoding))
        if not people:
            raise InputError(f"{source}: no photos in a folder per person")
        return people

    def grouped(self, labels: Iterable[LabelledPhoto]) -> People[Path]:
        people: People[Path] = {}
        seen = set()
        for label in labels:
            if label.problem:
                self.skipped[label.file] = label.problem
            elif (pair := (name_key(label.person), label.file)) not in seen:  # or it would be its own gallery
                seen.add(pair)
                people.setdefault(pair[0], []).append(label.file)
        return people

    def read(self, files: Sequence[Path], convert: Callable[[Photo], Face], doing: str) -> dict[Path, Face]:
        """Of the files that can be read."""

        def work(file: Path) -> Face | InputError:
            try:
                return convert(read_photo(file))
            except InputError as error:
                return error

        found = {}
        for file, face in zip(files, self.track(in_parallel(work, files), doing, len(files)), strict=True):
            if isinstance(face, InputError):
                self.skipped[file] = str(face)
            else:
                found[file] = face
        return found

    def read_people(self, people: People[Path], convert: Callable[[Photo], Face], doing: str) -> People[Face]:
        found = self.read([file for files in people.values() for file in files], convert, doing)
        return {person: [found[file] for file in files if file in found] for person, files in people.items()}


def as_crop(photo: Photo) -> Pixels:
    """For a picture that is a face already."""
    return cv2.resize(photo.pixels, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_AREA)


def main_face(detector: Detector, photo: Photo) -> Pixels:
    """Chosen without the label. A photo where none is found stays in the test as a whole, and will likely fail."""
    faces = find_faces(detector, photo.pixels, photo.scale)
    return max(faces, key=lambda face: prominence(face.box, photo)).crop if faces else as_crop(photo)


def shuffled(people: Mapping[str, Sequence[Face]], seed: int) -> People[Face]:
    """The people, and each one's faces, in an order that the seed decides."""
    rng = np.random.default_rng(seed)
    names = sorted(people)
    return {
        names[person]: [people[names[person]][face] for face in rng.permutation(len(people[names[person]]))]
        for person in rng.permutation(len(names))
    }


def chosen(people: People[Face], photos: int, count: int | None = None) -> People[Face]:
    """The first `photos` faces of the first `count` people who have that many."""
    return dict([(person, faces[:photos]) for person, faces in people.items() if len(faces) >= photos][:count])


def _sessions(source: Path) -> list[Path]:
    """A few folders that each hold nothing but the same, more numerous, people are sessions."""
    parts = entries(source) if source.is_dir() else []
    if not parts or not all(part.is_dir() for part in parts):
        return [source]
    first = {path.name for path in entries(parts[0])}
    for part in parts:
        held = entries(part)
        if len(held) <= len(parts) or not all(path.is_dir() for path in held):
            return [source]
        if 2 * len(first & {path.name for path in held}) <= len(held):
            return [source]
    return parts
