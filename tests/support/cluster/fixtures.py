"""Fixtures for sites of either kind. All tests share one set of servers."""

import contextlib
import signal

import pytest

from eigenwatch.settings import Settings
from eigenwatch.site.adapters import open_adapters
from tests.support.cluster.deployment import Deployment
from tests.support.cluster.servers import Servers

SERVERS = pytest.StashKey[Servers]()


@pytest.fixture
def servers(request):
    stash = request.config.stash
    if SERVERS not in stash:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # or a run that is cut short would leave them behind
        stash[SERVERS] = Servers().__enter__()
        request.config.add_cleanup(stash[SERVERS].close)
    stash[SERVERS].revive()
    return stash[SERVERS]


@pytest.fixture
def deployment(servers, tmp_path):
    """A new cluster site on the built-in stack, with no service running."""
    with Deployment(servers, tmp_path, retrain={"automatic": False}) as deployment:
        yield deployment


@pytest.fixture
def neural_deployment(servers, tmp_path, weights):
    with Deployment(servers, tmp_path, weights=weights, retrain={"automatic": False}) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def photos(orl):
    """Six people's photos, by name."""
    names = ["Zebulon Quaggle", "Bea", "Cy", "Di", "Ed", "Flo"]
    return dict(zip(names, orl.values(), strict=False))


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def cluster_if_any(request):
    """The `cluster` settings of a new site of each kind in turn."""
    return request.getfixturevalue("servers").new_site() if request.param == "cluster" else None


@pytest.fixture
def reopen(cluster_if_any, tmp_path):
    """Opens one site's adapters, as often as another process would."""
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(open_adapters(tmp_path, Settings(cluster=cluster_if_any))))


@pytest.fixture
def adapters(reopen):
    return reopen()
