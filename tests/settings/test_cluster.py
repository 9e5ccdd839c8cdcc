import subprocess
import sys

import pytest

from eigenwatch.common.errors import InputError
from eigenwatch.settings import load_settings
from tests.support.cluster.deployment import variables_for
from tests.support.commands import Command, free_port

GOOD = {"kafka": {"servers": "a:9092, b:9092"}, "redis": "redis://r", "database": "postgresql://u:hunter2@h/db"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"database": "postgresql://user:hunter2"}, "cluster.database: write the address as"),
        ({"database": "mysql://user:hunter2@host/db"}, "cluster.database: write the address as"),
        ({"redis": "redis://:hunter2@host:99999"}, "cluster.redis: write the address as"),
        ({"kafka": {"servers": "user:hunter2@host:9092"}}, "cluster.kafka.servers: write each broker"),
        ({"kafka": {"servers": "a", "password": "hunter2"}}, "both `user` and `password`"),
        ({"kafka": {"servers": "a", "ca_file": "ca.pem"}}, "only with `tls = true`"),
        ({"kafka": {"servers": "a", "pasword": "hunter2"}}, "the nearest is cluster.kafka.password"),
    ],
)
def test_a_mistake_is_named_without_its_password(tmp_path, change, complaint):
    with pytest.raises(InputError) as caught:
        load_settings(tmp_path, {"cluster": GOOD | change})
    assert complaint in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_variables_alone_choose_the_cluster_and_no_dump_shows_a_password(tmp_path, monkeypatch):
    kafka = {"servers": "a:9092, [::1]:9092", "user": "u", "password": "123456"}
    for name, value in variables_for({"cluster": GOOD | {"kafka": kafka}}).items():
        monkeypatch.setenv(name, value)
    settings = load_settings(tmp_path)
    assert settings.cluster.kafka.servers == "a:9092,[::1]:9092"
    assert settings.cluster.kafka.password.get_secret_value() == "123456"
    assert not any(secret in repr(settings) + settings.model_dump_json() for secret in ("hunter2", "123456"))


def test_serve_explains_itself_on_an_embedded_site(cli):
    assert "needs a cluster" in cli("serve", "detect", status=1).stderr
    assert "the nearest is recognize" in cli("serve", "recognise", status=1).stderr


def test_a_database_that_is_down_is_named_and_nothing_is_stored_in_its_place(tmp_path):
    place = f"127.0.0.1:{free_port()}/db"
    cli = Command(tmp_path, **variables_for({"cluster": GOOD | {"database": f"postgresql://u:hunter2@{place}"}}))
    said = cli("people", "list", status=1).stderr
    assert f"PostgreSQL at {place} is unavailable" in said
    assert "hunter2" not in said
    assert not (tmp_path / "site.db").exists()


def test_an_embedded_site_loads_no_cluster_driver(tmp_path):
    script = (
        "import sys, eigenwatch.cli, eigenwatch.site.running.services; eigenwatch.Site(sys.argv[1]);"
        "print({'kafka', 'redis', 'psycopg'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "set()"
