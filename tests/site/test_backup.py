import json
import stat
import zipfile

import pytest
from sqlalchemy import select

from eigenwatch.actions.people import merge
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.site import Site
from eigenwatch.site.backups import restore
from eigenwatch.site.backups.backup import back_up
from eigenwatch.site.running.visit_watch import VisitWatch
from eigenwatch.storage.access import insert_user
from eigenwatch.storage.copying import tables_of
from tests.support.cluster.deployment import add_cameras
from tests.support.commands import Command, eventually
from tests.support.visits import pass_by, record, visit

FORGOTTEN = "Zebulon Quaggle"


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def site(request, tmp_path):
    cluster = {"cluster": request.getfixturevalue("servers").new_site()} if request.param == "cluster" else {}
    with Site(tmp_path / "target", **cluster) as site:
        yield site


def fill(site, photos):
    for name, files in list(photos.items())[:3]:
        site.enroll(files[0], name=name)
        pass_by(site, files[1:4])
    site.retrain()
    add_cameras(site, {"door": "rtsp://user:p@ss@127.0.0.1:1/door"})
    with site.resources.database.write() as connection:
        insert_user(connection, "admin", "admin", "a hash")


def everything(site):
    """Every row and buffered face, but for the logs."""
    with site.resources.database.read() as connection:
        held = {
            name: sorted(map(repr, connection.execute(select(table)).all()))
            for name, table in tables_of(connection).items()
            if name not in ("audit", "outbox", "leases", "buffer")
        }
    buffer = site.resources.context.buffer
    return held | {"buffer": [(slot, buffer.crop(slot.id)) for slot in buffer.slots()]}


def names_in(site, photo):
    return [face.person for face in site.identify(photo)]


def test_a_site_moves_to_either_kind_and_back_with_nothing_lost(site, photos, tmp_path):
    with Site(tmp_path / "home") as home, Site(tmp_path / "back") as back:
        fill(home, photos)
        back_up(home.resources, tmp_path / "home.zip")
        watch = VisitWatch(site.resources.database)
        contents = restore.restore(site.resources, tmp_path / "home.zip").contents
        back_up(site.resources, tmp_path / "moved.zip")
        restore.restore(back.resources, tmp_path / "moved.zip")
        assert everything(home) == everything(site) == everything(back)
    assert (contents.people, contents.visits, contents.buffered, contents.cameras) == (3, 9, 9, 1)
    assert names_in(site, photos["Bea"][0]) == ["Bea"]
    record(site, visit("new"))
    assert [each.id for each in watch.news()] == ["new"]


def test_a_restore_destroys_nothing_unasked_and_is_all_or_nothing(site, photos, tmp_path, monkeypatch):
    fill(site, photos)
    back_up(site.resources, file := tmp_path / "site.zip")
    site.enroll(photos["Ed"][0], name="Ed")
    pass_by(site, photos["Ed"][1:2])
    site.resources.context.buffer.remove([site.resources.context.buffer.slots()[0].id])
    before, version, current = everything(site), site.models()[0].version, site.resources.current_model()
    with pytest.raises(EigenwatchError, match=r"not empty .*people: 4.*--replace"):
        restore.restore(site.resources, file)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(restore, "log_action", lambda *_: 1 / 0)
        restore.restore(site.resources, file, replace=True)
    assert everything(site) == before
    restore.restore(site.resources, file, replace=True)
    assert [person.name for person in site.people()] == ["Bea", "Cy", FORGOTTEN]
    assert len(site.resources.context.buffer.slots()) == len(list(site.visits())) == 9
    current.refresh()  # a running recognizer follows
    assert (current.published.version, site.models()[0].kind) == (version + 1, "restore")


def test_no_restore_brings_back_somebody_who_was_forgotten(site, photos, tmp_path):
    fill(site, photos)
    theirs = pass_by(site, photos[FORGOTTEN][:1])
    back_up(site.resources, file := tmp_path / "site.zip")
    merge(site.resources.context, site.person("Cy").id, site.person("Bea").id)
    site.forget(FORGOTTEN)
    for _ in range(2):
        assert restore.restore(site.resources, file, replace=True).forgotten == 1
        record(site, *theirs)
        assert [person.name for person in site.people()] == ["Bea", "Cy"]
        assert [names_in(site, photos[name][0]) for name in (FORGOTTEN, "Bea", "Cy")] == [[None], ["Bea"], ["Cy"]]
        assert theirs[0].id not in {each.id for each in (*site.visits(), *site.resources.context.buffer.slots())}
        assert sum(model.restorable and model.kind == "retrain" for model in site.models()) == 0
    assert FORGOTTEN not in repr(everything(site))
    assert not any(b"Quaggle" in path.read_bytes() for path in site.folder.rglob("*") if path.is_file())


def test_the_commands_work_beside_a_running_site_and_carry_settings_and_weights(cli, photos, weights, tmp_path):
    cli("weights", "install", weights)
    cli("enroll", "--name", "Bea", photos["Bea"][0])
    (cli.site / "eigenwatch.toml").write_text('[[cameras]]\nname = "door"\nurl = "rtsp://127.0.0.1:1/door"\n')
    running = cli.start("run")
    eventually(lambda: "is down" in running.stderr)
    (written,) = cli.json("backup", file := tmp_path / "site.zip")
    assert (written["people"], written["cameras"], stat.S_IMODE(file.stat().st_mode)) == (1, 1, 0o600)
    assert "--overwrite" in cli("backup", file, status=1).stderr
    assert "outside the site" in cli("backup", cli.site / "site.zip", status=1).stderr
    (restored,) = cli.json("restore", file, "--replace")
    eventually(lambda: f"model {restored['model']} is in use" in running.stderr)
    assert running.stop() == 0

    new = Command(tmp_path / "new")
    new("restore", file)
    assert (new.site / "eigenwatch.toml").read_text() == (cli.site / "eigenwatch.toml").read_text()
    assert new.json("identify", photos["Bea"][1])[0]["person"] == "Bea"
    (other := tmp_path / "other").mkdir()
    (other / "eigenwatch.toml").write_text("false_name_rate = 0.001\n")
    assert "eigenwatch.restored.toml" in Command(other)("restore", file).stderr
    with Site(other) as site:
        site.resources.seed_cameras()
        assert (site.settings.false_name_rate, [camera.name for camera in site.resources.cameras()]) == (
            0.001,
            ["door"],
        )


def test_a_file_that_is_not_a_sound_backup_is_refused(photos, tmp_path):
    with Site(tmp_path / "site") as site:
        site.enroll(photos["Bea"][0], name="Bea")
        back_up(site.resources, good := tmp_path / "good.zip")
        whole, before = good.read_bytes(), everything(site)
        with zipfile.ZipFile(good) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}

        def rezipped(changes):
            with zipfile.ZipFile(path := tmp_path / "changed.zip", "w") as archive:
                for name, content in (members | changes).items():
                    archive.writestr(name, content)
            return path.read_bytes()

        for content, complaint in (
            (b"", "not an Eigenwatch backup"),
            (whole[: len(whole) // 2], "damaged"),
            (whole.replace(b"Bea", b"Bee"), "damaged"),
            (rezipped({"site.db": b""}), "damaged"),
            (rezipped({"site.db": b"text" * 999}), "not an Eigenwatch backup, or damaged"),
            (rezipped({"eigenwatch-backup.json": json.dumps({"format": 2})}), "newer Eigenwatch"),
        ):
            (bad := tmp_path / "bad.zip").write_bytes(content)
            with pytest.raises(EigenwatchError, match=complaint):
                restore.restore(site.resources, bad, replace=True)
        with pytest.raises(EigenwatchError, match="no such file"):
            restore.restore(site.resources, tmp_path / "missing.zip", replace=True)
        assert everything(site) == before
