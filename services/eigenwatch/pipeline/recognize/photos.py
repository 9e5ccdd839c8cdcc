"""Naming the faces in a photograph."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from eigenwatch.actions.current_model import Published
from eigenwatch.actions.photo_faces import PhotoFace
from eigenwatch.actions.rivals import OUTRANKED
from eigenwatch.learning.model import Match
from eigenwatch.messages import Judgement
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.vision.quality import flaw


def judge_photos(published: Published, photos: Sequence[Sequence[PhotoFace]]) -> list[list[Judgement]]:
    """Many at once cost little more than one."""
    matches = iter(published.model.judge_all([[face.embedding] for faces in photos for face in faces]))
    return [_judge_photo(published, faces, [next(matches) for _ in faces]) for faces in photos]


def _judge_photo(published: Published, faces: Sequence[PhotoFace], matches: Sequence[Match]) -> list[Judgement]:
    judgements = [
        published.unusable(problem) if (problem := flaw(face.embedding.traits)) else published.judgement(match)
        for face, match in zip(faces, matches, strict=True)
    ]
    best = {judgement.person: judgement for judgement in sorted(judgements, key=lambda judgement: judgement.score)}
    return [
        each
        if not each.person or best[each.person] is each
        else replace(each, verdict="unknown", person=None, nearest=None, reason=OUTRANKED)
        for each in judgements
    ]


def photo_entries(
    published: Published, file: str, faces: Sequence[PhotoFace], judgements: Sequence[Judgement]
) -> list[tuple[BufferEntry, bytes]]:
    """The usable faces, as the buffer holds them."""
    ids = [face.id for face in faces]
    return [
        (
            BufferEntry(
                id=id,
                encoder=published.model.encoder,
                embeddings=[face.embedding],
                time=0,
                stored=time.time(),
                beside=[other for other in ids if other != id],
                model=published.version,
                person=judgement.person,
                nearest=judgement.nearest,
                file=file.encode(errors="replace").decode(),
            ),
            face.crop.jpeg,
        )
        for id, face, judgement in zip(ids, faces, judgements, strict=True)
        if judgement.verdict != "unusable"
    ]
