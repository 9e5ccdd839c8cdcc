"""Changes to users and API tokens, for the API and the commands alike."""

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.passwords import hash_password
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.common.names import clean_name
from eigenwatch.storage import access
from eigenwatch.storage.access import Account, Role
from eigenwatch.storage.audit import log_action
from eigenwatch.storage.database import Database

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
        user = access.insert_user(connection, name, "admin", hashed)
        log_action(connection, f"user {user.id}", "add user", user.id)
    return user


def add_user(context: SiteContext, name: str, role: Role, password: str) -> Account:
    hashed = hash_password(password)
    with context.change() as change:
        user = access.insert_user(change.connection, name, role, hashed)
        change.audit("add user", user.id)
    return user


def set_password(context: SiteContext, user: str, password: str) -> None:
    hashed = hash_password(password)
    with context.change() as change:
        access.set_password_hash(change.connection, access.get_user(change.connection, user).id, hashed)
        access.clear_attempts(change.connection)  # whoever lost it has probably been guessing
        change.audit("set password", user)


def remove_user(context: SiteContext, user: str) -> None:
    with context.change() as change:
        access.delete_user(change.connection, user)
        change.audit("remove user", user)


def add_token(context: SiteContext, name: str, role: Role) -> tuple[Account, str]:
    """The token and its secret."""
    with context.change() as change:
        if access.token_named(change.connection, name):
            raise InputError(f"there is already a token named {clean_name(name)!r}")
        id, secret = access.issue(change.connection, "token", None, name=clean_name(name), role=role)
        change.audit("add token", id)
        return next(token for token in access.list_tokens(change.connection) if token.id == id), secret


def remove_token(context: SiteContext, id: str) -> None:
    with context.change() as change:
        if not access.revoke(change.connection, "token", id):
            raise NotFoundError("there is no such token")
        change.audit("remove token", id)
