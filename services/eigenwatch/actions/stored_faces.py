"""The embeddings of stored visits, from the buffer or from their pictures."""

from collections.abc import Iterable, Sequence

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Embedding
from eigenwatch.storage.visits import visit_crop, visits_by_id
from eigenwatch.vision.features import embed
from eigenwatch.vision.quality import flaw

MOST_ENCODED = 200  # pictures for one request, which is a few seconds' work


def encoded_pictures(context: SiteContext, ids: Iterable[str]) -> dict[str, tuple[Embedding, bytes]]:
    """Of the visits whose picture is still kept, and is good enough to learn from."""
    with context.database.read() as connection:
        crops = [(each, *visit_crop(connection, each.id)) for each in visits_by_id(connection, ids) if each.has_picture]
    return {
        visit.id: (embed(context.stack().encoder, Picture(jpeg), traits, visit.camera_key), jpeg)
        for visit, jpeg, traits in crops
        if not flaw(traits)
    }


def faces_of(context: SiteContext, ids: Sequence[str]) -> dict[str, list[Embedding]]:
    """Of all that are buffered, and of the first `MOST_ENCODED` of the rest."""
    buffered = context.buffer.find(ids)
    found = {each.id: each.embeddings for each in buffered if each.encoder == context.stack().encoder.fingerprint}
    rest = [id for id in ids if id not in found][:MOST_ENCODED]
    return found | {id: [embedding] for id, (embedding, _) in encoded_pictures(context, rest).items()}
