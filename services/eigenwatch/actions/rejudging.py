"""Judging buffered visits again with the newest model, so that yesterday's unknown gets its name."""

from collections.abc import Mapping, Sequence

from eigenwatch.actions.buffer_upkeep import drop_unnamed_from_buffer
from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.current_model import newest_sound, require_model
from eigenwatch.common.types import Embedding
from eigenwatch.messages import Judgement
from eigenwatch.storage.database import batches
from eigenwatch.storage.models import current_version
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.visits import namings


def rejudge(context: SiteContext) -> int:
    """How many visits changed. Does nothing if this model has been applied already."""
    with context.database.read() as connection:
        version, done = current_version(connection), get_state(connection, "rejudged", 0)
        published = newest_sound(connection, context.settings.false_name_rate, done) if version > done else None
    revised = 0
    if published:
        entries = {entry.id: entry for entry in context.buffer.entries() if entry.encoder == published.model.encoder}
        for batch in batches(entries):
            with context.database.read() as connection:
                named = {
                    id: each.person for id, each in namings(connection, batch).items() if each.authority != "operator"
                }
            matches = dict(zip(named, published.model.judge_all([entries[id].embeddings for id in named]), strict=True))
            if changed := [id for id in named if matches[id].person != named[id]]:
                with context.change() as change:
                    if current_version(change.connection) != version:
                        return revised  # whoever published the newer one judges again
                    revised += sum(
                        change.visits.revise(id, published.judgement(matches[id]), "rejudged") for id in changed
                    )
    if version > done:
        drop_unnamed_from_buffer(context)
        with context.database.write() as connection:
            set_state(connection, "rejudged", version)
    return revised


def judgements_of(change: Change, faces: Mapping[str, Sequence[Embedding]]) -> dict[str, Judgement]:
    """By the model that this change has just published."""
    if not faces:
        return {}
    change.check_encoder(change.context.stack().encoder.fingerprint)
    published = require_model(change.connection, change.context.settings.false_name_rate)
    return dict(zip(faces, map(published.judgement, published.model.judge_all(list(faces.values()))), strict=True))
