"""Who may use the dashboard and the API. No secret is stored, only its hash."""

import hashlib
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import Boolean, Column, Connection, Double, ForeignKey, Index, Table, Text, func, or_, select

from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.names import clean_name, name_key
from eigenwatch.storage.tables import Serial, metadata, required

Role: TypeAlias = Literal["viewer", "admin"]
CredentialKind: TypeAlias = Literal["sign-in", "token", "link"]

users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    required("name", Text),
    required("name_key", Text, unique=True),
    required("role", Text),
    required("created", Double),
    required("password", Text),
)

credentials = Table(
    "credentials",
    metadata,
    Column("id", Text, primary_key=True),
    required("digest", Text, unique=True),
    required("kind", Text),
    Column("owner", Text, ForeignKey("users.id", ondelete="CASCADE"), index=True),
    Column("name", Text),  # a token has its own name and role; a sign-in has its owner's
    Column("role", Text),
    required("created", Double),
    Column("expires", Double),
    Column("creator", Text),  # the user who made a token, directly or through another token
)

# Users and tokens that are gone. The audit log still needs their names.
former_accounts = Table(
    "former_accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text),
    required("revoked", Boolean),  # false if a restore only replaced it, so that another may bring it back
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Serial, primary_key=True),
    required("key", Text),
    required("at", Double, index=True),
    Index("attempts_by_key", "key", "at"),
)


@dataclass(frozen=True)
class Account:
    """A user, or an API token."""

    id: str
    name: str
    role: Role
    created: float


@dataclass(frozen=True)
class Token(Account):
    creator: str | None
    """A user's id. None if it was made on the server."""


@dataclass(frozen=True)
class FormerAccount:
    id: str
    name: str | None
    revoked: bool


@dataclass(frozen=True)
class Credential:
    id: str
    owner: str | None
    name: str | None
    role: Role | None


def list_users(connection: Connection, *conditions: Any) -> list[Account]:
    query = select(*users.c["id", "name", "role", "created"]).where(*conditions).order_by(users.c.name_key)
    return [Account(*row) for row in connection.execute(query)]


def get_user(connection: Connection, id: str) -> Account:
    if not (found := list_users(connection, users.c.id == id)):
        raise NotFoundError("there is no such user")
    return found[0]


def user_named(connection: Connection, name: str) -> Account | None:
    return next(iter(list_users(connection, users.c.name_key == name_key(name))), None)


def list_admins(connection: Connection) -> list[Account]:
    return list_users(connection, users.c.role == "admin")


def insert_user(connection: Connection, name: str, role: Role, password_hash: str) -> Account:
    user = Account(secrets.token_hex(8), clean_name(name), role, time.time())
    connection.execute(users.insert(), vars(user) | {"name_key": name_key(name), "password": password_hash})
    return user


def update_user(connection: Connection, id: str, **values: str) -> None:
    connection.execute(users.update().where(users.c.id == id).values(values))


def retire(connection: Connection, account: FormerAccount) -> None:
    """Deletes the user or token, with a user's sign-ins, and keeps its name."""
    for table in (users, credentials, former_accounts):
        connection.execute(table.delete().where(table.c.id == account.id))
    connection.execute(former_accounts.insert(), vars(account))


def list_former_accounts(connection: Connection) -> list[FormerAccount]:
    return [FormerAccount(*row) for row in connection.execute(select(former_accounts))]


def account_names(connection: Connection) -> dict[str, str]:
    """Of users and tokens, past and present, by id."""
    everyone: list[Account | FormerAccount] = [
        *list_former_accounts(connection),
        *list_users(connection),
        *list_tokens(connection),
    ]
    return {account.id: account.name for account in everyone if account.name}


def password_hash_of(connection: Connection, user: str) -> str | None:
    stored: str | None = connection.scalar(select(users.c.password).where(users.c.id == user))
    return stored


def end_sign_ins(connection: Connection, user: str | None, but: Collection[str] = ()) -> None:
    """Those of a user or, with None, the links that create the first admin."""
    theirs = credentials.c.kind != "token", credentials.c.owner == user
    connection.execute(credentials.delete().where(*theirs, credentials.c.id.not_in(but)))


def credential_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(credentials.c.id)))


def issue(connection: Connection, kind: CredentialKind, seconds: float | None, **facts: str | None) -> tuple[str, str]:
    """A new credential's id and its secret, which cannot be had again."""
    id, secret, now = secrets.token_hex(8), f"ew_{secrets.token_urlsafe(32)}", time.time()
    connection.execute(credentials.delete().where(credentials.c.expires < now))
    row = {"id": id, "digest": _digest(secret), "kind": kind, "created": now, "expires": seconds and now + seconds}
    connection.execute(credentials.insert(), row | facts)
    return id, secret


def find_credential(connection: Connection, kind: CredentialKind, secret: str) -> Credential | None:
    name, role = (func.coalesce(users.c[column], credentials.c[column]) for column in ("name", "role"))
    in_date = or_(credentials.c.expires.is_(None), credentials.c.expires > time.time())
    query = select(credentials.c.id, credentials.c.owner, name, role).select_from(credentials.outerjoin(users))
    found = query.where(credentials.c.digest == _digest(secret), credentials.c.kind == kind, in_date)
    row = connection.execute(found).first()
    return Credential(*row) if row else None


def revoke(connection: Connection, kind: CredentialKind, id: str) -> bool:
    deleted = connection.execute(credentials.delete().where(credentials.c.kind == kind, credentials.c.id == id))
    return bool(deleted.rowcount)


def list_tokens(connection: Connection) -> list[Token]:
    query = select(*credentials.c["id", "name", "role", "created", "creator"]).where(credentials.c.kind == "token")
    return [Token(*row) for row in connection.execute(query.order_by(credentials.c.created))]


def token_named(connection: Connection, name: str) -> Token | None:
    return next((token for token in list_tokens(connection) if name_key(token.name) == name_key(name)), None)


def count_attempts(connection: Connection, key: str, since: float) -> int:
    return connection.scalar(select(func.count()).where(attempts.c.key == _digest(key), attempts.c.at > since)) or 0


def note_attempt(connection: Connection, keys: list[str], at: float, forget_before: float) -> None:
    """Keys are hashed, since people type passwords into the name field."""
    connection.execute(attempts.delete().where(attempts.c.at < forget_before))
    connection.execute(attempts.insert(), [{"key": _digest(key), "at": at} for key in keys])


def retract_attempt(connection: Connection, keys: list[str], at: float) -> None:
    connection.execute(attempts.delete().where(attempts.c.key.in_([*map(_digest, keys)]), attempts.c.at == at))


def clear_attempts(connection: Connection) -> None:
    connection.execute(attempts.delete())


def _digest(secret: str) -> str:
    """Fast, because these secrets are random and long."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
