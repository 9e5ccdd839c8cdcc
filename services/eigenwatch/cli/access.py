"""`users ...` and `tokens ...`: who may use the dashboard and the API."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.common.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from eigenwatch.site import Site
    from eigenwatch.storage.access import Account

users = typer.Typer(help="Manage who signs in to the dashboard, and reset a lost password.", no_args_is_help=True)
tokens = typer.Typer(help="Manage the API tokens of scripts and Prometheus.", no_args_is_help=True)


class RoleChoice(StrEnum):
    viewer = "viewer"
    admin = "admin"


UserName = Annotated[str, typer.Argument(help="The user's name.")]
RoleOption = Annotated[RoleChoice, typer.Option(help="A viewer can look; an admin can also change things.")]


def register(app: typer.Typer) -> None:
    app.add_typer(users, name="users")
    app.add_typer(tokens, name="tokens")


@users.command("list")
def list_users(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the dashboard's users."""
    from eigenwatch.storage import access

    with shared.open_site(site) as opened, opened.resources.database.read() as connection:
        _show(access.list_users(connection), as_json, "There are no users. `eigenwatch run` prints a link to add one.")


@users.command("add")
def add_user(name: UserName, role: RoleOption = RoleChoice.viewer, site: SiteOption = None) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from eigenwatch.actions import accounts

    chosen: Any = role.value
    with shared.open_site(site) as opened:
        user = accounts.add_user(opened.resources.context, name, chosen, _new_password())
    shared.say(f"Added the {user.role} {user.name}.")


@users.command()
def reset_password(
    name: Annotated[str | None, typer.Argument(help="The user's name. Default: the only admin.")] = None,
    site: SiteOption = None,
) -> None:
    """Replace a lost password, and sign its user out. It is asked for, or read from standard input."""
    from eigenwatch.actions import accounts

    with shared.open_site(site) as opened:
        user = _user(opened, name) if name else _only_admin(opened)
        accounts.set_password(opened.resources.context, user.id, _new_password())
    shared.say(f"{user.name} can sign in with the new password.")


@users.command("remove")
def remove_user(name: UserName, site: SiteOption = None) -> None:
    """Remove a user, and sign them out."""
    from eigenwatch.actions import accounts

    with shared.open_site(site) as opened:
        accounts.remove_user(opened.resources.context, _user(opened, name).id)
    shared.say(f"Removed {name}.")


@tokens.command("list")
def list_tokens(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the API tokens."""
    from eigenwatch.storage import access

    with shared.open_site(site) as opened, opened.resources.database.read() as connection:
        _show(access.list_tokens(connection), as_json, "There are no tokens. `eigenwatch tokens add NAME` makes one.")


@tokens.command("add")
def add_token(
    name: Annotated[str, typer.Argument(help="What it is for.")],
    role: RoleOption = RoleChoice.viewer,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make an API token and print it. It cannot be shown again."""
    from eigenwatch.actions import accounts

    chosen: Any = role.value
    with shared.open_site(site) as opened:
        token, secret = accounts.add_token(opened.resources.context, name, chosen)
    if as_json:
        shared.emit(_record(token) | {"token": secret})
    else:
        print(secret)


@tokens.command("remove")
def remove_token(name: Annotated[str, typer.Argument(help="The token's name.")], site: SiteOption = None) -> None:
    """Revoke an API token."""
    from eigenwatch.actions import accounts
    from eigenwatch.storage.access import token_named

    with shared.open_site(site) as opened:
        with opened.resources.database.read() as connection:
            if not (token := token_named(connection, name)):
                raise NotFoundError(f"there is no token named {name!r}")
        accounts.remove_token(opened.resources.context, token.id)
    shared.say(f"Revoked {token.name}.")


def _user(site: "Site", name: str) -> "Account":
    from eigenwatch.storage.access import user_named

    with site.resources.database.read() as connection:
        if not (user := user_named(connection, name)):
            raise NotFoundError(f"there is no user named {name!r}; `eigenwatch users list` shows them")
    return user


def _only_admin(site: "Site") -> "Account":
    from eigenwatch.storage.access import list_admins

    with site.resources.database.read() as connection:
        admins = list_admins(connection)
    if not admins:
        raise InputError("there is no admin yet; add one with `eigenwatch users add NAME --role admin`")
    if admins[1:]:
        raise InputError(f"say which admin: {', '.join(admin.name for admin in admins)}")
    return admins[0]


def _new_password() -> str:
    """Never an argument, which other users of the machine could read."""
    if sys.stdin.isatty():
        return str(typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _record(account: "Account") -> dict[str, Any]:
    from eigenwatch.storage.visits import iso_time

    return vars(account) | {"created": iso_time(account.created)}


def _show(accounts: Sequence["Account"], as_json: bool, if_none: str) -> None:
    if as_json:
        for account in accounts:
            shared.emit(_record(account))
    elif accounts:
        shared.table(
            ("Name", "Role", "Added", "Id"), [(a.name, a.role, shared.local_time(a.created), a.id) for a in accounts]
        )
    else:
        shared.say(if_none)
