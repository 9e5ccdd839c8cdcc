"""The pages and the API as one application."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.feed import EventFeed
from eigenwatch.dashboard.limits import MOST_PHOTOS
from eigenwatch.dashboard.lookalikes import Lookalikes
from eigenwatch.dashboard.parameters import refuse_unknown_parameters
from eigenwatch.dashboard.problems import EXPECTED, Problem, problem_response
from eigenwatch.dashboard.routes import (
    access,
    audit,
    camera_trial,
    cameras,
    changes,
    enrolment,
    events,
    health,
    models,
    people,
    review,
    session,
    visits,
)

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
"""Python would take them from Windows' registry, where other programs change them."""
SUBJECTS = (
    visits,
    events,
    review,
    changes,
    people,
    enrolment,
    models,
    cameras,
    camera_trial,
    health,
    audit,
    session,
    access,
)
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request was refused."},
    503: {"model": Problem, "description": "A store is unavailable. Trying again is safe."},
}


def create_app(backend: Backend) -> FastAPI:
    """It trusts its callers: serve it only inside a `Guard`."""
    app = FastAPI(
        title="Eigenwatch",
        version=version("eigenwatch"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both load scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        responses=REFUSALS,
        dependencies=[Depends(refuse_unknown_parameters)],
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": MOST_PHOTOS, "max_fields": 10},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.backend, app.state.feed = backend, EventFeed(backend.database)
    app.state.lookalikes = Lookalikes(backend.context)
    for kind in EXPECTED:
        app.add_exception_handler(kind, problem_response)
    for subject in SUBJECTS:
        app.include_router(subject.router)
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "app/index.html"))
    app.get("/sign-in", include_in_schema=False)(lambda: FileResponse(STATIC / "public/sign-in.html"))
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    for folder in ("public", "app"):
        app.mount(f"/{folder}", StaticFiles(directory=STATIC / folder))
    _describe_tokens(app)
    return app


def _describe_tokens(app: FastAPI) -> None:
    """The guard checks them, so FastAPI does not know of them."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    app.openapi = openapi  # type: ignore[method-assign]
