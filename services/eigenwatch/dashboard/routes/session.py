"""Signing in and out, and the caller's own account."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from eigenwatch.actions import accounts
from eigenwatch.common.errors import InputError
from eigenwatch.dashboard.attempts import check_password
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.callers import Acting, Caller, SiteBackend, address_of, cookie_name
from eigenwatch.dashboard.shapes import Given, Shown, Text
from eigenwatch.storage import access
from eigenwatch.storage.access import Role

router = APIRouter(prefix="/api/session", tags=["session"])


class SignIn(Given):
    name: Text
    password: Text
    link: Text | None = None
    """The secret of the one-time link, which creates this user as the first admin."""


class PasswordChange(Given):
    current: Text
    password: Text


class SessionView(Shown):
    user: str | None
    """Null for an API token."""
    name: str
    role: Role
    notice: str | None
    """What the operator should know about this site."""


@router.get("", response_model=SessionView)
def get_session(backend: SiteBackend, caller: Caller) -> Any:
    return {"user": caller.owner, "name": caller.name, "role": caller.role, "notice": backend.notice()}


@router.post("", status_code=204, openapi_extra={"security": []})
def sign_in(given: SignIn, backend: SiteBackend, request: Request, response: Response) -> None:
    """Sets the cookie that the pages use. Scripts use an API token instead."""
    if given.link is not None:
        user = accounts.add_first_admin(backend.context, given.link, given.name, given.password)
    elif found := check_password(backend.database, given.name, given.password, address_of(request)):
        user = found
    else:
        raise HTTPException(401, "wrong name or password")
    _begin(backend, user.id, request, response)


@router.delete("", status_code=204)
def sign_out(backend: SiteBackend, caller: Caller, request: Request, response: Response) -> None:
    with backend.database.write() as connection:
        access.revoke(connection, "sign-in", caller.id)
    response.delete_cookie(cookie_name(request))


@router.put("/password", status_code=204)
def change_password(
    given: PasswordChange, backend: SiteBackend, caller: Caller, context: Acting, request: Request, response: Response
) -> None:
    """Signs the user out everywhere else."""
    if caller.owner is None:
        raise InputError("an API token has no password")
    if not check_password(backend.database, caller.name or "", given.current, address_of(request)):
        raise InputError("that is not your current password")
    accounts.set_password(context, caller.owner, given.password)
    _begin(backend, caller.owner, request, response)


def _begin(backend: Backend, user: str, request: Request, response: Response) -> None:
    seconds = backend.settings.sign_in_days * 86400
    with backend.database.write() as connection:
        _, secret = access.issue(connection, "sign-in", seconds, owner=access.get_user(connection, user).id)
    is_https = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(cookie_name(request), secret, round(seconds), secure=is_https, httponly=True, samesite="strict")
