"""Which name may be offered for a face: never one that an operator has refused for it."""

from collections.abc import Mapping

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.stored_faces import encoded_pictures
from eigenwatch.learning.likeness import Likeness
from eigenwatch.storage.embeddings import embeddings_of
from eigenwatch.storage.samples import rejected_embeddings
from eigenwatch.storage.visits import StoredVisit

MOST_ENCODED = 12  # pictures for one request; a running site soon stores the embeddings of the rest
PLAUSIBLE = 0.5  # of the threshold, since somebody is always nearest


def suggestion_for_visit(context: SiteContext, visit: StoredVisit) -> str | None:
    """Whom it is named as, or may well be."""
    if visit.person or not visit.nearest or visit.score <= PLAUSIBLE * visit.threshold:
        return visit.person
    return None if refused(context, {visit.id: visit.nearest}) else visit.nearest


def refused(context: SiteContext, guesses: Mapping[str, str]) -> set[str]:
    """Of visits and who they may be, those that show a face which was marked as not that person."""
    with context.database.read() as connection:
        if not (rejected := rejected_embeddings(connection, set(guesses.values()))):
            return set()
        doubted = [id for id, person in guesses.items() if person in rejected]
        model = require_model(connection, context.settings.false_name_rate).model
        faces = embeddings_of(connection, model.encoder, doubted)
    lacking = [id for id in doubted if id not in faces][:MOST_ENCODED]
    faces |= {id: embedding for id, (embedding, _) in encoded_pictures(context, lacking).items()}
    found = set()
    for person, theirs in rejected.items():
        if ids := [id for id in faces if guesses[id] == person]:
            likeness = Likeness(model, [faces[id] for id in ids])
            scores = likeness.to(list(theirs.values()))
            found |= {id for id, score in zip(ids, scores, strict=True) if id in theirs or score > likeness.same_person}
    return found
