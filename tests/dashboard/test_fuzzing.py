"""Schemathesis against the OpenAPI document, on a site that holds something of every kind."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.dashboard.served import PASSWORD, named, unknown

CHECKS = "not_a_server_error,response_schema_conformance,status_code_conformance"
# Real ids among the random text take requests past the 404s. Nothing runs the cameras that they add.
CONFIG = """
dictionaries.real.values = {}
generation.dictionaries.string = {{ dictionary = "real", probability = 0.6 }}
"""
EXAMPLES = os.environ.get("EIGENWATCH_TEST_EXAMPLES", "10")


def test_schemathesis_finds_no_server_error(served, photos, tmp_path):
    ann = served.enrol("Ann", photos[0][0])
    served.enrol("Bob", photos[1][0])
    for photo in photos[0][1:]:
        served.visit(photo, **named(ann))
        served.visit(photo, **unknown(ann, 3.9))
    served.admin.post("/api/cameras", json={"name": "door", "url": "rtsp://camera.invalid/"}).raise_for_status()
    served.admin.post("/api/users", json={"name": "vera", "password": PASSWORD}).raise_for_status()
    real = [item["id"] for kind in ("people", "cameras", "users") for item in served.items(kind)]
    real += [visit["id"] for visit in served.items("visits", limit=4)] + ["rtsp://camera.invalid/", PASSWORD]
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(json.dumps(real)))
    document = served.admin.get("/api/openapi.json").json()
    del document["paths"]["/api/events"]  # it never ends
    del document["paths"]["/api/tokens"]["get"]  # or it would find its own token, and revoke it
    (tmp_path / "openapi.json").write_text(json.dumps(document))

    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", served.url]
    command += ["--header", f"Authorization: {served.admin.headers['authorization']}", "--checks", CHECKS]
    command += ["--phases", "coverage,fuzzing", "--max-examples", EXAMPLES, "--seed", "1", "--request-timeout", "60"]
    command += ["--suppress-health-check", "all", "--generation-database", "none"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert served.admin.get("/api/session").status_code == 200


def test_odd_text_beside_real_ids_is_never_a_server_error(served, photos):
    """Random requests seldom get one field odd and all the others right."""
    ann = served.enrol("Ann", photos[0][0])
    visit = served.visit(photos[0][1], **named(ann))
    camera = served.admin.post("/api/cameras", json={"name": "door", "url": "rtsp://camera.invalid/"}).json()["id"]
    requests = [
        ("POST", "visits/confirm", {"visits": [visit], "name": "Bob"}),
        ("POST", "visits/confirm", {"visits": [visit], "person": ann}),
        ("POST", "visits/reject", {"visits": [visit], "person": ann}),
        ("PATCH", f"people/{ann}", {"name": "Ann"}),
        ("POST", f"people/{ann}/merge", {"into": ann}),
        ("PUT", f"people/{ann}/consent", {"consent": "form", "expires": None}),
        ("PATCH", f"cameras/{camera}", {"url": "rtsp://camera.invalid/", "substream": None, "zones": []}),
        ("POST", "cameras", {"name": "new", "url": "rtsp://camera.invalid/"}),
        ("POST", "tokens", {"name": "new"}),
        ("POST", "session", {"name": "new", "password": PASSWORD, "link": "none"}),
    ]
    odd = ["", " ", "\0", "\ud800", "\u202e\n", "x" * 1999, "8999-12-31T23:59-23:59", "rtsp://[", None, 1e300]
    odd += [float("nan"), ["\ud800"], [[[0, float("inf")]] * 3], [[]]]
    for method, path, body in requests:
        for key, value in itertools.product(body, odd):
            content, headers = json.dumps(body | {key: value}), {"Content-Type": "application/json"}
            response = served.admin.request(method, f"/api/{path}", content=content, headers=headers)
            assert response.status_code < 500, (path, key, value)
    for path in ("visits", "visits.csv", "people", "cameras", "tokens", "audit", "review", f"people/{ann}/export"):
        assert served.admin.get(f"/api/{path}").status_code == 200
    for path in ("api/visits/%ed%a0%80", "api/people?search=%ff", "public/%ff", "public/" + "x" * 300, "app/"):
        assert served.admin.get(path).status_code < 500, path
