"""Signing in, users and tokens."""

import re
import subprocess
import sys
import time

import httpx

from eigenwatch.actions import accounts
from eigenwatch.storage.access import credentials
from tests.dashboard.served import PASSWORD, Served, sign_in
from tests.support.commands import eventually


def test_the_first_start_prints_a_link_that_works_once(cli):
    running = cli.start("run", "--json")
    url, link = eventually(lambda: re.search(r"(http\S+)/sign-in#link=(\S+)\n", running.stderr)).groups()
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert sign_in(client, "admin", link="ew_wrong").status_code == 422
        assert "10 to 200 characters" in sign_in(client, "admin", "short", link=link).json()["detail"]
        assert sign_in(client, "admin", link=link).status_code == 204
        session = client.get("/api/session").json()
        assert session["role"] == "admin" and "built-in stack" in session["notice"]
        assert "has been used" in sign_in(client, "second", link=link).json()["detail"]
        with client.stream("GET", "/api/events"):
            assert running.stop() == 0
    assert running.stdout == "" and running.stderr.count(link) == 1
    assert PASSWORD not in running.stderr and "Traceback" not in running.stderr

    again = cli.start("run")
    eventually(lambda: "the dashboard is at http://127.0.0.1:" in again.stderr)
    assert again.stop() == 0 and "link" not in again.stderr


def test_no_secret_is_stored_or_repeated(served):
    link = accounts.first_link(served.resources.database)
    response = sign_in(served.anybody, "ann", link=link)
    assert {"httponly", "samesite=strict"} <= set(response.headers["set-cookie"].lower().split("; "))
    token = served.anybody.post("/api/tokens", json={"name": "script"}).json()["token"]
    assert sign_in(served.client(), "typed in the wrong field").status_code == 401
    assert PASSWORD not in served.anybody.post("/api/users", json={"password": PASSWORD}).text
    stored = b"".join(file.read_bytes() for file in served.site.folder.glob("site.db*"))
    for secret in (link, token, PASSWORD, "typed in the wrong field", *served.anybody.cookies.values()):
        assert secret.encode() not in stored
    assert token not in served.admin.get("/api/tokens").text


def test_wrong_passwords_are_limited_by_name_and_address(tmp_path):
    with Served(tmp_path, {"proxies": ["127.0.0.1"]}) as served:
        served.user("Ann", "admin")
        elsewhere = {"X-Forwarded-For": "192.0.2.1"}
        assert [sign_in(served.client(), "ann", "wrong", elsewhere).status_code for _ in range(6)] == [401] * 5 + [429]
        assert sign_in(served.client(), "ANN", headers=elsewhere).status_code == 429
        assert sign_in(served.client(), " ann ").status_code == 204


def test_a_forwarded_address_is_ignored_unless_a_proxy_is_named(served):
    statuses = [
        sign_in(served.anybody, "ann", headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code for n in range(6)
    ]
    assert statuses == [401] * 5 + [429]


def test_a_sign_in_works_on_another_replica_until_it_ends(served):
    ann = served.user("ann", "viewer")
    [secret] = ann.cookies.values()
    with Served(served.site.folder) as replica:
        cookie = {"Cookie": f"eigenwatch-{replica.port}={secret}"}
        assert replica.anybody.get("/api/visits", headers=cookie).status_code == 200
        assert ann.delete("/api/session").status_code == 204
        assert replica.anybody.get("/api/visits", headers=cookie).status_code == 401


def test_a_sign_in_expires(served):
    ann = served.user("ann", "viewer")
    with served.resources.database.write() as connection:
        connection.execute(credentials.update().where(credentials.c.kind == "sign-in").values(expires=time.time()))
    assert ann.get("/api/visits").status_code == 401


def test_changing_a_password_signs_out_everywhere_else(served):
    here, there = served.user("ann", "viewer"), served.client()
    sign_in(there, "ann")
    change = {"current": "wrong", "password": "cafe\u0301 au lait"}
    assert here.put("/api/session/password", json=change).status_code == 422
    assert here.put("/api/session/password", json=change | {"current": PASSWORD}).status_code == 204
    assert [client.get("/api/visits").status_code for client in (here, there)] == [200, 401]
    assert sign_in(there, "ann", "caf\u00e9 au lait").status_code == 204


def test_users_can_be_removed_but_not_the_last_admin(served):
    ann, bob = served.user("ann", "admin"), served.user("bob", "admin")
    ids = {user["name"]: user["id"] for user in served.items("users")}
    assert ann.delete(f"/api/users/{ids['bob']}").status_code == 204
    assert bob.get("/api/visits").status_code == 401
    assert "last admin" in ann.delete(f"/api/users/{ids['ann']}").json()["detail"]
    entry = served.items("audit")[0]
    assert (entry["actor"], entry["action"], entry["subject"]) == (f"user {ids['ann']}", "remove user", ids["bob"])


def test_a_command_resets_a_lost_password_even_after_guessing(served):
    old = served.user("root", "admin")
    for _ in range(5):
        sign_in(served.anybody, "root", "a guess")
    command = [sys.executable, "-m", "eigenwatch", "users", "reset-password", "--site", served.site.folder]
    subprocess.run(command, input=b"a new password\r\n", check=True)
    assert old.get("/api/visits").status_code == 401
    assert sign_in(served.anybody, "root", "a new password").status_code == 204


def test_commands_manage_tokens(served, cli):
    token = cli("tokens", "add", "Prometheus").stdout.strip()
    client = served.client(headers={"Authorization": f"Bearer {token}"})
    assert "# TYPE " in client.get("/metrics").text
    assert ("Prometheus", "viewer") in [(each["name"], each["role"]) for each in cli.json("tokens", "list")]
    cli("tokens", "remove", "prometheus")
    assert client.get("/metrics").status_code == 401
