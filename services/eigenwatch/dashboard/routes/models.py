"""Model versions, retraining and rolling back."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Query

from eigenwatch.actions.rollback import roll_back
from eigenwatch.actions.schedule import is_retrain_owed, is_retrain_requested, request_retrain
from eigenwatch.dashboard.callers import Acting, SiteBackend
from eigenwatch.dashboard.shapes import Given, Limit, Number, Page, Shown, Time, page_of
from eigenwatch.storage import learning_history, models
from eigenwatch.storage.status import process_statuses

router = APIRouter(prefix="/api", tags=["models"])
MOST_MARKS = 40


class ModelView(Shown):
    version: int
    created: Time
    kind: str
    reason: str
    """For a retrain, the gate's verdict."""
    encoder: str
    eigenspace: int
    """The version that brought its eigenspace, which is what a rollback to it restores."""
    restorable: bool
    record: dict[str, Any]


class LearnedView(Shown):
    id: str
    person: str
    name: str


class RefusalView(Shown):
    created: Time
    against: int
    reason: str
    record: dict[str, Any]


class Rollback(Given):
    version: Number | None = None
    """By default the latest retrain is undone."""


class Retraining(Shown):
    requested: bool
    """True until a retrain that began after the last request, or the last forgetting, has finished."""
    available: bool
    """Whether a retrain service is running."""


class StepView(Shown):
    start: Time
    end: Time
    named: int
    unknown: int


class Mark(Shown):
    version: int
    kind: str
    created: Time


class NamedShare(Shown):
    steps: list[StepView]
    models: list[Mark]
    """The latest retrains and rollbacks in that time."""


@router.get("/models", response_model=Page[ModelView])
def list_models(backend: SiteBackend, limit: Limit = 50, after: Number | None = None) -> Any:
    """Newest first. The newest is the one in use."""
    with backend.database.read() as connection:
        return page_of(models.list_models(connection, limit + 1, after), limit, lambda model: model.version)


@router.post("/models/rollback", response_model=ModelView)
def roll_back_model(context: Acting, given: Rollback | None = None) -> Any:
    """Publishes what an earlier version had learned, with today's people and corrections."""
    version = roll_back(context, given.version if given else None)
    with context.database.read() as connection:
        return models.get_model(connection, version)


@router.get("/models/{version}", response_model=ModelView)
def get_model(version: Number, backend: SiteBackend) -> Any:
    with backend.database.read() as connection:
        return models.get_model(connection, version)


@router.get("/models/{version}/learned", response_model=Page[LearnedView])
def list_learned(version: Number, backend: SiteBackend, limit: Limit = 50, after: Number = 0) -> Any:
    """The samples that this retrain added, by name, as far as they are still kept."""
    with backend.database.read() as connection:
        learned = learning_history.learned_by(connection, models.get_model(connection, version).version)
    return page_of(learned[after:], limit, lambda _: after + limit)


@router.get("/refusals", response_model=Page[RefusalView])
def list_refusals(backend: SiteBackend, limit: Limit = 50) -> Any:
    """The latest retrains that the gate turned down."""
    with backend.database.read() as connection:
        return {"items": models.list_refusals(connection, limit)}


@router.get("/retrain")
def get_retraining(backend: SiteBackend) -> Retraining:
    is_running = any("retrain" in process.services for process in process_statuses(backend.status_cache))
    return Retraining(
        requested=is_retrain_requested(backend.context) or is_retrain_owed(backend.context), available=is_running
    )


@router.post("/retrain", status_code=202)
def retrain_now(backend: SiteBackend, context: Acting) -> Retraining:
    request_retrain(context)
    return get_retraining(backend)


@router.get("/named-share", response_model=NamedShare)
def get_named_share(backend: SiteBackend, days: Annotated[float, Query(gt=0, le=1000)] = 7) -> Any:
    """Named and unknown visits over time, by their present verdicts. Unusable ones are left out."""
    since = time.time() - days * 86400
    with backend.database.read() as connection:
        marks = learning_history.turning_points(connection, since, MOST_MARKS)
        return {"steps": learning_history.named_over_time(connection, since), "models": marks}
