"""The Test button, against cameras on loopback."""

import ssl

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from eigenwatch.common.codec import Picture
from tests.dashboard.browsing import dialog, enter, press, screenshot, submit
from tests.dashboard.served import Served, named
from tests.pipeline.ingest.cameras import refusing_camera, send_picture, web_camera
from tests.pipeline.notify.outside import certificate

MAIN, SMALL = "/Streaming/Channels/101", "/Streaming/Channels/102"


@pytest.fixture
def site(tmp_path, weights):
    with Served(tmp_path / "site", opens_cameras=True, weights=weights) as served:
        yield served


@pytest.fixture
def answer(photos):
    def picture(size, scale):
        frame = np.full((*size, 3), 120, np.uint8)
        if scale:
            face = cv2.resize(cv2.imread(str(photos[0][0])), None, fx=scale, fy=scale)
            frame[40 : 40 + face.shape[0], 200 : 200 + face.shape[1]] = face
        return Picture(frame).jpeg

    scales = {MAIN: 1.5, "/far": 0.5, "/empty": 0, "/stream1": 0}
    pictures = {path: picture((360, 640), scale) for path, scale in scales.items()} | {SMALL: picture((180, 320), 0)}
    return lambda asked: send_picture(asked, pictures[asked.path]) if asked.path in pictures else asked.send_error(404)


def tried(site, **fields):
    return site.admin.post("/api/cameras/test", json=fields).raise_for_status().json()


def test_a_camera_is_tested_trusted_added_and_renamed(page, site, answer, photos, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate(tmp_path))
    enter(page, site)
    press(page, "Add a camera")
    with web_camera(answer, tls) as port:
        host = f"https://admin:s3cret@127.0.0.1:{port}"
        dialog(page).get_by_label("Address").fill(f"{host}/wrong")
        press(page, "Test")
        expect(dialog(page)).to_contain_text("certificate is not trusted")
        screenshot(page, "trial-certificate")
        press(page, "Trust this certificate")
        expect(dialog(page)).to_contain_text("The camera has no stream at this path")
        dialog(page).get_by_label("Address").fill(host + MAIN)
        expect(dialog(page)).not_to_contain_text("no stream")
        press(page, "Test")
        expect(page.get_by_alt_text("What the camera shows")).to_be_visible()
        expect(dialog(page)).to_contain_text("large enough to name")
        screenshot(page, "trial")
        page.set_viewport_size({"width": 390, "height": 760})
        press(page, "Use it")
        expect(dialog(page)).not_to_contain_text("It has a sub-stream")
        expect(dialog(page)).to_contain_text("It works")
        screenshot(page, "trial-phone")
    assert not site.resources.cameras()
    submit(page, "Add", name="door")
    [stored], [before] = site.resources.cameras(), site.items("cameras")
    assert (stored.substream, len(stored.certificate)) == (host + SMALL, 64)

    site.visit(photos[0][1], **named(site.enrol("Ann", photos[0][0])))
    press(page, "Edit: door")
    submit(page, "Save", name="Front")
    expect(page.get_by_role("heading", name="Front")).to_be_visible()
    expect(page.locator(".visit")).to_contain_text("Front")
    assert site.resources.cameras() == [stored.model_copy(update={"name": "Front"})]
    assert site.items("cameras")[0]["id"] == site.items("visits", camera="Front")[0]["camera_id"] == before["id"]


def test_it_judges_faces_and_offers_only_a_sub_stream_that_answers(site, answer):
    with web_camera(answer) as port:
        host = f"http://admin:s3cret@127.0.0.1:{port}"
        assert [tried(site, url=host + path)["face_size"] for path in ("/far", "/empty")] == ["small", None]
        assert tried(site, url=f"{host}/stream1")["offered_substream"] is None
        assert "no stream" in tried(site, url=host + MAIN, substream=f"{host}/none")["substream_cause"]
        door = site.admin.post("/api/cameras", json={"name": "door", "url": host + MAIN}).json()
        offered = tried(site, camera=door["id"], url=door["url"])["offered_substream"]
    assert offered == (host + SMALL).replace("s3cret", "***")
    site.admin.patch(f"/api/cameras/{door['id']}", json={"url": door["url"], "substream": offered}).raise_for_status()
    assert site.resources.cameras()[0].substream == host + SMALL


def test_pressing_it_again_and_again_locks_no_account(site):
    with refusing_camera(sign_ins := []) as port:
        causes = [tried(site, url=f"rtsp://admin:wrong@127.0.0.1:{port}/main")["cause"] for _ in range(8)]
    assert all("wrong user name or password" in cause for cause in causes) and len(sign_ins) <= 3


def test_it_is_for_admins_and_opens_no_file(site, photos):
    assert site.viewer.post("/api/cameras/test", json={"url": "rtsp://127.0.0.1:1/"}).status_code == 403
    site.site.add_camera("clip", file := str(photos[0][0]))
    [clip] = site.items("cameras")
    for fields in ({"url": file}, {"url": f"file://{file}"}, {"camera": clip["id"]}, {}):
        assert site.admin.post("/api/cameras/test", json=fields).status_code == 422
