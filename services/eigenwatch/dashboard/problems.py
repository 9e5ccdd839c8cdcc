"""Every refusal as one line of text under `detail`."""

from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from eigenwatch.common.errors import (
    ChoiceNeededError,
    EigenwatchError,
    InputError,
    NotFoundError,
    StaleError,
    UnavailableError,
)

STATUSES = {
    NotFoundError: 404,
    ChoiceNeededError: 409,
    StaleError: 412,
    InputError: 422,
    UnavailableError: 503,
    EigenwatchError: 409,
}
EXPECTED = (HTTPException, RequestValidationError, EigenwatchError, OSError)


class Problem(BaseModel):
    detail: str


def problem_response(request: Request, error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, detail = 422, "; ".join(map(_explained, error.errors()[:5]))
    elif isinstance(error, OSError):
        status, detail = 503, f"the server cannot use its disk: {error.strerror}"
    else:
        status, detail = next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def _explained(problem: dict[str, Any]) -> str:
    """FastAPI's own answer repeats the input, which may hold a password."""
    if problem["type"] in ("json_invalid", "model_attributes_type"):
        return "the body must be a JSON object, sent with Content-Type: application/json"
    place = ".".join(map(str, problem["loc"][1:]))
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
