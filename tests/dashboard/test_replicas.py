"""Two dashboards on one PostgreSQL and one Redis."""

import pytest

from eigenwatch.actions import accounts
from tests.dashboard.served import Served, events, named, sign_in, unknown
from tests.support.commands import eventually

pytestmark = pytest.mark.cluster
LISTS = ("visits", "visits.csv", "people", "cameras", "models", "models/1/learned", "refusals", "audit", "health")


def test_what_one_replica_does_the_other_sees(servers, tmp_path, photos):
    cluster = servers.new_site()
    with Served(tmp_path / "one", cluster=cluster) as one, Served(tmp_path / "two", cluster=cluster) as two:
        assert sign_in(two.anybody, "root", link=accounts.first_link(one.resources.database)).status_code == 204
        guesses = [sign_in(each.client(), "root", "a guess").status_code for each in (one, two) * 3]
        assert guesses == [401] * 5 + [429]

        ann = one.enrol("Ann", photos[0][0])
        with two.anybody.stream("GET", "/api/events") as response:
            stream = events(response)
            next(stream)
            first = one.visit(photos[0][1], **named(ann))
            assert next(stream)[2]["id"] == first
        for _ in range(2):
            one.visit(photos[1][0], **unknown(ann, 3.9))
        eventually(lambda: [(group["name"], group["count"]) for group in two.items("review")] == [("Ann", 2)])
        assert sum(step["unknown"] for step in two.viewer.get("/api/named-share").json()["steps"]) == 2
        after = two.viewer.get("/api/visits?limit=2").json()["next"]
        assert [visit["id"] for visit in two.items("visits", after=after)] == [first]
        assert {two.admin.get(f"/api/{path}").status_code for path in LISTS} == {200}
