"""`Site.identify`: from paths to named faces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.actions.photo_faces import PhotoFace, faces_in
from eigenwatch.common.errors import InputError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.messages import Judgement
from eigenwatch.pipeline.recognize.photos import judge_photos, photo_entries
from eigenwatch.site.resources import Resources
from eigenwatch.site.results import IdentifiedFace, Skipped
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.database import batches
from eigenwatch.storage.people import names_of
from eigenwatch.vision.photos import given_files

BATCH = 32  # photos that share one match against the gallery and one transaction


@dataclass(frozen=True)
class JudgedPhoto:
    file: str
    faces: list[PhotoFace]
    judgements: list[Judgement]
    entries: list[tuple[BufferEntry, bytes]]
    problem: str
    """Why it has no faces."""


def judged_batches(
    resources: Resources, paths: Sequence[Path], progress: Callable[[float], None] = lambda _: None, *, entries: bool
) -> Iterator[list[JudgedPhoto]]:
    stack, published, files = resources.stack(), resources.current_model().published, list(given_files(paths))

    def examine(file: Path) -> tuple[str, list[PhotoFace], str]:
        try:
            if file.is_dir():
                raise InputError("the folder holds no photos")
            return str(file), faces_in(stack, file), ""
        except InputError as error:
            return str(file), [], str(error)

    for number, batch in enumerate(batches(in_parallel(examine, files), BATCH), 1):
        judged = zip(batch, judge_photos(published, [faces for _, faces, _ in batch]), strict=True)
        yield [
            JudgedPhoto(file, faces, each, photo_entries(published, file, faces, each) if entries else [], problem)
            for (file, faces, problem), each in judged
        ]
        progress(min(1, number * BATCH / len(files)))


def identify(
    resources: Resources, paths: Sequence[Path], keep: bool, progress: Callable[[float], None]
) -> Iterator[IdentifiedFace | Skipped]:
    for batch in judged_batches(resources, paths, progress, entries=keep):
        kept = (kept for photo in batch for kept in photo.entries)
        resources.context.buffer.put(each for each in kept if each[0].person or resources.settings.keep.unknown_people)
        with resources.database.read() as connection:
            names = names_of(connection, {each.person for photo in batch for each in photo.judgements if each.person})
        for photo in batch:
            if photo.problem:
                yield Skipped(photo.file, photo.problem)
            for face, judgement in zip(photo.faces, photo.judgements, strict=True):
                facts = {
                    key: getattr(judgement, key)
                    for key in ("verdict", "stranger", "score", "threshold", "reason", "model")
                }
                yield IdentifiedFace(file=photo.file, box=face.box, person=names.get(judgement.person or ""), **facts)
