"""A page tells the truth, and catches up."""

import csv
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from eigenwatch.storage.status import CameraStatus, ProcessStatus, post_camera, post_process
from tests.dashboard.browsing import add_camera, enter, go, hold, screenshot
from tests.dashboard.served import named

BANNER = "This page will catch up"
ZONE = ZoneInfo("Asia/Kolkata")


def report(served, **states):
    services = ["ingest", "detect", "recognize", "record", "retrain"]
    post_process(served.resources.status_cache, ProcessStatus("here", services, {}, 0, 1, None))
    for camera, state in states.items():
        post_camera(served.resources.status_cache, CameraStatus(camera, state, time.time()))


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@pytest.fixture
def ann(served, photos):
    return served.enrol("Ann", photos[0][0])


def test_health_is_well_only_while_every_camera_is_up(page, served):
    page.clock.install()
    enter(page, served, "health")
    main = page.locator("main")
    expect(main).to_contain_text("There is no camera")
    add_camera(served, "Door")
    steps = [({}, "Door is not running"), ({"Door": "connecting"}, "Door is still connecting")]
    for states, words in [*steps, ({"Door": "up"}, "Everything is running")]:
        report(served, **states)
        page.clock.fast_forward(3000)
        expect(main).to_contain_text(words)
        assert ("Everything is running" in main.inner_text()) == (states == {"Door": "up"})
    served.stop()
    expect(page.get_by_text(BANNER)).to_be_visible()
    expect(main).not_to_contain_text("Everything is running")


def test_a_server_that_hangs_is_noticed_within_seconds(page, served):
    for number in range(12):
        add_camera(served, f"Door {number}")
    report(served, **{"Door 0": "up"})
    page.clock.install()
    enter(page, served)
    expect(page.get_by_text("1 of 12 cameras up")).to_be_visible()
    hold(page, "GET")
    page.clock.run_for(10_500)
    expect(page.get_by_text(BANNER)).to_be_visible(timeout=5000)
    expect(page.locator(".camera .chip")).to_have_text(["unknown"] * 12)
    page.get_by_role("heading", name="Door 9").scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 0
    expect(page.get_by_text(BANNER)).to_be_in_viewport(ratio=1)
    screenshot(page, "offline")
    page.unroute_all()
    page.clock.run_for(10_500)
    expect(page.get_by_text(BANNER)).to_be_hidden()
    expect(page.get_by_text("of 12 cameras up")).to_be_visible()


def test_what_was_asked_for_during_an_outage_arrives_after_it(page, served, photos, ann):
    served.visit(photos[0][1], **named(ann))
    served.visit(photos[1][1], **named(served.enrol("Bob", photos[1][0])))
    page.clock.install()
    enter(page, served, "visits")
    expect(page.locator(".visit")).to_have_count(2)

    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label("Person").select_option(label="Ann")
    expect(page.locator("main")).to_contain_text("not answering")
    expect(page.locator(".visit")).to_have_count(0)
    assert ann in page.get_by_role("link", name="Export CSV").get_attribute("href")
    expect(page.get_by_text(BANNER)).to_be_visible()
    page.unroute_all()
    page.clock.fast_forward(3000)
    expect(page.locator(".visit")).to_have_count(1)
    assert [row["person"] for row in exported(page)] == ["Ann"]

    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("link", name="People").click()
    expect(page.get_by_text("This page cannot be shown")).to_be_visible()
    page.unroute_all()
    page.clock.fast_forward(3000)
    expect(page.get_by_role("link", name="Bob")).to_be_visible()


@pytest.mark.parametrize("page", [{"timezone_id": ZONE.key}], indirect=True)
def test_days_filter_the_list_and_the_export_as_on_screen(page, served, photos, ann):
    noon = datetime(2026, 3, 10, 12, tzinfo=ZONE)
    yesterday = [noon - timedelta(hours=12, minutes=1), noon - timedelta(hours=36)]
    for start in (noon - timedelta(hours=12), *yesterday):
        served.visit(photos[0][1], start=start.timestamp(), **named(ann))
    served.visit(photos[0][1], "removed", (noon - timedelta(days=3)).timestamp(), **named(ann))
    page.clock.install(time=noon)
    enter(page, served, "visits")
    cards = page.locator(".visit")
    page.get_by_label("When").select_option("Yesterday")
    expect(cards).to_have_count(2)
    assert [row["start"] for row in exported(page)] == [each.isoformat(timespec="milliseconds") for each in yesterday]
    page.get_by_label("Start time").fill("08:00")
    expect(cards).to_have_count(1)
    screenshot(page, "days")

    page.get_by_label("When").select_option("Any time")
    page.get_by_label("From").fill("2026-03-10")
    page.get_by_label("Until").fill("2026-03-10")
    expect(page.get_by_label("When")).to_have_value("Today")
    page.reload()
    expect(cards).to_have_count(1)
    expect(page.get_by_label("Camera").locator("option")).to_have_text(["Any", "door", "removed"])
    served.visit(photos[0][1], start=yesterday[0].timestamp(), **named(ann))
    served.visit(photos[0][1], start=noon.timestamp(), **named(ann))
    page.get_by_role("button", name="Show 1 new visit").click()
    expect(cards).to_have_count(2)

    go(page, "Live")
    expect(cards.first).not_to_contain_text("Mar 10")
    page.clock.fast_forward(13 * 3600_000)
    expect(cards.first).to_contain_text("Mar 10")


def test_the_export_is_in_the_sites_zone_unless_another_is_asked_for(served, photos, ann):
    served.visit(photos[0][1], start=1e9, **named(ann))
    here = datetime.fromtimestamp(1e9).astimezone().isoformat(timespec="milliseconds")
    assert here in served.admin.get("/api/visits.csv").text
    for zone in ("Nowhere/Town", "Europe", "../x", "x" * 500):
        assert served.admin.get("/api/visits.csv", params={"zone": zone}).status_code == 422
