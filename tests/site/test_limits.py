"""Input at and past the stated limits, each command under a cap on memory and time."""

import shutil
import time
import zipfile

import numpy as np
import psutil
import pytest
from PIL import Image

from eigenwatch import Site
from eigenwatch.actions.cameras import add_camera
from eigenwatch.common.errors import InputError
from eigenwatch.settings import load_settings
from eigenwatch.storage.backup_file import MANIFEST, SQLITE, read_backup
from eigenwatch.vision.photos import read_photo
from tests.support.cluster.deployment import add_cameras
from tests.support.footage import scene, walk, write_video


def capped(cli, *arguments, megabytes, seconds=20):
    """Ends the command if it passes either cap. The seconds are of CPU, which other tests do not disturb."""
    running = cli.start(*arguments)
    process, deadline = psutil.Process(running.process.pid), time.monotonic() + 300
    while process.status() != psutil.STATUS_ZOMBIE:
        assert process.memory_info().rss < megabytes * 1e6
        assert sum(process.cpu_times()[:2]) < seconds and time.monotonic() < deadline
        time.sleep(0.01)
    running.process.wait()
    assert "Traceback" not in running.stderr
    return running


def cameras(count):
    return "".join(f'[[cameras]]\nname = "c{number}"\nurl = "missing.mp4"\n' for number in range(count))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (".".join("a" * 16_000) + " = 1", "16 dotted parts"),
        ("[" + " . ".join(['"a.b"', "'c'"] * 8000) + "]", "16 dotted parts"),
        ("".join(f"[k{number}.a.a.a.a.a.a.a.a.a.a.a]\n" for number in range(100_000)), "200,000 keys"),
        (cameras(10_000), "500 for one process"),
    ],
    ids=["dotted key", "dotted table", "many keys", "cameras"],
)
def test_settings_past_a_limit_are_refused_quickly(cli, text, limit):
    cli.site.mkdir()
    (cli.site / "eigenwatch.toml").write_text(text)
    assert f"over the limit of {limit}" in capped(cli, "run", megabytes=300).stderr


def test_dots_in_values_and_comments_are_no_keys(tmp_path):
    dots = ".".join("a" * 40)
    (tmp_path / "eigenwatch.toml").write_text(f'# {dots}\nweights = \'{dots}\'\nproviders = ["""\n{dots}"""]\n')
    assert load_settings(tmp_path).providers == [dots]


def test_one_process_takes_no_more_than_500_cameras_however_they_are_given(cli, tmp_path):
    video = write_video(tmp_path / "door.mp4", scene([], 0.2))
    assert "over the limit of 500" in capped(cli, "run", *(f"c{n}={video}" for n in range(501)), megabytes=400).stderr
    with Site(cli.site) as site:
        add_cameras(site, {f"c{number}": "missing.mp4" for number in range(500)})
        with pytest.raises(InputError, match="over the limit of 500"):
            add_camera(site.resources.context, {"name": "more", "url": "missing.mp4"}, allow_files=True)


@pytest.mark.parametrize(("method", "reason"), [(zipfile.ZIP_DEFLATED, "20 times"), (zipfile.ZIP_BZIP2, "method")])
def test_a_backup_that_would_swell_is_refused_unopened(tmp_path, method, reason):
    with zipfile.ZipFile(file := tmp_path / "site.zip", "w", method) as archive:
        archive.writestr(MANIFEST, '{"format": 1, "created": 0, "kind": "embedded"}')
        archive.writestr("site.db", SQLITE + bytes(20_000_000))
    (unpacked := tmp_path / "unpacked").mkdir()
    with pytest.raises(InputError, match=reason):
        read_backup(file, unpacked)
    assert not any(unpacked.iterdir())


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_a_video_that_grows_past_the_frame_limit_says_so_and_keeps_what_came_before(cli, cast, tmp_path, codec):
    first = write_video(tmp_path / "1.ts", scene([walk(cast["Ann"][0], 0, 2)], 2), codec=codec)
    second = write_video(tmp_path / "2.ts", [np.zeros((4608, 8000, 3), "u1")], codec=codec)
    (video := tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes() * 30)
    running = capped(cli, "scan", video, "--json", megabytes=600)
    assert "over the limit of 36 megapixels" in running.stderr
    assert (running.process.returncode, len(running.records)) == (1, 1)


def test_a_folder_of_the_largest_photos_takes_under_600_megabytes(site_cli, cast, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    canvas = Image.new("RGBA", (10_000, 7900), (90, 90, 90, 255))
    canvas.paste(Image.fromarray(read_photo(cast["Ann"][0]).pixels).resize((1840, 2240)), (4000, 2000))
    canvas.save(folder / "0.png", compress_level=1)
    for number in (1, 2, 3):
        shutil.copy(folder / "0.png", folder / f"{number}.png")
    site_cli("enroll", "--name", "Ann", cast["Ann"][0])
    running = capped(site_cli, "identify", folder, "--json", megabytes=600, seconds=60)
    assert [face["person"] for face in running.records] == ["Ann"] * 4
