"""`Site.accounts`: the dashboard's users and the API's tokens, by name."""

from eigenwatch.actions import accounts
from eigenwatch.actions.context import SiteContext
from eigenwatch.common.errors import NotFoundError
from eigenwatch.storage import access
from eigenwatch.storage.access import Account, Role, Token


class Accounts:
    def __init__(self, context: SiteContext) -> None:
        self._context = context

    def users(self) -> list[Account]:
        with self._context.database.read() as connection:
            return access.list_users(connection)

    def user(self, name: str) -> Account:
        with self._context.database.read() as connection:
            if not (user := access.user_named(connection, name)):
                raise NotFoundError(f"there is no user named {name!r}; `eigenwatch users list` shows them")
        return user

    def add_user(self, name: str, password: str, role: Role = "viewer") -> Account:
        return accounts.add_user(self._context, name, role, password)

    def set_password(self, name: str, password: str) -> None:
        """Signs the user out everywhere."""
        accounts.set_password(self._context, self.user(name).id, password)

    def set_role(self, name: str, role: Role, *, keep_tokens: bool = False) -> list[Token]:
        """Returns the admin tokens that were revoked because their maker became a viewer."""
        return accounts.set_role(self._context, self.user(name).id, role, keep_tokens=keep_tokens)

    def unlock(self, name: str) -> None:
        """Ends a lock-out for too many wrong passwords."""
        accounts.unlock(self._context, self.user(name).id)

    def remove_user(self, name: str, *, keep_tokens: bool = False) -> list[Token]:
        """Returns the tokens that were revoked with them."""
        return accounts.remove_user(self._context, self.user(name).id, keep_tokens=keep_tokens)

    def tokens(self) -> list[Token]:
        with self._context.database.read() as connection:
            return access.list_tokens(connection)

    def add_token(self, name: str, role: Role = "viewer") -> tuple[Token, str]:
        """The token and its secret, which cannot be had again."""
        return accounts.add_token(self._context, name, role)

    def remove_token(self, name: str) -> None:
        with self._context.database.read() as connection:
            if not (token := access.token_named(connection, name)):
                raise NotFoundError(f"there is no token named {name!r}")
        accounts.remove_token(self._context, token.id)
