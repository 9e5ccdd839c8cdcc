import importlib
import pkgutil
import sqlite3
from contextlib import closing

import pytest
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from eigenwatch import EigenwatchError, Site, storage
from eigenwatch.storage.access import FormerAccount, list_former_accounts
from eigenwatch.storage.database import MIGRATIONS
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


def test_who_made_a_token_and_what_was_revoked_are_read_from_an_old_audit_log(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'site.db'}")
    with engine.begin() as connection:
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(options, "0003")
        for statement in (
            "users VALUES ('u1', 'Olga', 'olga', 'admin', 0, ''), ('u2', 'root', 'root', 'admin', 0, '')",
            "credentials VALUES ('t1', 'd1', 'token', NULL, 'hers', 'admin', 0, NULL)",
            "credentials VALUES ('t2', 'd2', 'token', NULL, 'local', 'admin', 0, NULL)",
            "audit VALUES (1, 0, 'user u1', 'add token', 't1'), (2, 0, 'uid 0', 'add token', 't2')",
            "audit VALUES (3, 0, 'uid 0', 'remove token', 't0')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")
    engine.dispose()
    with Site(tmp_path) as site:
        with site.resources.database.read() as connection:
            assert list_former_accounts(connection) == [FormerAccount("t0", None, revoked=True)]
        assert [token.name for token in site.accounts.remove_user("Olga")] == ["hers"]
