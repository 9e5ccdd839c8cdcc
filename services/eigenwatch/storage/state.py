"""Small facts about the site, by key."""

from typing import Any

from sqlalchemy import Connection, select

from eigenwatch.storage.tables import state


def get_state(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(state.c.value).where(state.c.key == key))
    return default if value is None else value


def set_state(connection: Connection, key: str, value: Any) -> None:
    if not connection.execute(state.update().where(state.c.key == key).values(value=value)).rowcount:
        connection.execute(state.insert().values(key=key, value=value))
