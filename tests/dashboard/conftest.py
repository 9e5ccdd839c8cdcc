import pytest

from tests.dashboard.browsing import DESKTOP, PATIENCE, chromium
from tests.dashboard.served import Served


@pytest.fixture
def served(tmp_path):
    with Served(tmp_path / "site") as site:
        yield site


@pytest.fixture
def neural(tmp_path, weights):
    with Served(tmp_path / "site", weights=weights) as site:
        yield site


@pytest.fixture(scope="session")
def photos(orl):
    """A list of photos for each person."""
    return list(orl.values())


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, request):
    """Fails the test on any script error, any breach of the policy, and any request to another server."""
    problems = []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            problems.append(message.text)

    with browser.new_context(viewport=DESKTOP, **getattr(request, "param", {})) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", note)
        context.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or problems.append(sent))
        yield context.new_page()
    assert not problems
