"""`users ...` and `tokens ...`: who may use the dashboard and the API."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.common.errors import InputError

if TYPE_CHECKING:
    from eigenwatch.site import Site
    from eigenwatch.storage.access import Account

users = typer.Typer(help="Manage who signs in to the dashboard, and reset a lost password.", no_args_is_help=True)
tokens = typer.Typer(help="Manage the API tokens of scripts and Prometheus.", no_args_is_help=True)


class RoleChoice(StrEnum):
    viewer = "viewer"
    admin = "admin"


UserName = Annotated[str, typer.Argument(help="The user's name.")]
KeepTokensOption = Annotated[bool, typer.Option("--keep-tokens", help="Leave the tokens that they made working.")]
RoleOption = Annotated[RoleChoice, typer.Option(help="A viewer can look; an admin can also change things.")]


def register(app: typer.Typer) -> None:
    app.add_typer(users, name="users")
    app.add_typer(tokens, name="tokens")


@users.command("list")
def list_users(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the dashboard's users."""
    with shared.open_site(site) as opened:
        _show(opened.accounts.users(), as_json, "There are no users. `eigenwatch run` prints a link to add one.")


@users.command("add")
def add_user(name: UserName, role: RoleOption = RoleChoice.viewer, site: SiteOption = None) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    chosen: Any = role.value
    with shared.open_site(site) as opened:
        user = opened.accounts.add_user(name, _new_password(), chosen)
    shared.say(f"Added the {user.role} {user.name}.")


@users.command()
def reset_password(
    name: Annotated[str | None, typer.Argument(help="The user's name. Default: the only admin.")] = None,
    site: SiteOption = None,
) -> None:
    """Replace a lost password, and sign its user out. It is asked for, or read from standard input."""
    with shared.open_site(site) as opened:
        user = opened.accounts.user(name) if name else _only_admin(opened)
        opened.accounts.set_password(user.name, _new_password())
    shared.say(f"{user.name} can sign in with the new password.")


@users.command()
def set_role(
    name: UserName,
    role: Annotated[RoleChoice, typer.Argument(help="Their new role.")],
    keep_tokens: KeepTokensOption = False,
    site: SiteOption = None,
) -> None:
    """Change a user's role. An admin who becomes a viewer loses the admin tokens that they made."""
    chosen: Any = role.value
    with shared.open_site(site) as opened:
        revoked = opened.accounts.set_role(name, chosen, keep_tokens=keep_tokens)
    shared.say(f"{name} is now {'an admin' if role is RoleChoice.admin else 'a viewer'}.{_revoked(revoked)}")


@users.command()
def unlock(name: UserName, site: SiteOption = None) -> None:
    """End a lock-out for too many wrong passwords."""
    with shared.open_site(site) as opened:
        opened.accounts.unlock(name)
    shared.say(f"{name} can try to sign in again.")


@users.command("remove")
def remove_user(name: UserName, keep_tokens: KeepTokensOption = False, site: SiteOption = None) -> None:
    """Remove a user, sign them out, and revoke the API tokens that they made."""
    with shared.open_site(site) as opened:
        revoked = opened.accounts.remove_user(name, keep_tokens=keep_tokens)
    shared.say(f"Removed {name}.{_revoked(revoked)}")


@tokens.command("list")
def list_tokens(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the API tokens."""
    with shared.open_site(site) as opened:
        _show(opened.accounts.tokens(), as_json, "There are no tokens. `eigenwatch tokens add NAME` makes one.")


@tokens.command("add")
def add_token(
    name: Annotated[str, typer.Argument(help="What it is for.")],
    role: RoleOption = RoleChoice.viewer,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make an API token and print it. It cannot be shown again."""
    chosen: Any = role.value
    with shared.open_site(site) as opened:
        token, secret = opened.accounts.add_token(name, chosen)
    if as_json:
        shared.emit(_record(token) | {"token": secret})
    else:
        print(secret)


@tokens.command("remove")
def remove_token(name: Annotated[str, typer.Argument(help="The token's name.")], site: SiteOption = None) -> None:
    """Revoke an API token."""
    with shared.open_site(site) as opened:
        opened.accounts.remove_token(name)
    shared.say(f"Revoked {name}.")


def _revoked(revoked: Sequence["Account"]) -> str:
    return f" Revoked their tokens: {', '.join(token.name for token in revoked)}." if revoked else ""


def _only_admin(site: "Site") -> "Account":
    admins = [user for user in site.accounts.users() if user.role == "admin"]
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
