"""The site's database on PostgreSQL, with one writer at a time as on SQLite."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator
from typing import Any

import msgspec
import psycopg
from pydantic import SecretStr
from sqlalchemy import Connection, create_engine, inspect
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, OperationalError

from eigenwatch.common.errors import InputError, UnavailableError
from eigenwatch.storage import tables
from eigenwatch.storage.database import BUSY_SECONDS, SMALL_TABLE, Database
from eigenwatch.storage.server_address import ServerAddress

TURN = 0x456967656E  # the advisory lock that writers take, within this database
FROZEN = 5  # seconds of silence, after which a client that holds the writers' lock is disconnected
LONGEST_STATEMENT = 60  # seconds

TAKE_TURN = f"BEGIN; SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_xact_lock({TURN}); RESET lock_timeout"
SMALL_TABLES = f"""SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r'
    AND relnamespace = current_schema()::regnamespace AND pg_total_relation_size(oid) < {SMALL_TABLE}"""
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
EVICT = f"""SELECT pg_terminate_backend(pid) {OTHERS} AND usename = current_user
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '{FROZEN} s'
    AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted
        AND classid = {TURN >> 32} AND objid = {TURN & 0xFFFFFFFF})"""


class _ImpatientConnection(psycopg.Connection[Any]):
    """A server that has frozen still acknowledges packets, so only a deadline of our own notices."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        began = time.monotonic()
        try:
            return super().wait(gen, *arguments, **{"timeout": LONGEST_STATEMENT, **options})
        except psycopg.Error:
            if time.monotonic() - began < LONGEST_STATEMENT:
                raise
            self.close()
            raise psycopg.OperationalError(f"no answer for {LONGEST_STATEMENT} seconds") from None


class PostgresDatabase(Database):
    def __init__(self, url: SecretStr) -> None:
        self._address = ServerAddress(url)
        self._signs_of_life, self._closed = threading.Lock(), threading.Event()
        self._holder: tuple[Any, float] | None = None
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            hide_parameters=True,
            pool_size=3,
            max_overflow=32,
            pool_use_lifo=True,
            use_native_hstore=False,
            json_serializer=lambda value: msgspec.json.encode(value, enc_hook=float).decode(),  # NaN is not JSON
        )
        super().__init__(engine)
        threading.Thread(target=self._show_life, name="database", daemon=True).start()

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        with super().write() as connection:
            outer, self._holder = self._holder, (connection.connection.driver_connection, time.monotonic())
            try:
                yield connection
            finally:
                with self._signs_of_life:
                    self._holder = outer

    def scrub(self) -> None:
        """Rewrites the small tables, once nobody can still see the deleted rows. Autovacuum clears the rest."""
        with self._translated(), self.engine.connect() as connection:
            _outlast_snapshots(connection)
            try:
                connection.exec_driver_sql(f"SET lock_timeout = '{FROZEN}s'")
                for name in connection.exec_driver_sql(SMALL_TABLES).scalars().all():
                    connection.exec_driver_sql(f"VACUUM FULL {name}")
            finally:
                connection.invalidate()

    def describe(self) -> str:
        with self.read() as connection:
            size = connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one()
        return f"{self._address.place}, {size / 1e6:.0f} MB"

    def close(self) -> None:
        self._closed.set()
        super().close()

    def _connect(self) -> psycopg.Connection[Any]:
        failures = []
        for url in self._address.spellings:
            try:
                # Transactions are begun by hand, in one round trip with their lock.
                connection = _ImpatientConnection.connect(
                    re.sub(r"^(\w+)\+psycopg", r"\1", url),
                    autocommit=True,
                    connect_timeout=FROZEN,
                    application_name="eigenwatch",
                    client_encoding="utf8",
                )
                connection.execute("SET idle_in_transaction_session_timeout = '10min'")
            except psycopg.Error as error:
                failures.append(error)
            else:
                return connection
        raise psycopg.OperationalError(self._address.cause(failures[0])) from None

    def _begin(self, connection: Connection, *, writing: bool) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        for attempt in range(BUSY_SECONDS):
            try:
                connection.exec_driver_sql(TAKE_TURN if writing else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                return
            except OperationalError as error:
                is_stale = error.connection_invalidated and not attempt  # from before a restart
                if not (is_stale or isinstance(error.orig, psycopg.errors.LockNotAvailable)):
                    raise
                if time.monotonic() > deadline:
                    break
            connection.rollback()
            connection.exec_driver_sql(EVICT)
        raise UnavailableError(f"PostgreSQL at {self._address.place} is busy with another change, or not answering")

    def _show_life(self) -> None:
        """Keeps a writer that is only computing from being taken for frozen."""
        while not self._closed.wait(1):
            with self._signs_of_life, contextlib.suppress(psycopg.Error):
                if self._holder and time.monotonic() - self._holder[1] > 1:
                    self._holder[0].execute("SELECT 1", prepare=False)

    def _migrated(self, connection: Connection) -> None:
        """Turns off the planner's statistics on personal columns: they keep values that no erasure would reach."""
        quote = connection.dialect.identifier_preparer.quote
        for table in tables.metadata.tables.keys() & set(inspect(connection).get_table_names()):
            for column in tables.personal_columns(tables.metadata.tables[table]):
                connection.exec_driver_sql(f"ALTER TABLE {quote(table)} ALTER {quote(column.name)} SET STATISTICS 0")

    def _explained(self, error: Exception) -> Exception:
        cause = getattr(error, "orig", error)
        if isinstance(error, DataError) or isinstance(cause, psycopg.errors.ProgramLimitExceeded):
            return InputError(f"the database cannot take that value: {self._address.cause(cause)}")
        if isinstance(cause, psycopg.errors.InsufficientPrivilege):
            return UnavailableError(f"{self._unavailable(cause)}; its user must own the database")
        # Whatever else the server refuses, such as a write to a standby or to a hidden table, is not the value's fault.
        is_refused = getattr(cause, "sqlstate", None) and not isinstance(error, IntegrityError)
        if is_refused or (isinstance(error, DBAPIError) and error.connection_invalidated):
            return UnavailableError(self._unavailable(cause))
        return super()._explained(error)

    def _unavailable(self, cause: BaseException) -> str:
        return f"PostgreSQL at {self._address.place} is unavailable: {self._address.cause(cause)}"


def _outlast_snapshots(connection: Connection) -> None:
    """A rewrite keeps every row that an open transaction could still see."""
    now = connection.exec_driver_sql("SELECT pg_current_xact_id()::xid::text").scalar_one()
    older = f"SELECT count(*) {OTHERS} AND greatest(age(backend_xmin), age(backend_xid)) > age('{now}'::xid)"
    deadline = time.monotonic() + BUSY_SECONDS
    while connection.exec_driver_sql(older).scalar():
        if time.monotonic() > deadline:
            raise UnavailableError("another program is reading the database, so deleted rows cannot be cleared")
        time.sleep(0.1)
        connection.exec_driver_sql(EVICT)


def open_postgres(url: SecretStr) -> PostgresDatabase:
    database = PostgresDatabase(url)
    try:
        database.migrate()
    except BaseException:
        database.close()
        raise
    return database
