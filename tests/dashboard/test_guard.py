"""Who may reach what."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from eigenwatch.dashboard.app import STATIC, create_app
from tests.dashboard.served import Served, named

PUBLIC = {("GET", "/healthz"), ("GET", "/sign-in"), ("POST", "/api/session")}
OWN_ACCOUNT = {("POST", "/api/session"), ("DELETE", "/api/session"), ("PUT", "/api/session/password")}
SECRET_FROM_VIEWERS = {"/api/audit", "/api/users", "/api/tokens", "/api/people/{id}/export"}
SECRET_FROM_VIEWERS |= {"/api/changes", "/api/changes/{id}/picture"}


def routes(served):
    found = iter_route_contexts(create_app(served.backend).routes)
    listed = sorted((method, route.path) for route in found for method in route.methods or ())
    assert len(listed) > 45
    return listed


def files(folder):
    return [f"/{path.relative_to(STATIC).as_posix()}" for path in (STATIC / folder).rglob("*.*")]


def filled(path):
    return re.sub(r"\{\w+}", "1", path)


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer ew_wrong"}, {"Cookie": "eigenwatch-PORT=ew_wrong"}])
def test_every_route_needs_credentials(served, headers):
    client = served.client(headers={key: value.replace("PORT", str(served.port)) for key, value in headers.items()})
    for method, path in routes(served) + [("GET", file) for file in files("app")]:
        response = client.request(method, filled(path))
        if (method, path) in PUBLIC:
            assert response.status_code in (200, 422), path
        elif path == "/":
            assert (response.status_code, response.headers["location"]) == (303, "sign-in")
        else:
            assert response.status_code == 401, (method, path)


def test_a_viewer_reads_but_changes_nothing(served):
    viewer = served.user("vera", "viewer")
    for client in (viewer, served.viewer):
        for method, path in set(routes(served)) - OWN_ACCOUNT:
            with client.stream(method, filled(path)) as response:
                if method in ("GET", "HEAD") and path not in SECRET_FROM_VIEWERS:
                    assert response.status_code in (200, 404), path
                else:
                    assert response.status_code == 403, (method, path)


def test_only_the_sign_in_pages_own_files_are_public(served):
    assert all(served.anybody.get(file).status_code == 200 for file in files("public"))
    assert served.anybody.get("/public/%2e%2e/app/main.js").status_code == 404
    assert [served.admin.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


def test_pictures_are_kept_from_caches_and_other_sites(served, photos):
    visit = served.visit(photos[0][1], **named(served.enrol("Ann", photos[0][0])))
    response = served.viewer.get(f"/api/visits/{visit}/picture")
    assert response.content.startswith(b"\xff\xd8")
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["cross-origin-resource-policy"] == "same-origin"
    policy = served.anybody.get("/sign-in").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_requests_from_other_sites_are_refused(served, headers):
    assert served.admin.post("/api/retrain", headers=headers).status_code == 403
    assert served.admin.get("/api/visits", headers=headers).status_code == 403
    assert served.anybody.post("/api/session", headers=headers).status_code == 403
    assert served.admin.get("/", headers=headers).status_code == 200
    assert served.admin.get("/api/retrain").json()["requested"] is False
    assert served.admin.post("/api/retrain", headers={"Origin": served.url}).status_code == 202


def test_on_loopback_it_answers_only_to_its_own_names(tmp_path):
    with Served(tmp_path, {"url": "https://faces.example/watch"}) as served:
        for host in ("localhost:1", "[::1]:1", "127.0.0.1", "faces.example", "FACES.example:443"):
            assert served.admin.get("/api/visits", headers={"Host": host}).status_code == 200, host
        for host in ("other.example", "127.0.0.1.other.example", "localhost.other.example:1", ""):
            assert served.anybody.get("/sign-in", headers={"Host": host}).status_code == 421, host


def test_the_request_rate_is_limited_for_each_caller(tmp_path):
    with Served(tmp_path, {"requests_per_second": 1}) as served:
        answers = [served.viewer.get("/api/session") for _ in range(60)]
        assert [answer.status_code for answer in answers[:10]] == [200] * 10
        refused = next(answer for answer in answers if answer.status_code == 429)
        assert refused.headers["retry-after"] and "1 requests a second" in refused.json()["detail"]
        assert served.admin.get("/api/session").status_code == 200


def test_bodies_are_limited(served):
    stated = served.admin.post("/api/tokens", json={"name": "x" * 1_000_001})
    chunked = served.admin.post("/api/tokens", content=iter([b" " * 600_000] * 2))
    assert [each.status_code for each in (stated, chunked)] == [413, 413]
    upload = served.admin.post("/api/people", data={"name": "Ann"}, files={"photo": bytes(100_000_001)})
    assert (upload.status_code, upload.json()["detail"]) == (413, "the upload is over the limit of 100 MB")
    nested = served.admin.post("/api/tokens", content="[" * 200_000, headers={"Content-Type": "application/json"})
    assert nested.status_code in (400, 422)


def test_what_postgresql_would_reject_never_reaches_the_database(served):
    for path in ("visits/a%00", "visits?camera=%00", "people?search=%00", f"models/{2**31}", f"audit?after={2**63}"):
        assert served.admin.get(f"/api/{path}").status_code in (400, 422), path
    assert served.admin.post("/api/visits/dismiss", json={"visits": ["\0"]}).status_code == 422


def test_a_body_that_is_not_json_is_explained(served):
    for content, kind in [('{"name": "a"}', "application/x-www-form-urlencoded"), ("{", "application/json")]:
        response = served.admin.post("/api/tokens", content=content, headers={"Content-Type": kind})
        assert "must be a JSON object" in response.json()["detail"]
