"""Published models: immutable, checksummed, and stored as arrays and JSON."""

import hashlib
import io
import time
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import numpy as np
from sqlalchemy import Connection, func, select

from eigenwatch.common.errors import EigenwatchError, NotFoundError
from eigenwatch.learning.model import Arrays, Model, build_model, is_outdated
from eigenwatch.storage.database import batches
from eigenwatch.storage.samples import active_samples
from eigenwatch.storage.tables import eigenspaces, models, refusals, samples

ModelKind: TypeAlias = Literal["first", "enrol", "correct", "retrain", "rollback", "forget", "weights", "restore"]
GALLERIES_KEPT = 3  # in case the newest is corrupt; a rollback needs only an old eigenspace


class CorruptModelError(EigenwatchError):
    pass


@dataclass(frozen=True)
class ModelInfo:
    version: int
    created: float
    kind: ModelKind
    reason: str
    encoder: str
    false_name_rate: float
    eigenspace: int
    """The version that brought this model's eigenspace."""
    record: dict[str, Any]
    checksum: str
    restorable: bool


@dataclass(frozen=True)
class Refusal:
    """A candidate that the gate turned down."""

    id: int
    created: float
    against: int
    reason: str
    record: dict[str, Any]


def list_models(connection: Connection, limit: int | None = None, before: int | None = None) -> list[ModelInfo]:
    """Newest first. The newest is the one in use."""
    columns = [models.c[field.name] for field in fields(ModelInfo)[:-1]]
    query: Any = select(*columns, models.c.eigenspace.in_(select(eigenspaces.c.id))).order_by(models.c.version.desc())
    if before is not None:
        query = query.where(models.c.version < before)
    return [ModelInfo(*row) for row in connection.execute(query.limit(limit))]


def get_model(connection: Connection, version: int) -> ModelInfo:
    found = list_models(connection, 1, version + 1) if 0 < version < 2**31 - 1 else []
    if not found or found[0].version != version:
        raise NotFoundError(f"there is no model {version}")
    return found[0]


def current_model(connection: Connection) -> ModelInfo | None:
    return next(iter(list_models(connection, 1)), None)


def current_version(connection: Connection) -> int:
    return connection.scalar(select(func.max(models.c.version))) or 0


def list_refusals(connection: Connection, limit: int) -> list[Refusal]:
    return [Refusal(*row) for row in connection.execute(select(refusals).order_by(refusals.c.id.desc()).limit(limit))]


def load_model(connection: Connection, info: ModelInfo) -> Model:
    gallery = connection.scalar(select(models.c.gallery).where(models.c.version == info.version))
    arrays = _verified(gallery, info.checksum, info.version)
    eigenspace = load_eigenspace(connection, info.eigenspace)
    if is_outdated(arrays):
        return build_model(info.encoder, active_samples(connection), info.false_name_rate, eigenspace)
    return Model(info.encoder, eigenspace, arrays)


def load_eigenspace(connection: Connection, id: int) -> Arrays:
    row = connection.execute(select(*eigenspaces.c["arrays", "checksum"]).where(eigenspaces.c.id == id)).first()
    return _verified(row.arrays if row else None, row.checksum if row else "", id)


def eigenspace_parent(connection: Connection, id: int) -> int | None:
    """The eigenspace that the retrain behind this one started from."""
    parent: int | None = connection.scalar(select(eigenspaces.c.parent).where(eigenspaces.c.id == id))
    return parent


def learned_with(connection: Connection, eigenspace: int) -> list[str] | None:
    """Ids of the learned samples that were in use with it. None once it has been pruned."""
    learned: list[str] | None = connection.scalar(select(eigenspaces.c.learned).where(eigenspaces.c.id == eigenspace))
    return learned


def save_refusal(connection: Connection, against: int, reason: str, record: dict[str, Any]) -> None:
    connection.execute(refusals.insert().values(created=time.time(), against=against, reason=reason, record=record))


def copy_model(connection: Connection, source: int, version: int, kind: ModelKind, reason: str) -> None:
    row = connection.execute(select(models).where(models.c.version == source)).one()._asdict()
    connection.execute(
        models.insert(), row | {"version": version, "kind": kind, "reason": reason, "created": time.time()}
    )


def save_eigenspace(connection: Connection, id: int, parent: int | None, arrays: Arrays, learned: list[str]) -> None:
    data, checksum = _packed(arrays)
    connection.execute(
        eigenspaces.insert().values(id=id, parent=parent, learned=learned, checksum=checksum, arrays=data)
    )


def save_model(connection: Connection, model: Model, **facts: Any) -> None:
    data, checksum = _packed(model.gallery)
    stored = {"created": time.time(), "encoder": model.encoder, "checksum": checksum, "gallery": data}
    connection.execute(models.insert(), stored | facts)


def prune_models(connection: Connection, keep: int, galleries: int = GALLERIES_KEPT) -> None:
    """Drops the arrays of all but the `keep` eigenspaces last in use. Records stay."""
    old = models.c.version <= current_version(connection) - galleries
    connection.execute(models.update().where(old, models.c.gallery.is_not(None)).values(gallery=None))
    kept = select(models.c.eigenspace).group_by(models.c.eigenspace).order_by(func.max(models.c.version).desc())
    if connection.execute(eigenspaces.delete().where(eigenspaces.c.id.not_in(kept.limit(keep)))).rowcount:
        needed = {id for learned in connection.scalars(select(eigenspaces.c.learned)) for id in learned}
        for batch in batches(set(connection.scalars(select(samples.c.id).where(~samples.c.active))) - needed):
            connection.execute(samples.delete().where(~samples.c.active, samples.c.id.in_(batch)))


def _packed(arrays: Arrays) -> tuple[bytes, str]:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue(), hashlib.sha256(file.getvalue()).hexdigest()


def _verified(data: bytes | None, checksum: str, version: int) -> Arrays:
    if data is None or hashlib.sha256(data).hexdigest() != checksum:
        raise CorruptModelError(f"model {version} is corrupt; `eigenwatch models rollback` replaces it")
    return dict(np.load(io.BytesIO(data), allow_pickle=False))
