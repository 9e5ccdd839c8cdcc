"""What every action is given, and the transaction in which it writes, audits and publishes a model."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from eigenwatch.actions.visit_writer import VisitWriter
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.learning.evidence import Sample
from eigenwatch.learning.model import Model, build_model
from eigenwatch.settings import Settings
from eigenwatch.storage.audit import log_action
from eigenwatch.storage.buffer import Buffer
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.models import (
    ModelInfo,
    ModelKind,
    current_model,
    current_version,
    load_eigenspace,
    prune_models,
    save_eigenspace,
    save_model,
)
from eigenwatch.storage.samples import active_samples
from eigenwatch.vision.stack import Stack


@dataclass(frozen=True)
class SiteContext:
    """What every change needs. `dataclasses.replace` gives one that acts for somebody else."""

    database: Database
    buffer: Buffer
    settings: Settings
    stack: Callable[[], Stack]
    """Called only by changes that need to look at a face."""
    announce: Callable[[int], None]
    """Tells recognizers the version of a new model."""
    forget_outside: Callable[[str | None], None]
    """Clears forgotten people from wherever the site has announced them, or raises. It is given the latest's name."""
    actor: str
    """For the audit log: `user ID`, `token ID`, `uid N` or `upkeep`."""
    offer_undo: Callable[[int], None] = lambda _: None
    """Is given the id of each change that can be undone."""

    @contextlib.contextmanager
    def change(self) -> Iterator["Change"]:
        """All or nothing. A model published in it is announced once it is committed."""
        with self.database.write() as connection:
            yield (change := Change(self, connection))
        if change.published:
            self.announce(change.published)
        if change.undoable:
            self.offer_undo(change.undoable)


class Change:
    def __init__(self, context: SiteContext, connection: Connection) -> None:
        self.context, self._rate = context, context.settings.false_name_rate
        self.connection = connection
        self.visits = VisitWriter(connection, context.settings.keep.unknown_people)
        self.published: int | None = None
        self.undoable: int | None = None

    def audit(self, action: str, *subjects: str, detail: str | None = None) -> None:
        """People appear by id only, so that forgetting need not rewrite the log."""
        log_action(self.connection, self.context.actor, action, *subjects, detail=detail)

    def current(self) -> ModelInfo:
        if (info := current_model(self.connection)) is None:
            raise EigenwatchError("this site has no model yet; enrol somebody first")
        return info

    def check_encoder(self, fingerprint: str) -> None:
        if self.current().encoder != fingerprint:
            raise EigenwatchError("the site's weights changed meanwhile; try again")

    def rebuild(self, kind: ModelKind, reason: str, eigenspace: int | None = None) -> int:
        """Publishes the samples as they now are, in the current eigenspace or an earlier one."""
        current = self.current()
        eigenspace = eigenspace or current.eigenspace
        samples = active_samples(self.connection)
        model = build_model(current.encoder, samples, self._rate, load_eigenspace(self.connection, eigenspace))
        return self._save(model, kind, reason, eigenspace, sample_counts(samples))

    def start_afresh(self, kind: ModelKind, reason: str, encoder: str) -> int:
        """Publishes the samples with no eigenspace, and purges the arrays of every earlier version."""
        samples = active_samples(self.connection)
        model = build_model(encoder, samples, self._rate, {})
        learned = [sample.id for sample in samples if sample.origin == "learned"]
        version = self.publish(model, kind, reason, sample_counts(samples), learned, parent=None)
        prune_models(self.connection, keep=1, galleries=1)
        return version

    def publish(
        self, model: Model, kind: ModelKind, reason: str, record: dict[str, Any], learned: list[str], parent: int | None
    ) -> int:
        """Publishes a model that brings its own eigenspace."""
        eigenspace = current_version(self.connection) + 1
        save_eigenspace(self.connection, eigenspace, parent, model.eigenspace, learned)
        return self._save(model, kind, reason, eigenspace, record)

    def _save(self, model: Model, kind: ModelKind, reason: str, eigenspace: int, record: dict[str, Any]) -> int:
        self.published = version = current_version(self.connection) + 1
        facts = {"kind": kind, "reason": reason, "eigenspace": eigenspace, "record": record}
        save_model(self.connection, model, version=version, false_name_rate=self._rate, **facts)
        prune_models(self.connection, self.context.settings.keep.models)
        return version


def sample_counts(samples: list[Sample]) -> dict[str, Any]:
    people = {sample.person for sample in samples if sample.origin != "rejected"}
    return {"people": len(people), "samples": dict(Counter(sample.origin for sample in samples))}
