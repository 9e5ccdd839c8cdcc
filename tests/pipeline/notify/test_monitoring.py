"""The metrics of a real run, the alert rules and the Grafana dashboard."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.pipeline.notify.outside import Mosquitto, Receiver
from tests.support.footage import save_frame, scene, walk, write_video
from tests.support.servers import program

DEPLOY = Path(__file__).parents[3] / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "grafana/eigenwatch.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
RUN = """
import json, logging, sys
from prometheus_client import generate_latest
from eigenwatch.settings import Camera
from eigenwatch.site import Site

logging.basicConfig(level=logging.DEBUG)
folder, photo, video, settings = sys.argv[1:]
with Site(folder, **json.loads(settings)) as site:
    site.enroll(photo, name="Alice Aldous")
    seen = []
    site.run([Camera(name="door", url=video)], on_visit=lambda visit: seen.append(generate_latest()))
print(seen[-1].decode(), end="")
"""
# For each alert, series on which it must fire and series on which it must not, sampled each minute.
DROPPED, FRAMES = 'eigenwatch_dropped_frames_total{camera="door"}', 'eigenwatch_frames_total{camera="door"}'
QUICK, ALL = 'eigenwatch_latency_seconds_bucket{le="1"}', 'eigenwatch_latency_seconds_bucket{le="+Inf"}'
SLOW = 'eigenwatch_latency_seconds_bucket{le="10"}'
REFUSED, WAITING = 'eigenwatch_webhook_posts_total{outcome="failed"}', "eigenwatch_webhook_waiting"
FAILED = 'eigenwatch_retrains_total{outcome="failed"}'
FALLS, BLINKS, STEPS, FLAT = "1x50 0x9", "1x58 0 0", "0x50 1x9", "1x60"
CASES = {
    "EigenwatchDown": ({'up{job="eigenwatch"}': FALLS}, {'up{job="eigenwatch"}': BLINKS, 'up{job="other"}': FALLS}),
    "EigenwatchCameraDown": ({"eigenwatch_camera_up": FALLS}, {"eigenwatch_camera_up": BLINKS}),
    "EigenwatchDroppingFrames": ({DROPPED: "0+150x60", FRAMES: "0+1500x60"}, {DROPPED: "0+9x60", FRAMES: "0+1500x60"}),
    "EigenwatchFallingBehind": ({"eigenwatch_lag_messages": "0+9x60"}, {"eigenwatch_lag_messages": "2x58 300 300"}),
    "EigenwatchSlowVerdicts": (
        {QUICK: "0+5x60", SLOW: "0+10x60", ALL: "0+10x60"},
        {QUICK: "0+99x60", SLOW: "0+100x60", ALL: "0+100x60"},
    ),
    "EigenwatchMessagesSetAside": (
        {"eigenwatch_dead_letters_total": "_x50 1x9"},
        {"eigenwatch_dead_letters_total": FLAT},
    ),
    "EigenwatchMessagesExpired": tuple({"eigenwatch_expired_messages_total": each} for each in ("_x50 1x9", FLAT)),
    "EigenwatchModelRefused": ({"eigenwatch_models_refused_total": STEPS}, {"eigenwatch_models_refused_total": FLAT}),
    "EigenwatchRetrainFailed": ({FAILED: "_x50 1x9"}, {FAILED: FLAT, FAILED.replace("failed", "refused"): STEPS}),
    "EigenwatchBufferUnavailable": tuple({"eigenwatch_unbuffered_visits_total": each} for each in (STEPS, FLAT)),
    "EigenwatchBrokerDown": ({"eigenwatch_mqtt_up": FALLS}, {"eigenwatch_mqtt_up": BLINKS}),
    "EigenwatchWebhookFailing": ({REFUSED: "0+4x60", WAITING: "3x60"}, {REFUSED: "0+1x60", WAITING: "0x60"}),
    "EigenwatchWebhookPostsLost": tuple({"eigenwatch_webhook_expired_total": each} for each in (STEPS, FLAT)),
}


def promtool(*arguments, input=None):
    line = [program("promtool", "promtool, from Prometheus"), *map(str, arguments)]
    result = subprocess.run(line, input=input, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def real_run(tmp_path_factory, orl):
    """A clip of one enrolled person and one stranger, through every service."""
    folder = tmp_path_factory.mktemp("run")
    alice, stranger = (photos[0] for photos in list(orl.values())[:2])
    video = write_video(folder / "door.mp4", scene([walk(alice, 0.5, 3), walk(stranger, 4.5, 7)], 7))
    save_frame(video, 60, photo := folder / "alice.png")
    with Mosquitto(folder, password="br0ker-pass") as broker, Receiver() as receiver:
        settings = {"mqtt": broker.settings, "webhooks": [receiver.settings()]}
        line = [sys.executable, "-c", RUN, folder / "site", photo, video, json.dumps(settings)]
        result = subprocess.run(line, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result, receiver


def test_a_real_run_posts_each_visit_before_it_stops(real_run):
    assert [(post["event_type"], post["person"]) for post in real_run[1].accepted] == [
        ("named", "Alice Aldous"),
        ("unknown", None),
    ]


def test_promtool_accepts_the_metrics_of_a_real_run(real_run):
    assert 'eigenwatch_webhook_posts_total{outcome="accepted",webhook="1"}' in real_run[0].stdout
    promtool("check", "metrics", input=real_run[0].stdout)


def test_metrics_and_the_fullest_log_hold_no_name_or_secret(real_run):
    for secret in ("Aldous", "br0ker-pass", Receiver.SECRET, Receiver.TOKEN):
        assert secret not in real_run[0].stdout + real_run[0].stderr


def test_every_query_and_rule_names_a_metric_that_exists(real_run):
    families = re.findall(r"^# TYPE (\w+) (\w+)$", real_run[0].stdout, re.M)
    existing = {name + "_bucket" * (kind == "histogram") for name, kind in families} | {"up"}
    for query in QUERIES + [rule["expr"] for rule in RULES]:
        named = set(re.findall(r"\b(?:up|eigenwatch_\w+|process_\w+)\b", query))
        assert named and named <= existing, query


def test_promtool_parses_every_grafana_query(tmp_path):
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "5m")} for n, query in enumerate(QUERIES)]
    (tmp_path / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "grafana", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


def test_promtool_accepts_the_configuration_and_the_rules(tmp_path):
    shutil.copytree(DEPLOY / "prometheus", tmp_path, dirs_exist_ok=True)
    (tmp_path / "eigenwatch.token").write_text("token")
    promtool("check", "config", tmp_path / "prometheus.yml")


def test_each_alert_fires_on_its_fault_and_not_on_a_blip(tmp_path):
    assert CASES.keys() == {rule["alert"] for rule in RULES}
    tests = [
        {
            "name": f"{alert} {'fires' if expected else 'is quiet'}",
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="{alert}",alertstate="firing"}})',
                    "eval_time": "60m",
                    "exp_samples": expected,
                }
            ],
        }
        for alert, cases in CASES.items()
        for series, expected in zip(cases, ([{"labels": "{}", "value": 1}], []), strict=True)
    ]
    unit = {"rule_files": [str(DEPLOY / "prometheus/alerts.yml")], "evaluation_interval": "1m", "tests": tests}
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(unit))
    promtool("test", "rules", tmp_path / "tests.yml")
