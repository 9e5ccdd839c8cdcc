"""`run` with sources of its own, beside stored cameras."""

from playwright.sync_api import expect

from eigenwatch.common.codec import Picture
from tests.dashboard.browsing import become_admin, dialog, press, screenshot, submit
from tests.pipeline.ingest.cameras import send_picture, web_camera
from tests.support.footage import scene, write_video


def test_every_control_takes_effect_and_what_does_not_run_says_why(page, site_cli):
    jpeg = Picture(next(scene([], 1))).jpeg
    with web_camera(lambda request: send_picture(request, jpeg)) as port:
        url = f"http://127.0.0.1:{port}"
        for name in ("door", "yard"):
            site_cli("cameras", "add", name, f"{url}/stored")
        running = site_cli.start("run", f"door={url}/given", f"gate={url}/given")
        become_admin(page, running)
        door, gate, yard = (
            page.locator(".camera").filter(has=page.get_by_role("heading", name=name))
            for name in ("door", "gate", "yard")
        )
        expect(page.get_by_text("2 of 3 cameras up")).to_be_visible()
        expect(gate).to_contain_text("Not stored")
        expect(gate.get_by_role("button")).to_have_count(0)
        expect(yard).to_contain_text("was given other sources")
        expect(door).to_contain_text("runs from the address that was given")
        assert "Not stored: gate." in running.stderr and "since sources were given: yard." in running.stderr
        screenshot(page, "sources")

        press(page, "Add a camera")
        submit(page, "Add", name="gate", url=f"{url}/stored")
        expect(gate.get_by_role("button")).to_have_count(2)
        expect(gate).not_to_contain_text("was given")
        expect(gate.locator(".chip")).to_have_text("up")
        press(page, "Edit: door")
        press(page, "Remove camera")
        press(dialog(page), "Remove")
        expect(page.get_by_text("1 of 2 cameras up")).to_be_visible()
        assert running.stop() == 0


def test_run_says_why_it_ends(site_cli, tmp_path):
    assert "the last file has ended" in site_cli("run", write_video(tmp_path / "clip.mp4", scene([], 1))).stderr
