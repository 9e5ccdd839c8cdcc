"""Users and API tokens."""

from typing import Any

from fastapi import APIRouter

from eigenwatch.actions import accounts
from eigenwatch.dashboard.callers import FOR_ADMINS, Acting, SiteBackend
from eigenwatch.dashboard.shapes import Given, Page, Shown, Text, Time
from eigenwatch.storage import access
from eigenwatch.storage.access import Role

router = APIRouter(prefix="/api", tags=["access"], dependencies=FOR_ADMINS)


class AccountView(Shown):
    id: str
    name: str
    role: Role
    created: Time


class TokenView(AccountView):
    creator: str | None
    """The id of the user who made it. Null if it was made on the server."""


class IssuedToken(TokenView):
    token: str
    """Given only this once."""


class NewToken(Given):
    name: Text
    role: Role = "viewer"


class NewUser(NewToken):
    password: Text


class RoleChange(Given):
    role: Role
    keep_tokens: bool = False
    """Otherwise an admin who becomes a viewer loses the admin tokens that they made."""


class NewPassword(Given):
    password: Text


@router.get("/users", response_model=Page[AccountView])
def list_users(backend: SiteBackend) -> Any:
    with backend.database.read() as connection:
        return {"items": access.list_users(connection)}


@router.post("/users", response_model=AccountView, status_code=201)
def add_user(given: NewUser, context: Acting) -> Any:
    return accounts.add_user(context, given.name, given.role, given.password)


@router.put("/users/{id}/password", status_code=204)
def reset_password(id: str, given: NewPassword, context: Acting) -> None:
    """Signs the user out everywhere."""
    accounts.set_password(context, id, given.password)


@router.patch("/users/{id}", status_code=204)
def set_role(id: str, given: RoleChange, context: Acting) -> None:
    accounts.set_role(context, id, given.role, keep_tokens=given.keep_tokens)


@router.post("/users/{id}/unlock", status_code=204)
def unlock_user(id: str, context: Acting) -> None:
    """Ends a lock-out for too many wrong passwords."""
    accounts.unlock(context, id)


@router.delete("/users/{id}", status_code=204)
def remove_user(id: str, context: Acting, keep_tokens: bool = False) -> None:
    """Signs the user out and, unless `keep_tokens` is set, revokes the tokens that they made."""
    accounts.remove_user(context, id, keep_tokens=keep_tokens)


@router.get("/tokens", response_model=Page[TokenView])
def list_tokens(backend: SiteBackend) -> Any:
    with backend.database.read() as connection:
        return {"items": access.list_tokens(connection)}


@router.post("/tokens", response_model=IssuedToken, status_code=201)
def add_token(given: NewToken, context: Acting) -> Any:
    token, secret = accounts.add_token(context, given.name, given.role)
    return vars(token) | {"token": secret}


@router.delete("/tokens/{id}", status_code=204)
def remove_token(id: str, context: Acting) -> None:
    accounts.remove_token(context, id)
