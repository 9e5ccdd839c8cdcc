import importlib
import pkgutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from eigenwatch import EigenwatchError, Site, storage
from eigenwatch.storage.tables import metadata


def test_the_migrations_build_the_tables_that_the_code_expects(tmp_path):
    for module in pkgutil.iter_modules(storage.__path__):
        importlib.import_module(f"eigenwatch.storage.{module.name}")
    with Site(tmp_path) as site, site.resources.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_site_from_a_newer_release_is_refused(tmp_path):
    Site(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "site.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(EigenwatchError, match="newer Eigenwatch"):
        Site(tmp_path)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "site.db").write_bytes(b"not a database" * 100)
    with pytest.raises(EigenwatchError, match="damaged"):
        Site(tmp_path)


def test_only_its_owner_can_read_a_site(tmp_path):
    tmp_path.chmod(0o755)
    with Site(tmp_path):
        assert [path for path in (tmp_path, *tmp_path.iterdir()) if path.stat().st_mode & 0o077] == []
