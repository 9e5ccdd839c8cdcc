"""Copying whole tables from one database to another, of either kind."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, func, select, text

ROWS, LARGE_ROWS = 2000, 100
WHOLE_MODELS = {"models", "eigenspaces"}  # one row can be tens of megabytes


def tables_of(connection: Connection) -> dict[str, Table]:
    """As the database has them, whichever module declares them. Each comes after those it refers to."""
    (found := MetaData()).reflect(connection)
    for table in found.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = bool(column.nullable)
    return {table.name: table for table in found.sorted_tables if table.name != "alembic_version"}


def count_rows(connection: Connection, names: Collection[str]) -> dict[str, int]:
    counted = [table for name, table in tables_of(connection).items() if name in names]
    return {table.name: connection.scalar(select(func.count()).select_from(table)) or 0 for table in counted}


def replace_rows(source: Connection, target: Connection, names: Iterable[str], emptied: Collection[str] = ()) -> None:
    """Gives these tables of `target` the rows of `source`, or none if in `emptied`. No id is ever used again."""
    wanted, old = set(names), tables_of(source)
    new = [table for name, table in tables_of(target).items() if name in wanted]
    counters = {table.name: max(_counter(source, old[table.name]), _counter(target, table)) for table in new}
    for table in reversed(new):
        target.execute(table.delete())
    for table in new:
        if table.name not in emptied:
            _copy(source, old[table.name], target, table)
        if counters[table.name]:
            _set_counter(target, table, counters[table.name])


def _copy(source: Connection, old: Table, target: Connection, new: Table) -> None:
    has_pictures = any(isinstance(column.type, LargeBinary) for column in old.columns)
    rows = 1 if old.name in WHOLE_MODELS else LARGE_ROWS if has_pictures else ROWS
    with source.execute(select(old), execution_options={"yield_per": rows}) as result:
        for batch in result.mappings().partitions(rows):
            target.execute(new.insert(), [dict(row) for row in batch])


def _counter(connection: Connection, table: Table) -> int:
    """The last id that the table has handed out."""
    if (column := table.autoincrement_column) is None:
        return 0
    if connection.dialect.name == "sqlite":
        stored = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
    else:
        stored = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column)::regclass)")
    return max(connection.scalar(stored, _names(table)) or 0, connection.scalar(select(func.max(column))) or 0)


def _set_counter(connection: Connection, table: Table, value: int) -> None:
    values = _names(table) | {"value": value}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :value)"), values)
    else:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :value)"), values)


def _names(table: Table) -> dict[str, Any]:
    return {"table": table.name, "column": getattr(table.autoincrement_column, "name", None)}
