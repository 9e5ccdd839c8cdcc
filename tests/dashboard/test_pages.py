"""The pages, in Chromium."""

import base64

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import DESKTOP, PHONE, dialog, enter, go, press, screenshot, submit
from tests.dashboard.served import AWKWARD_NAMES, named, two_faces, unknown

PAGES = {"Live": "No cameras yet", "Visits": "No visits yet", "People": "Nobody is enrolled"}
PAGES |= {"Review": "Nothing to review", "Models": "No visits in this time", "Health": "No cameras yet"}


def assert_fits(page, name):
    for size, viewport in (("desktop", DESKTOP), ("phone", PHONE)):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], (name, size)
        screenshot(page, f"{name}-{size}")


def test_a_viewer_sees_every_empty_page_but_no_way_to_change_it(page, served):
    enter(page, served, role="viewer")
    for name, advice in PAGES.items():
        go(page, name)
        expect(page.get_by_role("heading", name=advice)).to_be_visible()
        assert set(page.locator("main button:visible").all_inner_texts()) <= {"Day", "Week", "Month"}
        assert_fits(page, f"empty-{name}")
    go(page, "Access")
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert_fits(page, "sign-in")


def test_names_stay_text_and_fit_on_every_page(page, served, photos):
    for name, theirs in zip(["W" * 100, *AWKWARD_NAMES], photos, strict=False):
        person = served.enrol(name, theirs[0])
        served.visit(theirs[0], name, **named(person))
        served.visit(theirs[1], name, **unknown(person, 3.9))
        served.admin.post("/api/cameras", json={"name": name, "url": "rtsp://camera.invalid/"}).raise_for_status()
        served.admin.post("/api/tokens", json={"name": name}).raise_for_status()
    enter(page, served)
    for name in ("Live", "Visits", "Review", "Health", "Audit log", "Access", "People"):
        go(page, name)
        expect(page.locator("main")).to_contain_text("<img src=x>")
        assert page.locator("img[src=x]").count() == 0
        assert_fits(page, f"awkward-{name}")
    page.get_by_role("link", name="<img src=x>").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("<img src=x>")
    assert_fits(page, "awkward-person")
    go(page, "Visits")
    page.get_by_label("Camera").select_option("a/b#+")
    expect(page.locator(".visit")).to_have_count(2)
    page.reload()
    expect(page.locator(".visit")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 3


def test_review_takes_one_key_for_each_answer(page, neural, photos):
    ann = neural.enrol("Ann", photos[0][0])
    junk, stranger, wrong, right = (neural.visit(photos[number][1], **unknown(ann, 3.5)) for number in (3, 2, 1, 0))
    enter(page, neural, "review")
    for left, key in zip((4, 3, 2, 1), "ynax", strict=True):
        expect(page.get_by_text(f"Question 1 of {left}")).to_be_visible()
        screenshot(page, f"review-{key}")
        page.keyboard.press(key)
        if key == "a":
            expect(dialog(page).get_by_label("Name")).to_be_focused()
            page.keyboard.type("Xena Yan\n")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    verdicts = {visit["id"]: (visit["name"], visit["authority"]) for visit in neural.items("visits")}
    assert verdicts == {right: ("Ann", "operator"), wrong: (None, "operator"), stranger: ("Xena Yan", "operator")}
    assert junk not in verdicts


def test_zones_are_drawn_by_pointer_and_by_keyboard(page, served):
    served.admin.post("/api/cameras", json={"name": "Door", "url": "rtsp://ann:secret@camera.invalid/"})
    enter(page, served)
    press(page, "Zones: Door")
    press(page, "Add a zone")
    for key in ("Shift+ArrowLeft", "ArrowUp", "Tab", "Tab", "Delete"):
        page.keyboard.press(key)
    press(page, "Add a mask")
    view = dialog(page).locator(".view").bounding_box()
    page.get_by_label("Corner 3 of mask 1", exact=True).hover()
    page.mouse.down()
    page.mouse.move(view["x"] + view["width"] / 2, view["y"] + view["height"] / 2)
    page.mouse.up()
    assert_fits(page, "zones")
    submit(page, "Save")
    [camera] = served.resources.cameras()
    assert camera.zones == [[(0.15, 0.19), (0.75, 0.8), (0.25, 0.8)]]
    assert camera.masks[0][2] == pytest.approx((0.5, 0.5), abs=0.01) and ":secret@" in camera.url


def test_a_person_from_a_chosen_face_until_they_are_forgotten(page, neural, photos):
    enter(page, neural, "people")
    press(page, "Enrol a person")
    both = {"name": "both.png", "mimeType": "image/png", "buffer": two_faces(photos[0][0], photos[1][0])}
    dialog(page).get_by_label("Name").fill("Ann")
    dialog(page).get_by_label("Photos").set_input_files(both)
    press(dialog(page), "Enrol")
    chosen = page.get_by_role("button", name="Face 2")
    picture = chosen.locator("img").get_attribute("src")
    screenshot(page, "choose-face")
    chosen.click()
    page.get_by_role("link", name="Ann").click()
    [ann] = neural.items("people")
    assert picture.endswith(base64.b64encode(neural.admin.get(f"/api/people/{ann['id']}/picture").content).decode())

    press(page, "Edit consent")
    submit(page, "Save", consent="form 12", expires="2999-01-31")
    expect(page.locator("main")).to_contain_text("Jan 31, 2999")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export their data").click()
    assert download.value.suggested_filename == "Ann.zip"
    press(page, "Forget")
    submit(page, "Forget for good")
    expect(page.get_by_text("Nobody is enrolled")).to_be_visible()
    go(page, "Audit log")
    expect(page.locator("main")).to_contain_text("Forget")
    expect(page.locator("main")).not_to_contain_text("Ann")


def test_more_tabs_than_a_browser_has_connections_all_stay_live(page, served, photos):
    enter(page, served)
    tabs = [page, *(page.context.new_page() for _ in range(7))]
    for tab in tabs:
        tab.goto(f"{served.url}/#/live")
        expect(tab.get_by_role("heading", name="Latest visits")).to_be_visible()
    served.visit(photos[0][1], **named(served.enrol("Ann", photos[0][0])))
    for tab in tabs:
        expect(tab.locator(".visit")).to_contain_text("Ann")
