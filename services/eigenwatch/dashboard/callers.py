"""Who a request is from, and what routes may ask for."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response

from eigenwatch.actions.context import SiteContext
from eigenwatch.dashboard.backend import Backend
from eigenwatch.storage.access import Credential, find_credential
from eigenwatch.storage.database import Database

ADMINS_ONLY = "only an admin may do this"
UNDO_HEADER = "Eigenwatch-Change"


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and one machine may serve several sites."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"eigenwatch-{port}" if port.isascii() and port.isdigit() else "eigenwatch"


def identify(database: Database, request: Request) -> Credential | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    is_token = scheme.lower() == "bearer"  # a proxy's own Basic sign-in may be passed along with our cookie
    secret = token.strip() if is_token else request.cookies.get(cookie_name(request))
    if not secret:
        return None
    with database.read() as connection:
        return find_credential(connection, "token" if is_token else "sign-in", secret)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(request: Request) -> Credential:
    caller: Credential = request.state.caller
    return caller


SiteBackend = Annotated[Backend, Depends(_backend)]
Caller = Annotated[Credential, Depends(_caller)]


async def _acting(backend: SiteBackend, caller: Caller, response: Response) -> SiteContext:
    actor = f"user {caller.owner}" if caller.owner else f"token {caller.id}"
    return replace(backend.context, actor=actor, offer_undo=lambda id: response.headers.update({UNDO_HEADER: str(id)}))


async def _admin(caller: Caller) -> None:
    if caller.role != "admin":
        raise HTTPException(403, ADMINS_ONLY)


Acting = Annotated[SiteContext, Depends(_acting)]
"""The site's context, with the caller as the audit log's actor. A change that can be undone puts its id in a header."""
FOR_ADMINS = [Depends(_admin)]
"""For what a viewer may not even read. The guard already keeps viewers from changing anything."""
