"""Changes to users and API tokens."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.passwords import hash_password
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.common.names import clean_name
from eigenwatch.storage import access
from eigenwatch.storage.access import Account, FormerAccount, Role, Token
from eigenwatch.storage.audit import log_action
from eigenwatch.storage.database import Connection, Database

LINK_SECONDS = 86400


def first_link(database: Database) -> str | None:
    """The secret of a link that creates the first admin, if the site has none."""
    with database.read() as connection:
        if access.list_admins(connection):
            return None
    with database.write() as connection:
        return access.issue(connection, "link", LINK_SECONDS)[1]


def add_first_admin(context: SiteContext, link: str, name: str, password: str) -> Account:
    spent = InputError("this link has been used or has expired; sign in, or restart Eigenwatch for a new link")
    with context.database.read() as connection:
        if not access.find_credential(connection, "link", link):
            raise spent
    hashed = hash_password(password)
    with context.database.write() as connection:
        if access.list_admins(connection):
            raise spent
        user = _insert_user(connection, name, "admin", hashed)
        log_action(connection, f"user {user.id}", "add user", user.id, detail="admin")
    return user


def add_user(context: SiteContext, name: str, role: Role, password: str) -> Account:
    hashed = hash_password(password)
    with context.change() as change:
        user = _insert_user(change.connection, name, role, hashed)
        change.audit("add user", user.id, detail=role)
    return user


def set_password(context: SiteContext, user: str, password: str) -> None:
    """Signs the user out everywhere."""
    hashed = hash_password(password)
    with context.change() as change:
        access.update_user(change.connection, access.get_user(change.connection, user).id, password=hashed)
        access.end_sign_ins(change.connection, user)
        access.clear_attempts(change.connection)  # whoever lost it has probably been guessing
        change.audit("set password", user)


def set_role(context: SiteContext, user: str, role: Role, *, keep_tokens: bool = False) -> list[Token]:
    """Returns the tokens revoked: an admin who becomes a viewer loses the admin tokens that they made."""
    with context.change() as change:
        old = access.get_user(change.connection, user)
        if old.role == _checked(role):
            return []
        _refuse_if_last_admin(change.connection, old, "become a viewer")
        access.update_user(change.connection, user, role=role)
        change.audit("set role", user, detail=f"from {old.role} to {role}")
        lost = [token for token in _made_by(change.connection, user) if token.role == "admin" and role != "admin"]
        return _revoke(change, [] if keep_tokens else lost, "its maker became a viewer")


def unlock(context: SiteContext, user: str) -> None:
    """Forgets every wrong password so far, since a lock-out may rest on the address as well as on the name."""
    with context.change() as change:
        change.audit("unlock", access.get_user(change.connection, user).id)
        access.clear_attempts(change.connection)


def remove_user(context: SiteContext, user: str, *, keep_tokens: bool = False) -> list[Token]:
    """Signs them out, and revokes the tokens that they made. Returns those."""
    with context.change() as change:
        account = access.get_user(change.connection, user)
        _refuse_if_last_admin(change.connection, account, "be removed")
        access.retire(change.connection, FormerAccount(user, account.name, revoked=True))
        tokens = _made_by(change.connection, user)
        change.audit("remove user", user, detail="their tokens were kept" if tokens and keep_tokens else None)
        return _revoke(change, [] if keep_tokens else tokens, "its maker was removed")


def add_token(context: SiteContext, name: str, role: Role) -> tuple[Token, str]:
    """The token and its secret."""
    with context.change() as change:
        connection = change.connection
        if access.token_named(connection, name):
            raise InputError(f"there is already a token named {clean_name(name)!r}")
        kind, _, actor = context.actor.partition(" ")
        creator = _token(connection, actor).creator if kind == "token" else actor if kind == "user" else None
        id, secret = access.issue(
            connection, "token", None, name=clean_name(name), role=_checked(role), creator=creator
        )
        change.audit("add token", id, detail=role)
        return _token(connection, id), secret


def remove_token(context: SiteContext, id: str) -> None:
    with context.change() as change:
        _revoke(change, [_token(change.connection, id)])


@contextlib.contextmanager
def keeping_revocations(connection: Connection) -> Iterator[None]:
    """Around the replacement of a site's tables by a backup's: no access that has ended since comes back."""
    users, tokens = access.list_users(connection), access.list_tokens(connection)
    former, credentials = access.list_former_accounts(connection), access.credential_ids(connection)
    passwords = {user.id: access.password_hash_of(connection, user.id) or "" for user in users}
    yield
    named = access.account_names(connection)
    for account in former + [FormerAccount(each.id, each.name, revoked=False) for each in (*users, *tokens)]:
        if account.revoked or account.id not in named:
            access.retire(connection, replace(account, name=account.name or named.get(account.id)))
    for user in users:
        access.update_user(connection, user.id, role=user.role, password=passwords[user.id])
        access.end_sign_ins(connection, user.id, but=credentials)
    if users:
        access.end_sign_ins(connection, None)


def _checked(role: Role) -> Role:
    if role not in get_args(Role):
        raise InputError(f"a role is viewer or admin, not {role!r}")
    return role


def _insert_user(connection: Connection, name: str, role: Role, password_hash: str) -> Account:
    if access.user_named(connection, name):
        raise InputError(f"there is already a user named {clean_name(name)!r}")
    return access.insert_user(connection, name, _checked(role), password_hash)


def _refuse_if_last_admin(connection: Connection, user: Account, fate: str) -> None:
    if access.list_admins(connection) == [user]:
        raise InputError(f"the last admin cannot {fate}")


def _token(connection: Connection, id: str) -> Token:
    for token in access.list_tokens(connection):
        if token.id == id:
            return token
    raise NotFoundError("there is no such token")


def _made_by(connection: Connection, user: str) -> list[Token]:
    return [token for token in access.list_tokens(connection) if token.creator == user]


def _revoke(change: Change, tokens: list[Token], why: str | None = None) -> list[Token]:
    for token in tokens:
        access.retire(change.connection, FormerAccount(token.id, token.name, revoked=True))
        change.audit("remove token", token.id, detail=why)
    return tokens
