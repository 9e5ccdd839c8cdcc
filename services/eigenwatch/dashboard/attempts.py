"""Checking a password, no more often than a person would try."""

import time

from starlette.exceptions import HTTPException

from eigenwatch.actions.passwords import NOBODY, matches
from eigenwatch.common.names import name_key
from eigenwatch.storage import access
from eigenwatch.storage.access import Account
from eigenwatch.storage.database import Connection, Database

WINDOW = 600  # seconds
# One address cannot use up a name's attempts, so it cannot lock that user out from elsewhere.
FOR_NAME_AT_ADDRESS, FOR_ADDRESS, FOR_NAME = 5, 20, 50


def check_password(database: Database, name: str, password: str, address: str) -> Account | None:
    """The user, if the password is theirs. Whether a name exists shows in neither the answer nor its time."""
    key, now = name_key(name), time.time()
    limits = {f"{address} {key}": FOR_NAME_AT_ADDRESS, f"address:{address}": FOR_ADDRESS, f"name:{key}": FOR_NAME}
    with database.read() as connection:
        _refuse_if_spent(connection, limits, now)  # without the lock that writers share
    with database.write() as connection:
        _refuse_if_spent(connection, limits, now)
        access.note_attempt(connection, list(limits), now, now - WINDOW)  # first, so that parallel guesses count
        user = access.user_named(connection, name)
        stored = access.password_hash_of(connection, user.id) if user else None
    if not matches(password, stored or NOBODY):
        return None
    with database.write() as connection:
        access.retract_attempt(connection, list(limits), now)
    return user


def _refuse_if_spent(connection: Connection, limits: dict[str, int], now: float) -> None:
    if any(access.count_attempts(connection, key, now - WINDOW) >= most for key, most in limits.items()):
        problem = f"too many wrong passwords; try again in {WINDOW // 60} minutes"
        raise HTTPException(429, problem, {"Retry-After": str(WINDOW)})
