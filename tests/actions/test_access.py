"""Accounts, and the audit log that outlives them."""

import time
from datetime import date, datetime, timedelta

import pytest

from tests.dashboard.served import PASSWORD, sign_in
from tests.support.visits import record, visit


def token_by(served, maker, name, role="admin"):
    secret = maker.post("/api/tokens", json={"name": name, "role": role}).raise_for_status().json()["token"]
    return served.client(headers={"Authorization": f"Bearer {secret}"})


def works(*clients):
    return [client.get("/api/visits").status_code == 200 for client in clients]


def test_the_log_keeps_the_names_of_accounts_and_says_what_changed(served, command, cast):
    site = served.site
    served.user("root", "admin")
    olga = served.user("Olga", "admin")
    script = token_by(served, olga, "script")
    ann = served.enrol("Ann", cast["Ann"][0])
    olga.post("/api/visits/confirm", json={"visits": [served.visit(cast["Ann"][1])], "person": ann}).raise_for_status()
    script.post("/api/users", json={"name": "Vera", "password": PASSWORD}).raise_for_status()
    command("users", "remove", "Olga")

    printed = command("audit", "--who", "olga").stdout.splitlines()[1:]
    assert len(printed) == 2 and all("user Olga" in line for line in printed) and printed[0].endswith("as Ann")
    (added,) = served.items("audit", who="script", action="add user")
    assert (added["detail"], sorted(added["names"].values())) == ("viewer", ["Vera", "script"])
    site.forget("Ann")
    assert "Ann" not in command("audit").stdout

    today = date.today()
    day_before, day_after = (today + timedelta(days) for days in (-2, 2))
    assert len(site.audit(since=day_before, until=today)) == len(site.audit()) > 5
    assert served.items("audit", since=str(day_after)) == command.json("audit", "--until", str(day_before)) == []


@pytest.mark.parametrize("keep", [False, True])
def test_an_admins_tokens_go_with_them_unless_they_are_kept(served, keep):
    root, olga = served.user("root", "admin"), served.user("Olga", "admin")
    theirs = token_by(served, olga, "theirs")
    made_by_theirs, roots = token_by(served, theirs, "made by theirs"), token_by(served, root, "root's")
    root.delete(f"/api/users/{served.site.accounts.user('Olga').id}", params={"keep_tokens": keep}).raise_for_status()
    assert works(olga, theirs, made_by_theirs, roots) == [False, keep, keep, True]


def test_a_role_can_change_but_not_the_last_admins(served, command):
    root, vera = served.user("root", "admin"), served.user("Vera", "viewer")
    assert "last admin" in command("users", "set-role", "root", "viewer", status=1).stderr
    root.patch(f"/api/users/{served.site.accounts.user('Vera').id}", json={"role": "admin"}).raise_for_status()
    strong, weak = token_by(served, vera, "strong"), token_by(served, vera, "weak", "viewer")
    assert "Revoked their tokens: strong." in command("users", "set-role", "vera", "viewer").stderr
    assert (vera.get("/api/users").status_code, works(vera, strong, weak)) == (403, [True, False, True])
    assert [e.detail for e in served.site.audit(action="set role")] == ["from admin to viewer", "from viewer to admin"]


def test_a_lock_out_can_be_cleared(served, command):
    served.site.accounts.add_user("Vera", PASSWORD)
    vera = served.site.accounts.user("Vera").id
    for unlock in (lambda: command("users", "unlock", "Vera"), lambda: served.admin.post(f"/api/users/{vera}/unlock")):
        for _ in range(5):
            sign_in(served.anybody, "Vera", "a wrong guess")
        assert sign_in(served.client(), "Vera").status_code == 429
        unlock()
        assert sign_in(served.client(), "Vera").status_code == 204


def test_a_restore_brings_back_no_access_that_has_ended(served, tmp_path):
    site, accounts = served.site, served.site.accounts
    root, olga, vera, will = (served.user(name, "admin") for name in ("root", "Olga", "Vera", "Will"))
    olgas, leaked, sound = token_by(served, olga, "a"), token_by(served, root, "leaked"), token_by(served, root, "b")
    cookies = served.client(cookies=will.cookies)
    site.backup(tmp_path / "before.zip")
    accounts.remove_user("Olga")
    accounts.remove_token("leaked")
    accounts.set_password("Vera", "another password")
    accounts.set_role("Vera", "viewer")
    will.delete("/api/session").raise_for_status()
    newer = token_by(served, root, "newer")
    newer.post("/api/retrain").raise_for_status()
    site.backup(tmp_path / "after.zip")

    site.restore(tmp_path / "before.zip", replace=True)
    assert works(olga, olgas, leaked, vera, cookies, newer) == [False] * 6 and works(root, sound) == [True, True]
    assert {user.name: user.role for user in accounts.users()} == {"root": "admin", "Vera": "viewer", "Will": "admin"}
    assert [sign_in(served.client(), "Vera", each).status_code for each in (PASSWORD, "another password")] == [401, 204]
    assert [entry.action for entry in site.audit(who="newer")] == ["retrain"]
    site.restore(tmp_path / "after.zip", replace=True)
    assert works(newer, olgas, leaked) == [True, False, False]


def test_every_route_refuses_a_parameter_that_it_does_not_know(served):
    assert served.admin.get("/api/visits?persn=x").json() == {
        "detail": "there is no parameter 'persn'; did you mean 'person'?"
    }
    for path, methods in served.admin.get("/api/openapi.json").json()["paths"].items():
        for method in methods if path.startswith("/api/") else ():
            answer = served.admin.request(method, path.format(id="1", sample="1", version="1"), params={"typo": "1"})
            assert (answer.status_code, "'typo'" in answer.text) == (422, True), (method, path)


@pytest.fixture
def far_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "XXX-11")
        time.tzset()
        yield
    time.tzset()


def test_a_date_stands_for_the_whole_local_day(far_east, served, command):
    midnight = datetime(2026, 3, 5).timestamp()
    starts = {"before": -1, "first": 0, "last": 86399, "after": 86400}
    record(served.site, *(visit(id, start=midnight + seconds) for id, seconds in starts.items()))
    day, found = "2026-03-05", ["last", "first"]
    assert [each["id"] for each in served.items("visits", since=day, until=day)] == found
    assert [each["id"] for each in command.json("visits", "--since", day, "--until", day)] == found
    assert [each.id for each in served.site.visits(since=date(2026, 3, 5), until=date(2026, 3, 5))] == found
    assert [each["id"] for each in served.items("visits", until=f"{day}T00:00")] == ["before"]
