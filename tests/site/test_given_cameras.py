from eigenwatch.settings import Camera
from eigenwatch.site import Site
from eigenwatch.site.running.given_cameras import GivenCameras

STORED, GIVEN, MASK = "rtsp://stored.invalid/", "rtsp://given.invalid/", [[(0, 0), (1, 0), (1, 1)]]


def test_a_source_with_a_stored_cameras_name_follows_what_is_done_to_that(tmp_path):
    with Site(tmp_path) as site:
        for name in ("door", "gate", "yard"):
            site.add_camera(name, STORED, substream=f"{STORED}small")
        site.change_camera("door", name="Front")
        given = [Camera(name=name, url=GIVEN) for name in ("Front", "gate")]
        cameras = GivenCameras(site.resources.database, given, runs_new=True)
        site.change_camera("Front", masks=MASK)
        site.remove_camera("gate")
        assert cameras() == [Camera(name="door", url=GIVEN, masks=MASK)]
        site.change_camera("Front", url=f"{STORED}new")
        site.add_camera("shed", STORED)
        assert {camera.name: camera.url for camera in cameras()} == {"door": f"{STORED}new", "shed": STORED}
        assert cameras.keys == []
