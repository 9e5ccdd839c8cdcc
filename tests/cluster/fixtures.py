"""Shared by the contract suite and the cluster's own tests, which use one set of servers between them."""

import signal

import pytest

from tests.cluster.servers import Servers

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
