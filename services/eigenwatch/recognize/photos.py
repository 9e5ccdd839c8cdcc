"""Naming the faces in a photograph."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from eigenwatch.gallery.current import Published
from eigenwatch.gallery.portraits import PhotoFace
from eigenwatch.messages import Judgement
from eigenwatch.storage.buffer import Entry
from eigenwatch.storage.ledger import OUTRANKED
from eigenwatch.vision.quality import flaw


def judge_photo(published: Published, faces: Sequence[PhotoFace]) -> list[Judgement]:
    judgements = [
        published.unusable(problem) if (problem := flaw(face.look.traits)) else published.judgement(match)
        for face, match in zip(faces, published.model.judge_all([[face.look] for face in faces]), strict=True)
    ]
    best = {judgement.person: judgement for judgement in sorted(judgements, key=lambda judgement: judgement.score)}
    return [each if not each.person or best[each.person] is each else replace(each, **OUTRANKED) for each in judgements]


def photo_entries(
    published: Published, file: str, faces: Sequence[PhotoFace], judgements: Sequence[Judgement]
) -> list[tuple[Entry, bytes]]:
    """The usable faces, as the buffer holds them."""
    ids = [face.id for face in faces]
    return [
        (
            Entry(
                id=id,
                encoder=published.model.encoder,
                looks=[face.look],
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
