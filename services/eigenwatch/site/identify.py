"""`Site.identify`: from paths to named faces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.errors import InputError
from eigenwatch.gallery.portraits import PhotoFace, faces_in
from eigenwatch.messages import Judgement
from eigenwatch.parallel import in_parallel
from eigenwatch.photos import given_files
from eigenwatch.recognize.photos import judge_photo, photo_entries
from eigenwatch.site.results import IdentifiedFace, Skipped
from eigenwatch.storage.buffer import Entry
from eigenwatch.storage.people import names_of
from eigenwatch.wiring.parts import Parts


@dataclass(frozen=True)
class JudgedPhoto:
    file: str
    faces: list[PhotoFace]
    judgements: list[Judgement]
    entries: list[tuple[Entry, bytes]]


def judge_photos(parts: Parts, paths: Sequence[Path], *, entries: bool) -> Iterator[JudgedPhoto | Skipped]:
    stack, published = parts.stack(), parts.current_model().published

    def judge(file: Path) -> JudgedPhoto | Skipped:
        try:
            if file.is_dir():
                raise InputError("the folder holds no photos")
            faces = faces_in(stack, file)
        except InputError as error:
            return Skipped(str(file), str(error))
        judgements = judge_photo(published, faces)
        kept = photo_entries(published, str(file), faces, judgements) if entries else []
        return JudgedPhoto(str(file), faces, judgements, kept)

    return in_parallel(judge, given_files(paths))


def identify(parts: Parts, paths: Sequence[Path], keep: bool) -> Iterator[IdentifiedFace | Skipped]:
    names: dict[str, str] = {}
    for photo in judge_photos(parts, paths, entries=keep):
        if isinstance(photo, Skipped):
            yield photo
            continue
        parts.gallery.buffer.put(kept for kept in photo.entries if kept[0].person or parts.settings.keep.unknown_people)
        for face, judgement in zip(photo.faces, photo.judgements, strict=True):
            if judgement.person and judgement.person not in names:
                with parts.database.read() as connection:
                    names |= names_of(connection, [judgement.person])
            facts = {key: getattr(judgement, key) for key in ("verdict", "score", "threshold", "reason", "model")}
            yield IdentifiedFace(file=photo.file, box=face.box, person=names.get(judgement.person or ""), **facts)
