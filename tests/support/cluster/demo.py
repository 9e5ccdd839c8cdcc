"""The demo on real servers, with a process for each service: `make cluster-demo`."""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

import pytest

from eigenwatch.cli import shared
from eigenwatch.cli.visits import LivePrinter
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.demo.site import RETRAIN_AFTER, RetrainReporter, demo_site
from eigenwatch.settings.dashboard import Dashboard
from eigenwatch.site.running.services import SERVICES
from eigenwatch.site.running.visit_watch import VisitWatch
from tests.support.cluster.deployment import Deployment
from tests.support.cluster.servers import Servers


def run(options):
    stop = shared.stop_on_signal()
    shared.say("Starting Kafka, Redis and PostgreSQL.")
    with contextlib.ExitStack() as stack:
        servers = stack.enter_context(Servers())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eigenwatch-demo-")))
        deployment = stack.enter_context(Deployment(servers, folder, retrain={"after_visits": RETRAIN_AFTER}))
        site = stack.enter_context(demo_site(deployment.cli.site, cluster=deployment.settings["cluster"]))
        shared.warn_if_built_in(site)
        watch, printer, share = (
            VisitWatch(site.resources.database),
            LivePrinter(options.json),
            RetrainReporter(shared.say),
        )
        dashboard = deployment.serve("dashboard", port=options.port)
        deployment.serve(*(service for service in SERVICES if service != "dashboard"))
        deployment.settle()
        for replica in deployment.replicas:
            shared.say(f"{replica.service:<10} process {replica.running.process.pid}, {replica.url}/healthz")
        for line in dashboard.running.stderr.splitlines():
            if not line.startswith("{"):  # the link to sign in with
                shared.say(line)
        shared.say(f"Enrolled {len(site.people())} people from one photo each. Ctrl-C stops the demo.")
        end = time.monotonic() + options.seconds
        while time.monotonic() < end and not stop.wait(0.2):
            for visit in watch.news():
                printer(visit)
                share.report(site)
        statuses = [replica.stop() for replica in reversed(deployment.alive())]
        if any(statuses) or (len(statuses) < len(SERVICES) and not stop.is_set()):
            raise EigenwatchError("a service ended badly")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop this long after all have started")
    parser.add_argument("--port", type=int, default=Dashboard().port, help="the dashboard's port")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each change to a visit")
    try:
        run(parser.parse_args())
    except (EigenwatchError, pytest.skip.Exception) as error:
        sys.exit(f"cluster demo: {error}")


if __name__ == "__main__":
    main()
