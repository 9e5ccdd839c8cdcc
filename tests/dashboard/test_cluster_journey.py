"""An owner's journey in Chromium, on a cluster with a live RTSP camera."""

import contextlib

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import become_admin, dialog, go, press, submit
from tests.support.commands import eventually
from tests.support.footage import scene, walk, write_video
from tests.support.rtsp import RtspServer

pytestmark = pytest.mark.cluster


def test_test_add_see_rename_and_lose_a_camera(page, neural_deployment, photos, tmp_path):
    dashboard = neural_deployment.serve("record", "recognize", "detect", "ingest", "dashboard")
    neural_deployment.site.enroll(photos[0][0], name="Ann")
    video = write_video(tmp_path / "door.mp4", scene([walk(photos[0][1], 1, 4)], 6))
    with contextlib.closing(RtspServer(tmp_path, "s3cr@t")) as camera:
        publisher = camera.publish("door", video, loops=100)
        eventually(lambda: publisher.stdout)
        become_admin(page, dashboard.running)
        press(page, "Add a camera")
        for password, outcome in (("wrong", "Wrong user name or password"), ("s3cr@t", "It works: h264 640x360")):
            dialog(page).get_by_label("Address").fill(camera.url("door", password))
            press(page, "Test")
            expect(dialog(page)).to_contain_text(outcome)
        submit(page, "Add", name="Door")
        expect(page.get_by_alt_text("Recent picture from Door")).to_be_visible()
        expect(page.locator(".visit").filter(has_text="Ann").first).to_be_visible()

        press(page, "Edit: Door")
        submit(page, "Save", name="Front")
        expect(page.get_by_alt_text("Recent picture from Front")).to_be_visible()
        go(page, "Visits")
        expect(page.get_by_label("Camera").locator("option")).to_have_text(["Any", "Front"])
        page.get_by_label("Camera").select_option("Front")
        expect(page.locator(".visit").filter(has_text="Ann").first).to_contain_text("Front")
        go(page, "Health")
    expect(page.get_by_text("Front is down")).to_be_visible()
    assert dashboard.stop() == 0
    expect(page.get_by_text("This page will catch up")).to_be_visible()
    expect(page.get_by_text("health is not known")).to_be_visible()
    neural_deployment.assert_discreet()
