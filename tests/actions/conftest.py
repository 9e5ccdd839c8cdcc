import pytest

from tests.dashboard.served import Served
from tests.support.cluster.deployment import variables_for
from tests.support.commands import Command


@pytest.fixture
def kind(cluster_if_any):
    """The settings that make a site embedded, or a cluster's."""
    return {"cluster": cluster_if_any} if cluster_if_any else {}


@pytest.fixture
def served(tmp_path, kind):
    """A site of either kind on the built-in stack, with its dashboard."""
    with Served(tmp_path / "site", **kind) as site:
        yield site


@pytest.fixture
def household(tmp_path, kind, weights_if_any, cast):
    """The same with Ann and Bob enrolled, and on the neural stack where there are weights."""
    with Served(tmp_path / "site", weights=weights_if_any, **kind) as served:
        for name in ("Ann", "Bob"):
            served.site.enroll(cast[name][0], name=name)
        yield served


@pytest.fixture
def command(request, tmp_path, kind):
    """The real command, on that site."""
    is_neural = "household" in request.fixturenames and (folder := request.getfixturevalue("weights_if_any"))
    weights = {"weights": folder} if is_neural else {}
    with Command(tmp_path / "site", **variables_for(kind | weights)) as command:
        yield command
