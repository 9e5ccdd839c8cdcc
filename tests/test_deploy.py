"""The files in deploy/, as far as they can be checked without a Docker engine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eigenwatch.settings import load_settings
from eigenwatch.site.running.services import SERVICES
from tests.support.servers import program

DEPLOY = Path(__file__).parents[1] / "deploy"
PASSWORDS = {"KAFKA_PASSWORD": "k@#/%:", "REDIS_PASSWORD": "r@#/%:", "POSTGRES_PASSWORD": "p@#/%:"}


@pytest.fixture
def compose(tmp_path):
    """Away from the developer's own .env."""
    command = [program("docker-compose", "docker-compose"), "-f", shutil.copy(DEPLOY / "compose.yaml", tmp_path)]

    def config(variables):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)} | variables
        return subprocess.run([*command, "config", "--format", "json"], env=environment, capture_output=True, text=True)

    return config


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(compose, missing):
    result = compose({name: value for name, value in PASSWORDS.items() if name != missing})
    assert result.returncode != 0
    assert missing in result.stderr


def test_every_service_runs_with_valid_settings_and_only_the_dashboard_is_published(compose, tmp_path, monkeypatch):
    services = json.loads(compose(PASSWORDS).stdout)["services"]
    assert [services[name]["command"][:2] for name in SERVICES] == [["serve", name] for name in SERVICES]
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("dashboard", "127.0.0.1")]
    for name, value in services["detect"]["environment"].items():
        monkeypatch.setenv(name, value)
    settings = load_settings(tmp_path)
    assert settings.weights is None
    assert settings.cluster.kafka.password.get_secret_value() == PASSWORDS["KAFKA_PASSWORD"]


def test_a_folder_of_weights_reaches_every_service(compose, tmp_path):
    detect = json.loads(compose(PASSWORDS | {"WEIGHTS_FOLDER": str(tmp_path)}).stdout)["services"]["detect"]
    mounts = [(mount["source"], mount["target"]) for mount in detect["volumes"]]
    assert mounts == [(str(tmp_path), detect["environment"]["EIGENWATCH_WEIGHTS"])]


def test_systemd_accepts_the_unit(tmp_path):
    text = (DEPLOY / "eigenwatch.service").read_text()
    (unit := tmp_path / "eigenwatch.service").write_text(text.replace("/opt/eigenwatch/bin/eigenwatch", sys.executable))
    result = subprocess.run([program("systemd-analyze", "systemd"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0
    assert "eigenwatch" not in result.stderr
