"""What the released commit stored opens, whole, with today's code, and its manual still works."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.support.cluster.deployment import variables_for
from tests.support.commands import Command, eventually, free_port
from tests.support.footage import scene, walk, write_video

RELEASE = "1aad3c6"
PASSWORD = "correct horse"
SETTINGS = "false_name_rate = 0.004\n[keep]\nvisit_days = 40\n[retrain]\nautomatic = false\n"
LISTINGS = [
    ("people", "list"),
    ("people", "show", "Ann"),
    ("visits",),
    ("models", "list"),
    ("cameras", "list"),
    ("users", "list"),
    ("tokens", "list"),
    ("audit",),
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the released code and manual."""
    packed = subprocess.run(
        ["git", "archive", RELEASE, "services", "docs"], cwd=Path(__file__).parents[1], capture_output=True
    )
    if packed.returncode:
        pytest.skip(f"needs a clone that holds the commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("release"), filter="data")
    return folder


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, orl):
    """The files that the manual's examples name."""
    folder = tmp_path_factory.mktemp("inputs")
    albums = dict(zip(("Ann", "Bob", "Cy", "Your Name", "stranger"), orl.values(), strict=False))
    for name in ("Ann", "Bob", "Cy"):
        (folder / "people" / name).mkdir(parents=True)
        shutil.copy(albums[name][0], folder / "people" / name)
    (folder / "photos").mkdir()
    for name, photos in albums.items():
        for photo in photos[1:8]:
            shutil.copy(photo, folder / "photos" / f"{name}-{photo.name}")
    shutil.copy(albums["Your Name"][0], folder / "photo.jpg")
    walks = [walk(albums[name][0], 1 + 5 * turn, 3 + 5 * turn) for turn, name in enumerate(("Ann", "stranger", "Bob"))]
    write_video(folder / "door.mp4", scene(walks, 14))
    return folder


def fill(old, inputs, backup):
    """Gives a site something of every kind, and returns its token."""
    old.site.mkdir()
    (old.site / "eigenwatch.toml").write_text(SETTINGS)
    old("enroll", inputs / "people")
    old("people", "forget", "Cy", "--yes")
    old("scan", inputs / "door.mp4", "--keep")
    assert old.json("retrain", "--unlabelled", inputs / "photos")[0]["learned"]
    old("people", "consent", "Bob", "--reference", "form 12", "--expires", "2099-01-31")
    old("cameras", "add", "door", "rtsp://admin:secret@127.0.0.1:1/main", "--substream", "rtsp://127.0.0.1:1/sub")
    old("users", "add", "vera", "--role", "admin", typed=PASSWORD)
    token = old("tokens", "add", "script").stdout.strip()
    old("backup", backup)
    return token


def assert_holds(new, old):
    """Today's records may have more fields than the release's."""
    assert len(new) == len(old) > 0
    assert [{key: now[key] for key in then} for now, then in zip(new, old, strict=True)] == old


def pictures(cli, target):
    cli("people", "export", "Ann", target)
    with zipfile.ZipFile(target) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(".jpg")}


def names(cli, inputs):
    return [face["person"] for face in cli.json("identify", inputs / "people")]


def assert_admits(cli, command, token, visits):
    port = free_port()
    running = cli.start(*command, "--port", str(port))
    eventually(lambda: "the dashboard is at" in running.stderr)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}/api/", trust_env=False, timeout=60) as client:
        listed = client.get("visits", headers={"Authorization": f"Bearer {token}"}).raise_for_status().json()["items"]
        assert [each["id"] for each in listed] == [each["id"] for each in visits]
        client.post("session", json={"name": "vera", "password": PASSWORD}).raise_for_status()
        assert all(client.get(f"visits/{each['id']}/picture").content[:2] == b"\xff\xd8" for each in listed)
    assert running.stop() == 0


@pytest.mark.parametrize("database", ["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.cluster)])
def test_a_released_site_and_its_backup_open_whole(database, request, release, inputs, tmp_path):
    """The SQLite site is on the built-in stack and the PostgreSQL one on the neural, so both kinds of model open."""
    stack, cluster, command = {}, {}, ["run"]
    if database == "PostgreSQL":
        stack = variables_for({"weights": request.getfixturevalue("weights")})
        cluster = variables_for({"cluster": request.getfixturevalue("servers").new_site()})
        command = ["serve", "dashboard"]
    old = Command(tmp_path / "site", PYTHONPATH=str(release / "services"), **stack, **cluster)
    token = fill(old, inputs, backup := tmp_path / "site.zip")
    stored = {listing: old.json(*listing) for listing in LISTINGS}
    kept = pictures(old, tmp_path / "old.zip")
    stored["audit",] = old.json("audit")
    assert len(stored["visits",]) == 3

    with Command(old.site, **stack, **cluster) as upgraded:
        for listing, records in stored.items():
            assert_holds(upgraded.json(*listing), records)
        assert pictures(upgraded, tmp_path / "upgraded.zip") == kept
        assert names(upgraded, inputs) == ["Ann", "Bob", None]
        assert_admits(upgraded, command, token, stored["visits",])
        upgraded("models", "rollback")
        upgraded("retrain")
        assert names(upgraded, inputs) == ["Ann", "Bob", None]

    with Command(tmp_path / "restored", **stack) as restored:
        assert restored.json("restore", backup)[0]["buffered"] == 3
        for listing in LISTINGS[:-1]:
            assert_holds(restored.json(*listing), stored[listing])
        assert_holds(restored.json("audit")[1:], stored["audit",][2:])  # less the restore, the export and the backup
        assert (restored.site / ("eigenwatch.restored.toml" if cluster else "eigenwatch.toml")).read_text() == SETTINGS
        assert pictures(restored, tmp_path / "restored.zip") == kept
        assert names(restored, inputs) == ["Ann", "Bob", None]
        assert_admits(restored, ["run"], token, stored["visits",])


def examples(release, language, pages):
    texts = [(release / "docs" / f"{page}.md").read_text() for page in pages]
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


def test_the_released_manual_s_commands_still_work(release, inputs, tmp_path):
    """All that need no camera, server or download, in the manual's order."""
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    blocks = examples(release, "sh", ["people", "corpus", "privacy", "dashboard"])
    lines = [line for block in blocks for line in block.splitlines() if line.startswith("eigenwatch ")]
    lines = [line for line in lines if not re.match(r"eigenwatch (run|demo|weights install(?! --built-in))", line)]
    assert len(lines) >= 14
    shutil.rmtree(tmp_path / "photos")
    shutil.copytree(tmp_path / "people", tmp_path / "photos")
    script = [
        f'eigenwatch() {{ "{sys.executable}" -m eigenwatch "$@" <<< "{PASSWORD}"; }}',
        "eigenwatch users add boss --role admin",
        *(line.replace("2030-01-31", "2099-01-31") for line in lines),
    ]
    environment = os.environ | {"EIGENWATCH_SITE": str(tmp_path / "site")}
    result = subprocess.run(["bash", "-exc", "\n".join(script)], cwd=tmp_path, env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()[-2000:]


def test_the_released_manual_s_python_example_still_works(release, inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    [example] = examples(release, "python", ["commands"])
    result = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) == len(list((inputs / "photos").iterdir())) + 3 + 1
    assert re.search(r"pgm Your Name$", result.stdout, re.M)
