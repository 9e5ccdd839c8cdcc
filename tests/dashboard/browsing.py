"""Headless Chromium, and steps that a user takes in it."""

import contextlib
import os
import re
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from eigenwatch.actions import accounts
from tests.dashboard.served import PASSWORD
from tests.support.commands import eventually
from tests.support.servers import program

DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 360, "height": 760}
PATIENCE = 90_000  # ms
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=PATIENCE)


@contextlib.contextmanager
def chromium():
    path = program("chromium", "chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        yield browser


def enter(page, served, path="live", role="admin"):
    """Follows a link to a page, signing in on the way."""
    accounts.add_user(served.context, role, role, PASSWORD)
    page.goto(f"{served.url}/#/{path}")
    page.get_by_label("Name").fill(role)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Pages")).to_be_visible()


def become_admin(page, running):
    """Follows the link that a new site prints."""
    page.goto(eventually(lambda: re.search(r"(http\S+#link=\S+)\n", running.stderr), 180)[1])
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create admin")


def add_camera(served, name):
    return (
        served.admin.post("/api/cameras", json={"name": name, "url": "rtsp://camera.invalid/"})
        .raise_for_status()
        .json()
    )


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def dialog(page):
    return page.get_by_role("dialog").last


def submit(page, button, **fields):
    """Fills in the open dialog, and waits for it to accept that."""
    form = dialog(page)
    for name, value in fields.items():
        form.locator(f"[name={name}]").fill(value)
    shown = form.element_handle()
    press(form, button)
    shown.wait_for_element_state("hidden")


def screenshot(page, name):
    """Into EIGENWATCH_TEST_SCREENSHOTS, if that names a folder."""
    if folder := os.environ.get("EIGENWATCH_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")


def hold(page, method):
    """Keeps requests of this method from the server, in the list that it returns."""
    held = []
    page.route("**/api/**", lambda route: held.append(route) if route.request.method == method else route.fallback())
    return held
