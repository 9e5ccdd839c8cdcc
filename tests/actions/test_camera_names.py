"""A camera keeps what is its own through a rename."""

import pytest
from sqlalchemy import event

from eigenwatch.actions.visit_writer import VisitWriter
from eigenwatch.common.errors import InputError
from eigenwatch.site import Site
from tests.support.footage import scene, walk, write_video
from tests.support.visits import visit

URL = "rtsp://camera.invalid/main"


@pytest.fixture
def home(tmp_path, cluster_if_any):
    with Site(tmp_path / "site", cluster=cluster_if_any) as site:
        site.add_camera("door", URL)
        see(site, "first")
        yield site


def see(site, id, url=URL):
    """A visit at the camera with this address, under the name that the pipeline knows it by."""
    [camera] = [each for each in site.resources.cameras_to_run() if each.url == url]
    with site.resources.database.write() as connection:
        VisitWriter(connection, True).record(visit(id, camera=camera.name))


def seen(site, camera=None):
    return {each.id: each.camera for each in site.visits(camera=camera)}


def test_visits_follow_a_rename_and_none_is_written(home):
    running, statements = home.resources.cameras_to_run(), []
    event.listen(home.resources.database.engine, "before_cursor_execute", lambda *told: statements.append(told[2]))
    home.change_camera("door", name="Porch")
    home.change_camera("Porch", name="Front")
    assert statements and not [each for each in statements if "visits" in each]
    assert home.resources.cameras_to_run() == running
    see(home, "second")
    assert [camera.name for camera in home.cameras()] == ["Front"]
    for name in (None, "Front", "Porch", "door"):
        assert seen(home, name) == {"first": "Front", "second": "Front"}
    assert "".join(home.visits_csv()).count(",Front,") == 2


def test_a_scan_under_the_new_name_is_of_the_same_camera(site, cast, tmp_path):
    site.add_camera("door", URL)
    site.change_camera("door", name="Front")
    video = write_video(tmp_path / "Front.mp4", scene([walk(next(iter(cast.values()))[1], 0.5, 3)], 4))
    assert {each.camera for each in site.scan(video, keep=True).visits} == {"Front"}
    assert {each.camera_key for each in site.visits(camera="Front")} == {"door"}


def test_a_name_that_was_given_up_starts_afresh(home):
    home.change_camera("door", name="Back")
    home.add_camera("door", f"{URL}2")
    see(home, "second", f"{URL}2")
    assert (seen(home, "door"), seen(home, "Back")) == ({"second": "door"}, {"first": "Back"})
    with pytest.raises(InputError, match="already a camera named 'Back'"):
        home.change_camera("door", name=" Back ")


def test_a_removed_cameras_visits_stay_under_its_last_name(home):
    home.change_camera("door", name="Front")
    home.remove_camera("Front")
    home.add_camera("new", f"{URL}2")
    see(home, "second", f"{URL}2")
    home.change_camera("new", name="Front")
    assert seen(home, "Front") == {"first": "Front", "second": "Front"}


def test_a_camera_from_the_settings_stays_renamed_whichever_name_they_use(tmp_path):
    with Site(tmp_path, cameras=[{"name": "door", "url": URL}]) as site:
        site.change_camera("door", name="Front", masks=[[(0, 0), (1, 0), (1, 1)]])
    for name in ("door", "Front", "Front"):
        with Site(tmp_path, cameras=[{"name": name, "url": URL}]) as site:
            assert [(camera.name, len(camera.masks)) for camera in site.cameras()] == [("Front", 1)]
            assert [camera.name for camera in site.resources.cameras_to_run()] == ["door"]
