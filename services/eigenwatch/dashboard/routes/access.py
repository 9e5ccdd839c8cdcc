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


class IssuedToken(AccountView):
    token: str
    """Given only this once."""


class NewToken(Given):
    name: Text
    role: Role = "viewer"


class NewUser(NewToken):
    password: Text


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


@router.delete("/users/{id}", status_code=204)
def remove_user(id: str, context: Acting) -> None:
    accounts.remove_user(context, id)


@router.get("/tokens", response_model=Page[AccountView])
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
