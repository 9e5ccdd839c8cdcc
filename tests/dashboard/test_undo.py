"""Undoing a slip, and answering from a page that is out of date, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import DESKTOP, add_camera, dialog, enter, go, press, screenshot, submit
from tests.dashboard.served import unknown
from tests.support.commands import eventually

NARROW = {"width": 390, "height": 800}


@pytest.fixture
def ann(neural, photos):
    return neural.enrol("Ann", photos[0][0])


@pytest.fixture
def stranger(neural, ann, photos):
    """The ids of three visits by one unknown face."""
    return [neural.visit(photos[1][0], **unknown(ann)) for _ in range(3)]


def names(served):
    return [visit["name"] for visit in served.items("visits")]


def message(page):
    return page.locator("#toasts")


def look(page, name):
    for size, viewport in (("phone", NARROW), ("desktop", DESKTOP)):
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        screenshot(page, f"{name}-{size}")


def open_question(page, served):
    eventually(lambda: not served.admin.get("/api/review").json()["ungrouped"])
    enter(page, served, "review")
    expect(page.locator(".question")).to_contain_text("3 visits")


def test_a_wrong_name_is_undone_at_once_and_not_a_face_later(page, neural, ann, stranger):
    open_question(page, neural)
    page.keyboard.press("a")
    dialog(page).get_by_label("Name").fill("ann")
    expect(dialog(page).locator(f"img[src*='{ann}']")).to_be_visible()
    look(page, "name-somebody")
    submit(page, "Save")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert names(neural) == ["Ann"] * 3
    look(page, "offer-undo")
    page.keyboard.press("u")
    expect(page.locator(".question")).to_contain_text("3 visits")
    assert names(neural) == [None] * 3 and len(neural.site.samples("Ann")) == 1

    page.keyboard.press("x")
    expect(message(page)).to_contain_text("3 visits erased")
    go(page, "Recent changes")
    expect(page.locator(".change")).to_contain_text(["Erased 3 visits", "undone"])
    look(page, "changes")
    press(page, "Undo: Erased 3 visits as not a face")
    expect(message(page)).to_contain_text("Undone")
    go(page, "Review")
    expect(page.locator(".question img")).to_have_count(3)


def test_a_refused_name_is_offered_neither_in_review_nor_in_visits(page, neural, ann, photos):
    neural.visit(photos[1][0], **unknown(ann, 3.9))
    enter(page, neural, "review")
    press(page, "Not this person")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    neural.visit(photos[1][0], **unknown(ann, 3.9))
    expect(page.locator(".question h2")).to_have_text("Who is this?")
    go(page, "Visits")
    page.locator(".visit").first.click()
    expect(dialog(page)).to_contain_text("Name…")
    expect(dialog(page)).not_to_contain_text("Ann")


def test_a_record_of_two_people_is_split_and_removing_a_last_photo_warns(page, neural, ann, stranger):
    neural.site.confirm(*stranger[:2], name="Ann")
    enter(page, neural, f"people/{ann}")
    press(page, "Move samples")
    faces = dialog(page).get_by_role("button", name="confirmed sample")
    expect(faces).to_have_count(2)
    for face in faces.all():
        face.click()
    dialog(page).get_by_label("Name").fill("Bob")
    look(page, "move-samples")
    submit(page, "Move")
    expect(page.locator(".sample")).to_have_count(1)
    assert names(neural) == ["Bob"] * 3
    look(page, "person")

    page.get_by_role("button", name="Remove the enrolled sample").click()
    expect(dialog(page)).to_contain_text("Ann will no longer be recognised")
    submit(page, "Remove")
    expect(page.locator(".sample")).to_have_count(0)
    press(message(page), "Undo")
    expect(page.locator(".sample")).to_have_count(1)


def test_a_card_that_was_answered_elsewhere_erases_nothing(page, neural, stranger):
    open_question(page, neural)
    neural.admin.post("/api/visits/confirm", json={"visits": stranger, "name": "Bob"}).raise_for_status()
    page.keyboard.press("x")
    expect(message(page)).to_contain_text("changed meanwhile")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert names(neural) == ["Bob"] * 3


def test_a_person_who_was_renamed_or_forgotten_elsewhere_is_not_enrolled_again(page, neural, ann, photos):
    def add_photo(photo):
        press(page, "Add photos")
        dialog(page).get_by_label("Photos").set_input_files(photo)
        submit(page, "Enrol")

    title = page.get_by_role("heading", level=1)
    enter(page, neural, f"people/{ann}")
    expect(title).to_have_text("Ann")
    neural.site.rename("Ann", "Anne")
    add_photo(photos[0][1])
    expect(title).to_have_text("Anne")
    neural.site.rename("Anne", "Annie")
    press(page, "Forget")
    submit(page, "Forget for good")
    expect(title).to_have_text("Annie")
    assert [(each.name, each.photos) for each in neural.site.people()] == [("Annie", 2)]

    neural.site.forget("Annie")
    add_photo(photos[0][2])
    expect(message(page)).to_contain_text("no longer enrolled")
    expect(page.locator("main")).to_contain_text("no such person")
    assert neural.site.people() == []


def test_zones_drawn_on_a_stale_page_do_not_wipe_a_mask(page, served):
    add_camera(served, "Door")
    enter(page, served)
    press(page, "Zones: Door")
    press(page, "Add a zone")
    served.site.change_camera("Door", masks=[mask := [(0.1, 0.1), (0.2, 0.1), (0.2, 0.2)]])
    submit(page, "Save")
    expect(message(page)).to_contain_text("changed meanwhile")
    press(page, "Zones: Door")
    expect(dialog(page)).to_contain_text("Remove mask 1")
    assert [(each.zones, each.masks) for each in served.site.cameras()] == [([], [mask])]
