import contextlib

import pytest

from eigenwatch.settings import Settings
from eigenwatch.site.adapters import open_adapters
from tests.cluster.fixtures import servers  # noqa: F401


@pytest.fixture(params=["embedded", pytest.param("cluster", marks=pytest.mark.cluster)])
def reopen(request, tmp_path):
    """Opens one site's adapters, as often as another process would."""
    cluster = request.getfixturevalue("servers").new_site() if request.param == "cluster" else None
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(open_adapters(tmp_path, Settings(cluster=cluster))))


@pytest.fixture
def adapters(reopen):
    return reopen()
