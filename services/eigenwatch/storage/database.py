"""The site's database: SQLite when embedded, PostgreSQL on a cluster, with the same SQL."""

import contextlib
import itertools
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Engine, StaticPool, Table, create_engine, event, func, inspect, select, text
from sqlalchemy import Connection as Connection  # for the layers above, which only pass it on
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.storage import tables

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 30
SMALL_TABLE = 50_000_000  # bytes; rewriting that much holds other writers up for about a second
ROW_BYTES = 800  # a row's plain columns and its index entries
Item = TypeVar("Item")


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writing = threading.RLock()  # SQLite makes waiting writers poll, which is slow and unfair

    @contextlib.contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view."""
        with self._translated(), self.engine.connect() as connection:
            self._begin(connection, writing=False)
            yield connection

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Writers take turns, so what it read still holds and the outbox has no gaps."""
        with self._writing, self._translated(), self.engine.connect() as connection:
            self._begin(connection, writing=True)
            yield connection
            connection.commit()

    def migrate(self) -> None:
        known = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.read() as connection:
            is_new = not inspect(connection).has_table("alembic_version")
            version = None if is_new else connection.scalar(text("SELECT version_num FROM alembic_version"))
        if version == known[-1]:
            return
        if version and version not in known:
            raise EigenwatchError("this site was written by a newer Eigenwatch; upgrade to open it")
        from alembic import command, config

        with self.write() as connection:
            options = config.Config(attributes={"connection": connection})
            options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(options, "head")
            self._migrated(connection)

    def scrub(self) -> None:
        """Clears deleted rows from the files, or raises `UnavailableError`.

        `secure_delete` has zeroed each row where it lay. A page can also keep a stale copy of a row that once
        moved out of it, so the small personal tables are written anew.
        """
        for table in tables.metadata.tables.values():
            with self.read() as connection:
                is_wanted = _is_small_and_personal(connection, table)
            if is_wanted:
                self._rewrite(table.name)
        with self._writing, self._translated(), self.engine.connect() as connection:
            deadline = time.monotonic() + BUSY_SECONDS
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    raise UnavailableError("another program is reading the database, so its log cannot be cleared")
                time.sleep(0.05)

    def close(self) -> None:
        self.engine.dispose()

    def _rewrite(self, table: str) -> None:
        with self._writing, self._translated(), self.engine.connect() as connection:
            try:
                for statement in (
                    "PRAGMA foreign_keys=OFF",  # or emptying the table would cascade
                    "PRAGMA temp_store=MEMORY",
                    "BEGIN IMMEDIATE",
                    f"CREATE TEMP TABLE kept AS SELECT * FROM {table}",
                    f"DELETE FROM {table}",
                    f"INSERT INTO {table} SELECT * FROM kept",
                ):
                    connection.exec_driver_sql(statement)
                connection.commit()
            finally:
                connection.invalidate()  # its settings must not return to the pool

    def _begin(self, connection: Connection, *, writing: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeoutError) as error:
            if (explained := self._explained(error)) is error:
                raise
            raise explained from None

    def _explained(self, error: Exception) -> Exception:
        """An error for the operator, or the same one if it is a fault of ours."""
        cause = getattr(error, "orig", error)
        if isinstance(error, OperationalError | InterfaceError | PoolTimeoutError):
            return UnavailableError(self._unavailable(cause))
        if getattr(cause, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            return UnavailableError(f"the database is damaged ({cause}); restore a backup")
        return error

    def _unavailable(self, cause: BaseException) -> str:
        return "the database is unavailable: " + str(cause).partition("\n")[0]

    def _migrated(self, connection: Connection) -> None:
        """Called in the transaction that changed the tables."""


def _is_small_and_personal(connection: Connection, table: Table) -> bool:
    if not (columns := tables.personal_columns(table)):
        return False
    with connection.execute(select(*(func.coalesce(func.length(column), 0) for column in columns))) as rows:
        return all(size < SMALL_TABLE for size in itertools.accumulate(ROW_BYTES + sum(row) for row in rows))


def open_sqlite(path: Path) -> Database:
    if not path.exists():
        path.touch(mode=0o600)  # its log takes the same permissions
    database = _sqlite(URL.create("sqlite", database=str(path)), pool_size=4, max_overflow=64, pool_use_lifo=True)
    database.migrate()
    return database


def scratch_database() -> Database:
    """In memory and on one connection, so for one thread at a time."""
    database = _sqlite("sqlite://", poolclass=StaticPool)
    needed = [tables.people, tables.visits, tables.crops, tables.embeddings, tables.outbox, tables.tombstones]
    tables.metadata.create_all(database.engine, [*needed, tables.camera_names], checkfirst=False)
    return database


def _sqlite(url: URL | str, **options: Any) -> Database:
    arguments = {"timeout": BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
    engine = create_engine(url, connect_args=arguments, hide_parameters=True, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
            "PRAGMA secure_delete=ON; PRAGMA journal_size_limit=16000000"
        )

    return Database(engine)


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """By default, few enough at a time for one statement's parameters."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch
