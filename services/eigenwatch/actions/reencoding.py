"""Moving a site to another stack, from the pictures that it stored."""

from typing import Any

from msgspec.structs import replace
from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.codec import Picture, pack, unpack
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Embedding
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.tables import samples
from eigenwatch.vision.detection import share_inside
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.features import embed
from eigenwatch.vision.stack import Stack


def reencode(context: SiteContext, stack: Stack) -> int:
    """The samples change in one transaction. The buffer follows, and until then retraining leaves it out."""
    fingerprint = stack.encoder.fingerprint

    def sample_again(row: Any) -> tuple[Any, Embedding, bytes]:
        return row, *_again(stack, unpack(row.embedding, Embedding), row.crop, row.portrait)

    def entry_again(entry: BufferEntry) -> list[tuple[BufferEntry, bytes]]:
        if (crop := context.buffer.crop(entry.id)) is None:
            return []
        embedding, crop = _again(stack, entry.embeddings[0], crop)
        return [(replace(entry, encoder=fingerprint, embeddings=[embedding]), crop)]

    with context.change() as change:
        execute = change.connection.execute
        if change.current().encoder != fingerprint:
            # Learned samples rest on the old encoder's judgement. The buffer lets the new one learn its own.
            execute(samples.delete().where(samples.c.origin == "learned"))
            for row, embedding, crop in in_parallel(sample_again, execute(select(samples)).all()):
                this = samples.update().where(samples.c.person == row.person, samples.c.id == row.id)
                execute(this.values(embedding=pack(embedding), crop=crop))
            change.audit("change weights", fingerprint)
            change.start_afresh("weights", "the weights changed", fingerprint)
        version = change.current().version
    for again in in_parallel(
        entry_again, [entry for entry in context.buffer.entries() if entry.encoder != fingerprint]
    ):
        context.buffer.put(again)
    return version


def _again(stack: Stack, embedding: Embedding, crop: bytes, portrait: bytes | None = None) -> tuple[Embedding, bytes]:
    """Aligned anew if this detector finds the face. Otherwise the old crop serves: all stacks share its shape."""
    pixels = Picture(portrait or crop).pixels
    middle = (pixels.shape[1] / 2, pixels.shape[0] / 2, 1, 1)
    face = next((face for face in find_faces(stack.detector, pixels) if share_inside(middle, face.box)), None)
    picture = Picture(face.crop if face else crop)
    traits = replace(face.traits, width=embedding.traits.width) if face else embedding.traits
    return embed(stack.encoder, picture, traits, embedding.camera), picture.jpeg
