"""Moving a site to another stack, from the pictures that it stored."""

from typing import Any

from msgspec.structs import replace
from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.codec import Picture, pack, unpack
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Look
from eigenwatch.storage.buffer import Entry
from eigenwatch.storage.tables import samples
from eigenwatch.vision.detection import share_inside
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.stack import Stack


def reencode(context: SiteContext, stack: Stack) -> int:
    """The samples change in one transaction. The buffer follows, and until then retraining leaves it out."""
    fingerprint = stack.encoder.fingerprint

    def sample_again(row: Any) -> tuple[Any, Look, bytes]:
        return row, *_again(stack, unpack(row.look, Look), row.crop, row.portrait)

    def entry_again(entry: Entry) -> list[tuple[Entry, bytes]]:
        if (crop := context.buffer.crop(entry.id)) is None:
            return []
        look, crop = _again(stack, entry.looks[0], crop)
        return [(replace(entry, encoder=fingerprint, looks=[look]), crop)]

    with context.change() as change:
        execute = change.connection.execute
        if change.current().encoder != fingerprint:
            # Learned samples rest on the old encoder's judgement. The buffer lets the new one learn its own.
            execute(samples.delete().where(samples.c.origin == "learned"))
            for row, look, crop in in_parallel(sample_again, execute(select(samples)).all()):
                this = samples.update().where(samples.c.person == row.person, samples.c.id == row.id)
                execute(this.values(look=pack(look), crop=crop))
            change.audit("change weights", fingerprint)
            change.start_afresh("weights", "the weights changed", fingerprint)
        version = change.current().version
    for again in in_parallel(
        entry_again, [entry for entry in context.buffer.entries() if entry.encoder != fingerprint]
    ):
        context.buffer.put(again)
    return version


def _again(stack: Stack, look: Look, crop: bytes, portrait: bytes | None = None) -> tuple[Look, bytes]:
    """Aligned anew if this detector finds the face. Otherwise the old crop serves: all stacks share its shape."""
    pixels = Picture(portrait or crop).pixels
    middle = (pixels.shape[1] / 2, pixels.shape[0] / 2, 1, 1)
    face = next((face for face in find_faces(stack.detector, pixels) if share_inside(middle, face.box)), None)
    picture = Picture(face.crop if face else crop)
    traits = replace(face.traits, width=look.traits.width) if face else look.traits
    return Look(stack.encoder.encode(picture.pixels), traits, look.camera), picture.jpeg
