"""Two replicas on PostgreSQL and Redis."""

import contextlib

import pytest

from eigenwatch.site import Site
from tests.pipeline.notify.conftest import Home
from tests.support.commands import eventually
from tests.support.visits import record, visit


@pytest.mark.cluster
def test_replicas_tell_each_arrival_once_through_a_handover(servers, tmp_path, orl, receiver, broker):
    with Site(tmp_path / "site", cluster=servers.new_site()) as site, contextlib.ExitStack() as first:
        site.install_weights(built_in=True)
        home, listener = Home(site, [photos[0] for photos in orl.values()]), broker.listen()
        webhook = receiver.settings(people=["Alice Aldous"], unknown=True, cooldown_seconds=600)
        first.enter_context(home.notifying(webhook, mqtt=broker.settings))
        eventually(lambda: listener.on("/status") == ["online"])
        with home.notifying(webhook, mqtt=broker.settings) as second:
            record(site, visit("a", home.alice), visit("b", home.bob))
            eventually(lambda: len(listener.on("/arrival")) == 2 and receiver.accepted)
            first.close()
            record(site, visit("again", home.alice), visit("s"))
            assert receiver.wait_for("s") == [("a", "Alice Aldous")]
            eventually(lambda: len(listener.on("/arrival")) == 4)
            assert listener.on("/status") == ["online", "offline", "online"]
            second.forget("Alice Aldous")
            eventually(lambda: "Aldous" not in str(broker.retained()))
