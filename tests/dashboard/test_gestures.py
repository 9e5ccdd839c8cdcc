"""One gesture is one answer, to what was on screen."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import PHONE, add_camera, dialog, enter, hold, press, screenshot
from tests.dashboard.served import PASSWORD, unknown


@pytest.fixture
def questions(page, neural, photos):
    """Review, with five groups of one visit."""
    ann = neural.enrol("Ann", photos[0][0])
    for theirs in photos[1:6]:
        neural.visit(theirs[1], **unknown(ann, 3.5))
    enter(page, neural, "review")
    expect(page.get_by_text("Question 1 of 5")).to_be_visible()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def answers_sent(page):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    return sent


def test_a_double_click_or_key_press_answers_one_question(page, questions):
    sent = answers_sent(page)
    for answered, (label, gap) in enumerate([("Not a face", 180), ("Not a face", 450), ("Yes", 300)], 1):
        answer = page.get_by_role("button", name=label, exact=True)
        answer.hover()
        place = middle(answer)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
        page.mouse.click(*place)
        expect(page.get_by_text(f"Question 1 of {5 - answered}")).to_be_visible()
        page.clock.run_for(gap)
        page.mouse.click(*place)
        page.clock.resume()
    page.keyboard.press("x")
    page.keyboard.press("x")
    expect(page.get_by_text("Question 1 of 1")).to_be_visible()
    assert len(sent) == 4


def test_the_message_after_an_answer_covers_no_answer_and_takes_its_own_taps(page, questions):
    page.set_viewport_size(PHONE)
    press(page, "Not a face")
    expect(page.get_by_text("Question 1 of 4")).to_be_visible()
    screenshot(page, "answered-phone")
    message, answers = page.locator(".toast"), page.locator(".question > .actions")
    assert message.bounding_box()["y"] + message.bounding_box()["height"] < answers.bounding_box()["y"]
    assert page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('.toast')", middle(message))


def try_to_leave_then_let_through(page, held):
    expect(dialog(page).get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(dialog(page)).to_be_visible()
    held.pop().continue_()


def test_a_save_cannot_be_cancelled_and_its_outcome_is_shown(page, served):
    add_camera(served, "Door")
    enter(page, served)
    held = hold(page, "DELETE")
    press(page, "Edit: Door")
    press(page, "Remove camera")
    press(dialog(page), "Remove")
    try_to_leave_then_let_through(page, held)
    expect(page.get_by_text("No cameras yet")).to_be_visible()

    page.get_by_role("link", name="Access").click()
    held = hold(page, "POST")
    press(page, "Add a user")
    dialog(page).get_by_label("Name").fill("Bea")
    dialog(page).get_by_label("Password").fill(PASSWORD)
    press(dialog(page), "Add")
    try_to_leave_then_let_through(page, held)
    expect(page.get_by_role("cell", name="Bea")).to_be_visible()

    press(page, "Add a token")
    dialog(page).get_by_label("Name").fill("script")
    press(dialog(page), "Add")
    page.go_back()
    try_to_leave_then_let_through(page, held)
    expect(page.get_by_role("heading", name="Copy it now")).to_be_visible()
