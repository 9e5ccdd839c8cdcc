"""The site's tables. Times are seconds since 1970 UTC. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    true,
)

metadata = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")


def required(name: str, kind: Any, *extras: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, *extras, nullable=False, **options)


state = Table("state", metadata, Column("key", Text, primary_key=True), required("value", JSON))

people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    required("name", Text),
    required("name_key", Text, unique=True),
    required("created", Double),
    Column("consent", Text),
    Column("expires", Double),
)

samples = Table(
    "samples",
    metadata,
    Column("person", Text, ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Text, primary_key=True, index=True),
    required("origin", Text),
    required("active", Boolean),  # a learned sample that the model dropped stays for a rollback
    required("created", Double),
    Column("file", Text),
    required("look", LargeBinary, key="embedding"),
    required("crop", LargeBinary),
    Column("portrait", LargeBinary),  # the face with its surroundings, to align again with another stack
)

# What one retrain learned. Many models share it, since enrolling changes only the gallery.
eigenspaces = Table(
    "eigenspaces",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # the version that brought it
    Column("parent", Integer),
    required("learned", JSON),
    required("checksum", Text),
    required("arrays", LargeBinary),
)

models = Table(
    "models",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    required("created", Double),
    required("kind", Text),
    required("reason", Text),
    required("encoder", Text),
    required("false_name_rate", Double),
    required("eigenspace", Integer),
    required("record", JSON),
    required("checksum", Text),
    Column("gallery", LargeBinary),
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", Serial, primary_key=True),
    required("created", Double),
    required("against", Integer),
    required("reason", Text),
    required("record", JSON),
)

visits = Table(
    "visits",
    metadata,
    Column("id", Text, primary_key=True),
    required("camera", Text),
    required("connection", Text),
    required("start", Double),
    required("end", Double),
    required("ended", Boolean),
    required("moving", Boolean),
    *(required(flag, Boolean, server_default=false()) for flag in ("poster", "image", "stranger", "outranked")),
    required("box", JSON),
    required("beside", JSON),
    required("verdict", Text),
    Column("person", Text),
    Column("nearest", Text, index=True),
    required("score", Double),
    required("threshold", Double),
    required("reason", Text),
    required("model", Integer),
    required("authority", Text),
    required("revision", Integer),
    required("live_revision", Integer),
    required("stored", Double, index=True),  # when its latest message was stored; retention runs on this
    Index("visits_by_time", "start", "id"),
    Index("visits_by_person", "person", "start", "id"),
    Index("visits_by_camera", "camera", "start", "id"),
    Index("visits_by_verdict", "verdict", "start", "id"),
    Index("visits_by_person_camera", "person", "camera", "start", "id"),
    Index("visits_by_camera_verdict", "camera", "verdict", "start", "id"),
    Index("visits_open", "ended", "stored"),
)
Index("visits_of_posters", visits.c.camera, sqlite_where=visits.c.poster == true(), postgresql_where=visits.c.poster)

crops = Table(
    "crops",
    metadata,
    Column("visit", Text, ForeignKey("visits.id", ondelete="CASCADE"), primary_key=True),
    required("named", Boolean),
    required("stored", Double),
    required("size", Integer),
    required("traits", LargeBinary),
    required("jpeg", LargeBinary),
    Index("crops_by_age", "named", "stored", "size"),
    Index("crops_by_naming", "named", "visit"),
)

# An unnamed visit's embedding, which goes when its picture does. Reading them all does not read the pictures.
embeddings = Table(
    "embeddings",
    metadata,
    Column("visit", Text, ForeignKey("crops.visit", ondelete="CASCADE"), primary_key=True),
    required("encoder", Text),
    required("embedding", LargeBinary),
)

# The visits that a person had when their last photo was removed.
former_visits = Table(
    "former_visits",
    metadata,
    Column("person", Text, ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Column("visit", Text, ForeignKey("visits.id", ondelete="CASCADE"), primary_key=True, index=True),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Double, index=True),
    required("kind", Text),
    Column("visit", Text, index=True),
    Column("camera", Text),
    Column("person", Text),
    Column("verdict", Text),
    Column("ended", Boolean),
    Column("authority", Text),
    sqlite_autoincrement=True,
)

buffer = Table(
    "buffer",
    metadata,
    Column("id", Text, primary_key=True),
    required("camera", Text),
    required("group", Text),
    required("stored", Double),
    required("size", Integer),
    required("entry", LargeBinary),
    required("crop", LargeBinary),
    Index("buffer_slots", "stored", "id", "camera", "group", "size"),
)

cameras = Table("cameras", metadata, Column("name", Text, primary_key=True), required("settings", JSON))

camera_names = Table(
    "camera_names",
    metadata,
    Column("camera", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    required("is_current", Boolean),  # settings and scripts may still use a former one
)

leases = Table(
    "leases", metadata, Column("name", Text, primary_key=True), required("holder", Text), required("expires", Double)
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("id", Text, primary_key=True),
    required("kind", Text),
    required("at", Double),
    Column("successor", Text),  # for a merged person, who they are now
    required("finished", Boolean),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Double, index=True),
    required("actor", Text),
    required("action", Text),
    required("subject", Text),
    Column("detail", Text),
)

# Operators' recent changes, with what it takes to undo them.
changes = Table(
    "changes",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Double),
    required("actor", Text),
    required("summary", Text),
    required("people", JSON),
    required("faces", JSON),  # the ids of visits and samples
    Column("reversal", LargeBinary),  # none once it is undone
    sqlite_autoincrement=True,
)

# The visits that a change erased. They age as they would have in `visits` and `crops`.
dismissed_visits = Table(
    "dismissed_visits",
    metadata,
    Column("id", Text, primary_key=True),
    required("change", Serial, ForeignKey("changes.id", ondelete="CASCADE"), index=True),
    required("named", Boolean),
    required("stored", Double),
    required("visit", LargeBinary),
    Column("picture", LargeBinary),
)

_PERSONAL_TEXT = {"people": ("name", "name_key", "consent"), "samples": ("file",), "changes": ("summary",)}


def personal_columns(table: Table) -> list[Column[Any]]:
    """Those that hold a picture, an embedding, a model or a person's name."""
    named = _PERSONAL_TEXT.get(table.name, ())
    return [column for column in table.columns if isinstance(column.type, LargeBinary) or column.name in named]
