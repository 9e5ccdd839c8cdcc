"""Schemathesis against the OpenAPI document, on a site that holds something of every kind."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.dashboard.served import PASSWORD, named, unknown

CHECKS = "not_a_server_error,response_schema_conformance,status_code_conformance"
EXAMPLES = os.environ.get("EIGENWATCH_TEST_EXAMPLES", "10")


def test_schemathesis_finds_no_server_error(served, photos, tmp_path):
    ann = served.enrol("Ann", photos[0][0])
    served.enrol("Bob", photos[1][0])
    served.visit(photos[0][1], **named(ann))
    served.visit(photos[0][2], **unknown(ann, 3.9))
    served.admin.post("/api/cameras", json={"name": "door", "url": "rtsp://camera.invalid/"}).raise_for_status()
    served.admin.post("/api/users", json={"name": "vera", "password": PASSWORD}).raise_for_status()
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
    print(result.stdout)
