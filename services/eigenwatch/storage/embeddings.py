"""The embeddings of unnamed visits, each kept for as long as its picture."""

from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import Connection, bindparam, select

from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.types import Embedding
from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.tables import crops, embeddings

PAGE = 5000
_DELETE = embeddings.delete().where(embeddings.c.visit == bindparam("visit"))
_PICTURED = select(
    crops.c.visit,
    bindparam("encoder", type_=embeddings.c.encoder.type),
    bindparam("embedding", type_=embeddings.c.embedding.type),
)
_INSERT = embeddings.insert().from_select(embeddings.c.keys(), _PICTURED.where(crops.c.visit == bindparam("visit")))


def save_embeddings(connection: Connection, encoder: str, by_visit: Mapping[str, Embedding]) -> None:
    """A visit whose picture has gone is left out."""
    if by_visit:
        delete_embeddings(connection, by_visit)
        rows = [{"visit": id, "encoder": encoder, "embedding": pack(each)} for id, each in by_visit.items()]
        connection.execute(_INSERT, rows)


def delete_embeddings(connection: Connection, visits: Iterable[str]) -> None:
    connection.execute(_DELETE, [{"visit": id} for id in visits])


def delete_embeddings_not_by(connection: Connection, encoder: str) -> None:
    connection.execute(embeddings.delete().where(embeddings.c.encoder != encoder))


def embeddings_of(connection: Connection, encoder: str, visits: Iterable[str]) -> dict[str, Embedding]:
    query = select(*embeddings.c["visit", "embedding"]).where(embeddings.c.encoder == encoder)
    found = (connection.execute(query.where(embeddings.c.visit.in_(batch))) for batch in batches(visits))
    return {id: unpack(packed, Embedding) for batch in found for id, packed in batch}


def all_embeddings(database: Database, encoder: str) -> Iterator[tuple[str, Embedding]]:
    """A page at a time, so that no transaction stays open."""
    query = select(*embeddings.c["visit", "embedding"]).where(embeddings.c.encoder == encoder)
    after = ""
    while True:
        with database.read() as connection:
            page = connection.execute(query.where(embeddings.c.visit > after).order_by("visit").limit(PAGE)).all()
        yield from ((id, unpack(packed, Embedding)) for id, packed in page)
        if len(page) < PAGE:
            return
        after = page[-1].visit


def lacking_embedding(connection: Connection, limit: int | None) -> list[str]:
    """Unnamed visits that have a picture and no embedding."""
    has_one = select(embeddings.c.visit).where(embeddings.c.visit == crops.c.visit).exists()
    return list(connection.scalars(select(crops.c.visit).where(crops.c.named.is_(False), ~has_one).limit(limit)))
