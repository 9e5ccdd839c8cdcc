import pytest

from tests.dashboard.served import Served
from tests.support.cluster.deployment import variables_for
from tests.support.commands import Command


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def kind(request):
    """The settings that make a site embedded, or a cluster's."""
    return {"cluster": request.getfixturevalue("servers").new_site()} if request.param == "cluster" else {}


@pytest.fixture
def served(tmp_path, kind):
    """A site of either kind on the built-in stack, with its dashboard."""
    with Served(tmp_path / "site", **kind) as site:
        yield site


@pytest.fixture
def neural(tmp_path, kind, weights, cast):
    """The same with a network, and with Ann and Bob enrolled."""
    with Served(tmp_path / "site", weights=weights, **kind) as served:
        for name in ("Ann", "Bob"):
            served.site.enroll(cast[name][0], name=name)
        yield served


@pytest.fixture
def command(request, tmp_path, kind):
    """The real command, on that site."""
    weights = {"weights": request.getfixturevalue("weights")} if "neural" in request.fixturenames else {}
    with Command(tmp_path / "site", **variables_for(kind | weights)) as command:
        yield command
