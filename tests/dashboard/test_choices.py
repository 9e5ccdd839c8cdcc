"""The pages on which an operator must choose, in Chromium."""

from datetime import date

from playwright.sync_api import expect

from tests.dashboard.browsing import dialog, enter, go, press, screenshot, submit


def test_a_photo_that_does_not_match_asks_who_it_is_and_a_merge_asks_whose_consent(page, neural, photos):
    site = neural.site
    neural.enrol("Sam Lee", photos[0][0])
    enter(page, neural, "people")
    press(page, "Enrol a person")
    dialog(page).get_by_label("Name").fill("Sam Lee")
    dialog(page).get_by_label("Photos").set_input_files(photos[1][:2])
    press(dialog(page), "Enrol")
    expect(dialog(page)).to_contain_text("does not match their other photos")
    screenshot(page, "who-is-it")
    press(dialog(page), "Another person")
    page.get_by_role("link", name="Sam Lee (2)").click()

    press(page, "Add photos")
    dialog(page).get_by_label("Photos").set_input_files(photos[2][0])
    press(dialog(page), "Enrol")
    press(dialog(page), "Same person")
    expect(page.locator(".sample")).to_have_count(3)

    site.consent("Sam Lee (2)", expires=date(2999, 1, 31))
    page.reload()
    press(page, "Merge")
    dialog(page).get_by_label("same person as").select_option(label="Sam Lee")
    dialog(page).get_by_label("consents differ").select_option(site.person("Sam Lee").id)
    screenshot(page, "whose-consent")
    submit(page, "Merge")
    assert [(person.name, person.photos, person.expires) for person in site.people()] == [("Sam Lee", 4, None)]


def test_an_admin_changes_a_role_unlocks_removes_and_finds_it_in_the_log(page, served):
    accounts = served.site.accounts
    served.user("Olga", "admin").post("/api/tokens", json={"name": "hers"}).raise_for_status()
    enter(page, served, "access")
    press(page, "Change role")
    dialog(page).get_by_label("Role").select_option("viewer")
    submit(page, "Save")
    expect(page.get_by_role("row").filter(has_text="Olga")).to_contain_text("viewer")
    press(page, "Unlock")
    expect(page.get_by_text("Olga can try to sign in again")).to_be_visible()
    press(page, "Remove")
    dialog(page).get_by_label("tokens that they made: hers").select_option("true")
    submit(page, "Remove")
    assert [user.name for user in accounts.users()] == ["admin"] and accounts.tokens()[-1].name == "hers"

    go(page, "Audit log")
    page.get_by_label("Action").select_option("set role")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text("Olgafrom admin to viewer")
    page.get_by_label("Action").select_option("")
    page.get_by_label("Who").fill("olga")
    page.get_by_label("Who").blur()
    expect(page.locator("tbody tr")).to_contain_text(["Add token"])
    screenshot(page, "audit-filtered")
