"""Claims that lapse unless they are renewed."""

import contextlib
import secrets
import time
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, select, text

from eigenwatch.common.errors import UnavailableError
from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.tables import leases

RENEW_AFTER = 0.2  # of a lease's length, so that several renewals in a row can fail
TRUST_FOR = 0.8  # of its length, so that a holder stops before another can start


def clock(connection: Connection) -> float:
    """The database's own, so that hosts need not agree on the time. SQLite's is this machine's."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


class LeaseHolder:
    """One process's leases, all of one length. A frozen holder can outlive them, so they replace no compare-and-set."""

    def __init__(self, database: Database, seconds: float) -> None:
        self.id = secrets.token_hex(8)
        self._database, self._seconds, self._renewed_at = database, seconds, float("-inf")

    @property
    def is_renewal_due(self) -> bool:
        return time.monotonic() - self._renewed_at >= RENEW_AFTER * self._seconds

    @property
    def is_in_date(self) -> bool:
        return time.monotonic() - self._renewed_at < TRUST_FOR * self._seconds

    @contextlib.contextmanager
    def renewing(self) -> Iterator[Connection]:
        """A transaction that extends all its leases, and in which it may take or give up others."""
        with self._database.write() as connection:
            began, expires = time.monotonic(), clock(connection) + self._seconds
            connection.execute(leases.update().where(leases.c.holder == self.id).values(expires=expires))
            yield connection
        self._renewed_at = began

    def take(self, connection: Connection, names: Iterable[str]) -> None:
        """Leases that nobody holds."""
        expires = clock(connection) + self._seconds
        if rows := [{"name": name, "holder": self.id, "expires": expires} for name in names]:
            connection.execute(leases.insert(), rows)

    def give_up(self, connection: Connection, names: Iterable[str]) -> None:
        for batch in batches(names):
            connection.execute(leases.delete().where(leases.c.holder == self.id, leases.c.name.in_(batch)))

    def release(self) -> None:
        """Spares the others the wait for its leases to lapse, if the database can be reached."""
        self._renewed_at = float("-inf")
        with contextlib.suppress(UnavailableError), self._database.write() as connection:
            connection.execute(leases.delete().where(leases.c.holder == self.id))


class Lease(LeaseHolder):
    """A job that one replica does at a time."""

    def __init__(self, database: Database, name: str, seconds: float) -> None:
        super().__init__(database, seconds)
        self._name, self._is_ours = name, False

    @property
    def is_held(self) -> bool:
        return self._is_ours and self.is_in_date

    def hold(self) -> bool:
        """Takes it if it is free, and renews it when that is due. Call it often."""
        if self.is_renewal_due or not self._is_ours:
            with self.renewing() as connection:
                drop_lapsed(connection, self._name)
                if (holder := holders(connection, self._name).get(self._name)) is None:
                    self.take(connection, [self._name])
            self._is_ours = holder in (None, self.id)
        return self._is_ours


def holders(connection: Connection, prefix: str) -> dict[str, str]:
    """Who holds each lease whose name begins so, lapsed or not."""
    return dict(
        connection.execute(select(leases.c.name, leases.c.holder).where(leases.c.name.startswith(prefix))).all()
    )


def drop_lapsed(connection: Connection, prefix: str) -> None:
    connection.execute(leases.delete().where(leases.c.name.startswith(prefix), leases.c.expires <= clock(connection)))
