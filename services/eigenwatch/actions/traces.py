"""Finding the stored faces that are a person's although they do not carry the name."""

from collections.abc import Iterator, Sequence

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.reencoding import embed_unnamed_visits
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample
from eigenwatch.learning.likeness import Likeness
from eigenwatch.learning.model import Model
from eigenwatch.storage.database import Connection, batches
from eigenwatch.storage.embeddings import all_embeddings, embeddings_of
from eigenwatch.storage.people import former_visit_ids
from eigenwatch.storage.samples import active_samples
from eigenwatch.storage.visits import namings

RESEMBLANCE = 0.8  # of the naming threshold: erasing a stranger's face costs less than keeping theirs
MOST_FORMER_FACES = 200  # to search by, which bounds the cost
CHUNK = 2000
Unlabelled = tuple[str, Sequence[Embedding]]


def unnamed_traces(context: SiteContext, person: str) -> list[str]:
    """Ids of visits and buffered faces. None has somebody else's name, or was marked as not this person."""
    embed_unnamed_visits(context)
    with context.database.read() as connection:
        samples = active_samples(connection)
        model = require_model(connection, context.settings.false_name_rate).model
        own = [sample.embedding for sample in samples if sample.person == person and sample.origin != "rejected"]
        former = [] if own else _former_visits(connection, person)
        own += [*embeddings_of(connection, model.encoder, former).values()][:MOST_FORMER_FACES]
    rejected = {each.id: each.embedding for each in samples if each.person == person and each.origin == "rejected"}
    found = set()
    for chunk in batches(_unlabelled(context, samples, model.encoder), CHUNK) if own else ():
        found |= _resembling(model, person, chunk, own, list(rejected.values()))
    with context.database.read() as connection:
        found -= {id for id, naming in namings(connection, found).items() if naming.person}
    # The former visits come last, so that an interrupted erasure can still search by them.
    return [id for id in (*found.difference(former), *former) if id not in rejected]


def _former_visits(connection: Connection, person: str) -> list[str]:
    """Those that lost the name only because the person's last photo was removed."""
    now = namings(connection, former_visit_ids(connection, person))
    return [id for id, naming in now.items() if not naming.person and naming.authority != "operator"]


def _resembling(
    model: Model, person: str, faces: Sequence[Unlabelled], own: list[Embedding], rejected: list[Embedding]
) -> set[str]:
    likeness = Likeness(model, [embeddings[0] for _, embeddings in faces])
    scores, matches = likeness.to(own), model.judge_all([embeddings for _, embeddings in faces])
    is_somebody_else = likeness.to(rejected) > scores if rejected else [False] * len(faces)
    found = set()
    for (id, _), score, match, is_other in zip(faces, scores, matches, is_somebody_else, strict=True):
        is_nearly_named = match.nearest == person and match.score >= RESEMBLANCE * match.threshold
        if not is_other and (is_nearly_named or (not match.named and score > likeness.same_person)):
            found.add(id)
    return found


def _unlabelled(context: SiteContext, samples: Sequence[Sample], encoder: str) -> Iterator[Unlabelled]:
    buffered = set()
    for entry in context.buffer.entries():
        if entry.encoder == encoder:
            buffered.add(entry.id)
            yield entry.id, entry.embeddings
    yield from ((sample.id, [sample.embedding]) for sample in samples if sample.origin == "rejected")
    yield from ((id, [each]) for id, each in all_embeddings(context.database, encoder) if id not in buffered)
