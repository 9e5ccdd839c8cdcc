"""Claims that lapse unless they are renewed."""

import time

from sqlalchemy import Connection, select, text

from eigenwatch.storage.tables import leases


def clock(connection: Connection) -> float:
    """The database's own, so that hosts need not agree on the time. SQLite's is this machine's."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


def claim(connection: Connection, name: str, holder: str, seconds: float) -> bool:
    """Takes or renews a lease. A frozen holder can outlive it, so it never replaces a compare-and-set."""
    now = clock(connection)
    held = connection.execute(select(leases).where(leases.c.name == name)).first()
    if held and held.holder != holder and held.expires > now:
        return False
    connection.execute(leases.delete().where(leases.c.name == name))
    connection.execute(leases.insert().values(name=name, holder=holder, expires=now + seconds))
    return True


def release(connection: Connection, name: str, holder: str) -> None:
    connection.execute(leases.delete().where(leases.c.name == name, leases.c.holder == holder))
