"""Encoding the pictures that a site has stored."""

from msgspec.structs import replace

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Embedding
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.database import batches
from eigenwatch.storage.embeddings import delete_embeddings_not_by, lacking_embedding, save_embeddings
from eigenwatch.storage.samples import StoredSample, delete_samples, replace_face, stored_samples
from eigenwatch.storage.visits import get_visit, visit_crop
from eigenwatch.vision.detection import share_inside
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.features import embed, embed_portrait
from eigenwatch.vision.stack import Stack


def reencode(context: SiteContext, stack: Stack) -> int:
    """Moves the site to another stack.

    The samples change in one transaction. The buffer follows, and until then retraining leaves it out.
    """
    fingerprint = stack.encoder.fingerprint

    def sample_again(sample: StoredSample) -> tuple[StoredSample, Embedding, bytes]:
        return sample, *_again(stack, sample.embedding, sample.crop, sample.portrait)

    def entry_again(entry: BufferEntry) -> list[tuple[BufferEntry, bytes]]:
        if (crop := context.buffer.crop(entry.id)) is None:
            return []
        embedding, crop = _again(stack, entry.embeddings[0], crop)
        return [(replace(entry, encoder=fingerprint, embeddings=[embedding]), crop)]

    with context.change() as change:
        connection = change.connection
        if change.current().encoder != fingerprint:
            # Learned samples rest on the old encoder's judgement. The buffer lets the new one learn its own.
            delete_samples(connection, origins=["learned"])
            for again in in_parallel(sample_again, stored_samples(connection)):
                replace_face(connection, *again)
            delete_embeddings_not_by(connection, fingerprint)  # `embed_unnamed_visits` makes new ones
            change.audit("change weights", fingerprint)
            change.start_afresh("weights", "the weights changed", fingerprint)
        version = change.current().version
    for entries in in_parallel(
        entry_again, [entry for entry in context.buffer.entries() if entry.encoder != fingerprint]
    ):
        context.buffer.put(entries)
    return version


def embed_unnamed_visits(context: SiteContext, limit: int | None = None) -> None:
    """Encodes the pictures that have no embedding: unusable faces, lost names, and those from other weights."""

    def encode(id: str) -> dict[str, Embedding]:
        try:
            with context.database.read() as connection:
                camera, (jpeg, traits) = get_visit(connection, id).camera_key, visit_crop(connection, id)
        except NotFoundError:  # it has just expired
            return {}
        return {id: embed(context.stack().encoder, Picture(jpeg), traits, camera)}

    with context.database.read() as connection:
        lacking = lacking_embedding(connection, limit)
    for batch in batches(in_parallel(encode, lacking)):
        fingerprint = context.stack().encoder.fingerprint
        with context.change() as change:
            change.check_encoder(fingerprint)
            save_embeddings(change.connection, fingerprint, {id: each[id] for each in batch for id in each})


def _again(stack: Stack, embedding: Embedding, crop: bytes, portrait: bytes | None = None) -> tuple[Embedding, bytes]:
    """Aligned anew if this detector finds the face. Otherwise the old crop serves: all stacks share its shape."""
    pixels = Picture(portrait or crop).pixels
    middle = (pixels.shape[1] / 2, pixels.shape[0] / 2, 1, 1)
    face = next((face for face in find_faces(stack.detector, pixels) if share_inside(middle, face.box)), None)
    picture = Picture(face.crop if face else crop)
    traits = replace(face.traits, width=embedding.traits.width) if face else embedding.traits
    if portrait:
        return embed_portrait(stack.encoder, picture, traits), picture.jpeg
    return embed(stack.encoder, picture, traits, embedding.camera), picture.jpeg
