"""The editor of zones, a phone's screen, and small courtesies."""

import time

from playwright.sync_api import expect

from eigenwatch.actions import accounts
from eigenwatch.storage.status import CameraStatus, post_camera
from tests.dashboard.browsing import add_camera, dialog, enter, go, press, screenshot, submit
from tests.dashboard.served import PASSWORD, unknown

PHONE = {"width": 390, "height": 700}
REASON = "the camera refused the user name or password"
SMALL_TARGETS = """[...document.querySelectorAll("main button, main .button, dialog button, nav a")]
    .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML)"""


def take_down(served, name):
    post_camera(served.resources.status_cache, CameraStatus(name, "down", time.time(), REASON))


def test_shapes_are_told_apart_and_not_lost_to_esc(page, served):
    add_camera(served, "Door")
    enter(page, served)
    take_down(served, "Door")
    expect(page.locator(".camera .chip")).to_have_text("down")
    press(page, "Zones: Door")
    expect(dialog(page)).to_contain_text(f"There is no picture to draw on. Door is down: {REASON}")
    for label in ("Add a zone", "Add a zone", "Add a mask"):
        press(page, label)
    expect(page.locator(".editing .label")).to_have_text(["Zone 1", "Zone 2", "Mask 1"])
    screenshot(page, "shapes")
    for _ in range(2):
        page.keyboard.press("Escape")
        expect(dialog(page)).to_contain_text("Discard your changes?")
        submit(page, "Cancel")
    submit(page, "Save")
    first, second = served.resources.cameras()[0].zones
    assert not set(first) & set(second)
    press(page, "Zones: Door")
    press(page, "Remove zone 1")
    page.keyboard.press("Escape")
    submit(page, "Discard")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(served.resources.cameras()[0].zones) == 2


def test_on_a_phone_what_matters_is_on_screen_and_large_enough(page, neural, photos):
    ann = neural.enrol("Ann", photos[0][0])
    for theirs in photos[1:8]:
        neural.visit(theirs[1], **unknown(ann, 3.5))
    for name in ("A door", "Back door of the long garage by the lane", "Yard"):
        add_camera(neural, name)
    page.set_viewport_size(PHONE)
    enter(page, neural)
    take_down(neural, "Yard")
    expect(page.get_by_text(REASON)).to_be_in_viewport(ratio=1)
    assert page.locator(".camera h3").evaluate_all("all => all.every((h) => h.scrollWidth <= h.clientWidth)")
    screenshot(page, "phone-live")
    press(page, "Zones: Yard")
    press(page, "Add a mask")
    screenshot(page, "phone-zones")
    assert not page.evaluate(SMALL_TARGETS)
    submit(page, "Cancel")

    go(page, "Review")
    page.locator(".next").last.click()
    expect(page.get_by_text("Question 7 of 7")).to_be_visible()
    expect(page.locator(".question h2")).to_be_in_viewport(ratio=1)

    go(page, "Visits")
    screenshot(page, "phone-visits")
    page.locator(".visit").first.click()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).to_have_text("Visits")
    page.locator(".visit").first.click()
    submit(page, "Close")
    page.wait_for_function("() => !history.state")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Review")

    page.goto(f"{neural.url}/#/people/{ann}")
    expect(page.locator(".sample")).to_be_visible()
    screenshot(page, "phone-person")
    assert not page.evaluate(SMALL_TARGETS)


def test_resetting_a_password_says_that_it_worked(page, served):
    accounts.add_user(served.context, "Bea", "viewer", PASSWORD)
    enter(page, served, "access")
    press(page, "Reset password")
    submit(page, "Save", password="another long one")
    expect(page.locator(".toast")).to_contain_text("Bea has a new password")


def test_a_viewer_is_told_that_a_page_is_for_admins(page, served):
    enter(page, served, "audit", "viewer")
    expect(page.get_by_role("heading", level=1)).to_have_text("For admins only")
