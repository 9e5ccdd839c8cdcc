"""A newcomer's first hour, in Chromium, against `eigenwatch run` and a live camera."""

import itertools

from playwright.sync_api import expect

from eigenwatch.demo.cameras import serve_scenes
from eigenwatch.demo.scene import Scene
from eigenwatch.vision.photos import read_photo
from tests.dashboard.browsing import become_admin, dialog, go, press, screenshot, submit


def test_sign_in_enrol_see_correct_retrain_and_roll_back(page, neural_cli, photos):
    ann, bob = photos[:2]
    passing = itertools.cycle([ann[1], bob[0], *ann[2:]])
    scene = Scene((200, 195, 185), lambda: read_photo(next(passing)).pixels, 0)
    neural_cli.variables["EIGENWATCH_RETRAIN__AUTOMATIC"] = "false"
    running = neural_cli.start("run")
    become_admin(page, running)

    press(page, "Enrol a person")
    dialog(page).get_by_label("Photos").set_input_files(ann[0])
    screenshot(page, "enrol")
    submit(page, "Enrol", name="Ann")
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_hidden()

    with serve_scenes({"door": scene}) as urls:
        press(page, "Add a camera")
        submit(page, "Add", name="Door", url=urls["door"].replace("//", "//ann:s3cr@t@") + "way")
        expect(page.get_by_text("The camera has no stream at this path")).to_be_visible()
        screenshot(page, "camera-down")
        press(page, "Edit: Door")
        assert "s3cr" not in page.content()
        screenshot(page, "camera-form")
        submit(page, "Save", url=urls["door"])
        expect(page.get_by_alt_text("Recent picture from Door")).to_be_visible()

        visits = page.locator(".visit").filter(has_not_text="in view")
        expect(visits.filter(has_text="Ann").first).to_be_visible()
        visits.filter(has_text="Stranger").first.click()
        screenshot(page, "visit")
        press(dialog(page), "Name…")
        page.get_by_role("heading", name="Who is this?").wait_for()
        submit(page, "Save", name="Bob")
        expect(visits.filter(has_text="Bob").filter(has_text="reviewed")).to_be_visible()
        expect(visits.filter(has_text="Ann").nth(2)).to_be_visible()

    go(page, "Models")
    press(page, "Retrain now")
    latest = page.locator(".timeline li").first
    expect(latest).to_contain_text("The gate accepted it")
    latest.get_by_text("it learned").click()
    expect(latest.get_by_role("link", name="Ann").first).to_be_visible()
    latest.get_by_text("How it was trained").click()
    latest.scroll_into_view_if_needed()
    screenshot(page, "retrained")
    press(page, "Roll back to this")
    submit(page, "Roll back")
    expect(latest).to_contain_text("Rollback")

    assert running.stop() == 0
    expect(page.get_by_text("This page will catch up")).to_be_visible()
    assert [(each["name"], each["learned"]) for each in neural_cli.json("people", "list")] == [("Ann", 0), ("Bob", 0)]
    assert "Traceback" not in running.stderr and "s3cr" not in running.stderr
