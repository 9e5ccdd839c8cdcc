import codecs
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenwatch import Site
from eigenwatch.common.addresses import redacted, spellings
from eigenwatch.common.errors import InputError
from eigenwatch.settings import load_settings
from eigenwatch.storage.cameras import save_camera

TEXT = 'false_name_rate = 0.01\n\n[[cameras]]\nname = "Café"\nurl = "rtsp://admin:p@ss#1@127.0.0.1/main"\n'


def settings_from(folder, content):
    (folder / "eigenwatch.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(folder)


@pytest.mark.parametrize(
    "content", [codecs.BOM_UTF8 + TEXT.encode(), TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), TEXT.strip()]
)
def test_a_file_as_editors_save_it_reads_the_same(tmp_path, content):
    assert settings_from(tmp_path, content) == settings_from(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (TEXT.encode("cp1252"), "save it as UTF-8"),
        (TEXT.replace("false_name", "flase_name"), "flase_name_rate is not a setting; the nearest is false_name_rate"),
        (TEXT + "zone = []", r"cameras\[1\].zone is not a setting; the nearest is cameras.zones"),
        ("visit_days = 3", "the nearest is keep.visit_days"),
        (TEXT + "shortest_visit = 2", "the nearest is shortest_visit"),
        (TEXT + "masks = [[[0, 0], [640, 0], [640, 360]]]", "less than or equal to 1"),
        (TEXT.replace("rtsp:", "rtps:"), "must start with"),
        (TEXT + TEXT.partition("\n")[2], "two cameras are named 'Café'"),
        (TEXT.replace('main"', "main"), "line 5"),
        ("a = " + "[" * 5000, "nest"),
    ],
)
def test_a_mistake_is_named_without_repeating_a_password(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as raised:
        settings_from(tmp_path, content)
    assert "p@ss" not in str(raised.value)


def test_variables_override_the_file_key_by_key(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENWATCH_KEEP__VISIT_DAYS", "7")
    keep = settings_from(tmp_path, "[keep]\nvisit_days = 3\nunknown_hours = 5").keep
    assert (keep.visit_days, keep.unknown_hours) == (7, 5)


@given(st.text("@#/%:?& é+4Z0", min_size=1, max_size=12))
def test_any_password_is_tried_as_typed_and_never_shown(password):
    url = f"rtsp://admin:{password}@camera.local:554/main"
    tried = [urlsplit(spelling) for spelling in spellings(url)]
    assert any(each.hostname == "camera.local" and unquote(each.password) == password for each in tried)
    assert redacted(url) == "rtsp://admin:***@camera.local:554/main"


def test_a_password_is_never_sent_to_a_host_that_only_looks_like_one():
    assert spellings("http://127.0.0.1:80/video?user=a@b") == ["http://127.0.0.1:80/video?user=a@b"]
    assert spellings("rtsp://admin:12/x@camera.local/main") == ["rtsp://admin:12%2Fx@camera.local/main"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://cam/flv?user=admin&password=s3c#ret&x=1", "http://cam/flv?***"),
        ("http://cam/snap.cgi?chn=1&u=admin&pw=a&channel=2", "http://cam/snap.cgi?chn=1&***"),
        ("http://cam.local:81/video?psw=ab@cd", "http://cam.local:81/video?***"),
        ("rtsps://10.0.0.1:7441/aB3dE5gH?enableSrtp", "rtsps://10.0.0.1:7441/***"),
        ("rtsp://cam/live/hunter/main", "rtsp://cam/live/***"),
        ("rtsp://cam/live/1234", "rtsp://cam/live/***"),
        ("rtsp://cam:554/user=admin_password=x_channel=1_stream=0.sdp", "rtsp://cam:554/***"),
        ("rtsp://token@[::1]:554/live", "rtsp://***@[::1]:554/live"),
        ("rtsp://admin:secret.cam/main", "rtsp://***"),
        ("admin:secret@cam/main", "admin:***@cam/main"),
    ],
)
def test_whatever_may_be_secret_is_hidden(url, shown):
    assert redacted(url) == shown


@pytest.mark.parametrize(
    "path",
    [
        "Streaming/Channels/101",
        "cam/realmonitor?channel=1&subtype=0",
        "h264Preview_01_main",
        "axis-media/media.amp",
        "stream1",
    ],
)
def test_the_makers_usual_addresses_are_shown_whole(path):
    assert redacted(f"rtsp://admin:x@cam/{path}") == f"rtsp://admin:***@cam/{path}"


def test_the_file_seeds_cameras_and_leaves_later_edits_alone(tmp_path):
    def seeded(text):
        settings_from(tmp_path, text)
        with Site(tmp_path) as site:
            site.resources.seed_cameras()
            return site.resources.cameras()

    zones = [[(0, 0), (1, 0), (1, 1)]]
    (camera,) = seeded(TEXT)
    with Site(tmp_path) as site, site.resources.database.write() as connection:
        save_camera(connection, camera.model_copy(update={"zones": zones}))
    (camera,) = seeded(TEXT.replace("main", "second"))
    assert (camera.url[-6:], camera.zones) == ("second", zones)
    assert seeded("") == []
