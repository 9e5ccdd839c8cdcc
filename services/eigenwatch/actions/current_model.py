"""The model in use, and the judgements that it gives."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eigenwatch.common import metrics
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.common.types import Embedding
from eigenwatch.learning.model import Match, Model, build_model
from eigenwatch.messages import Judgement
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.models import (
    GALLERIES_KEPT,
    CorruptModelError,
    ModelInfo,
    current_version,
    list_models,
    load_model,
)
from eigenwatch.storage.samples import active_samples
from eigenwatch.vision.features import Encoder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    version: int
    model: Model

    def judge(self, embeddings: Sequence[Embedding], *, early: bool = False) -> Judgement:
        return self.judgement(self.model.judge(embeddings, early=early))

    def judgement(self, match: Match) -> Judgement:
        return Judgement(
            verdict="named" if match.named else "unknown",
            person=match.person,
            stranger=match.stranger,
            nearest=match.nearest,
            score=float(match.score),
            threshold=float(match.threshold),
            reason=match.reason,
            model=self.version,
        )

    def unusable(self, flaw: str) -> Judgement:
        return Judgement(verdict="unusable", reason=f"the face was {flaw}", model=self.version)


def load_published(connection: Connection, info: ModelInfo, false_name_rate: float) -> Published:
    model = load_model(connection, info)
    if info.false_name_rate != false_name_rate:  # the setting takes effect without waiting for a new version
        model = build_model(info.encoder, active_samples(connection), false_name_rate, model.eigenspace)
    return Published(info.version, model)


def newest_sound(connection: Connection, false_name_rate: float, after: int = 0) -> Published | None:
    """The newest model that passes verification."""
    for info in list_models(connection, GALLERIES_KEPT):
        try:
            return load_published(connection, info, false_name_rate) if info.version > after else None
        except CorruptModelError as error:
            metrics.MODELS_REFUSED.inc()
            log.error("%s", error)
    return None


def require_model(connection: Connection, false_name_rate: float) -> Published:
    if published := newest_sound(connection, false_name_rate):
        return published
    if current_version(connection):
        raise CorruptModelError("no model of this site is sound; `eigenwatch models rollback` builds a new one")
    raise EigenwatchError("this site has no model yet; enrol somebody first")


class CurrentModel:
    """Readers take `in_use` once for each face, so a swap falls between two faces."""

    def __init__(self, database: Database, false_name_rate: float, encoder_for: Callable[[str], Encoder]) -> None:
        """`encoder_for` loads the encoder with a fingerprint."""
        self._database, self._rate, self._encoder_for = database, false_name_rate, encoder_for
        self._refreshing = threading.Lock()
        with database.read() as connection:
            self._tried, published = current_version(connection), require_model(connection, false_name_rate)
        self._use(published)

    @property
    def published(self) -> Published:
        return self.in_use[0]

    def refresh(self) -> None:
        with self._refreshing:
            with self._database.read() as connection:
                if (version := current_version(connection)) == self._tried:
                    return
                newer = newest_sound(connection, self._rate, after=self.published.version)
            if newer:
                self._use(newer)
                log.info("model %d is in use", newer.version)
            self._tried = version

    def _use(self, published: Published) -> None:
        self.in_use: tuple[Published, Encoder] = published, self._encoder_for(published.model.encoder)
        metrics.MODEL_VERSION.set(published.version)
