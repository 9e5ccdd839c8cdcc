import pytest

from tests.cluster.deployment import Deployment
from tests.cluster.fixtures import servers  # noqa: F401


@pytest.fixture
def deployment(servers, tmp_path):  # noqa: F811
    """A new cluster site on the built-in stack, with no service running."""
    with Deployment(servers, tmp_path, retrain={"automatic": False}) as deployment:
        yield deployment


@pytest.fixture
def neural_deployment(servers, tmp_path, weights):  # noqa: F811
    with Deployment(servers, tmp_path, weights=weights, retrain={"automatic": False}) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def photos(orl):
    """Six people's photos, by name."""
    names = ["Zebulon Quaggle", "Bea", "Cy", "Di", "Ed", "Flo"]
    return dict(zip(names, orl.values(), strict=False))
