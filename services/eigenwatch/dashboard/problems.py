"""Every refusal as one line of text under `detail`."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from eigenwatch.errors import EigenwatchError, InputError, NotFoundError, UnavailableError

STATUSES = {NotFoundError: 404, InputError: 422, UnavailableError: 503, EigenwatchError: 409}
EXPECTED = (HTTPException, RequestValidationError, EigenwatchError, OSError)


class Problem(BaseModel):
    detail: str


def problem_response(request: Request, error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        # FastAPI's own answer repeats the input, which may hold a password.
        found = [(".".join(map(str, each["loc"][1:] or each["loc"])), each["msg"]) for each in error.errors()[:5]]
        status, detail = 422, "; ".join(f"{place}: {text.removeprefix('Value error, ')}" for place, text in found)
    elif isinstance(error, OSError):
        status, detail = 503, f"the server cannot use its disk: {error.strerror}"
    else:
        status, detail = next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
