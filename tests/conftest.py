import os
from pathlib import Path

import pytest
from hypothesis import settings

from eigenwatch import Site
from eigenwatch.demo.faces import orl_photos
from eigenwatch.demo.simulator.cast import Cast
from tests.support.commands import Command

pytest_plugins = ["tests.support.cluster.fixtures"]

DATA = Path(folder).absolute() if (folder := os.environ.get("EIGENWATCH_TEST_DATA")) else None
FRONTAL = ("s11", "s34", "s27")  # ORL subjects who never turn their heads, which the built-in stack needs
COSTLY_FIXTURES = ("test_accuracy.py", "test_upgrade.py")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the developer's own site or settings, or reaches for the hub."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("EIGENWATCH_") and not name.startswith("EIGENWATCH_TEST_"):
                patch.delenv(name)
        patch.setenv("EIGENWATCH_SITE", str(tmp_path_factory.mktemp("default") / "site"))
        patch.setenv("EIGENWATCH_DASHBOARD__PORT", "0")
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def test_data():
    """A folder of networks and faces; see docs/development.md."""
    return DATA or pytest.skip("set EIGENWATCH_TEST_DATA to the folder of test weights and faces")


@pytest.fixture(scope="session")
def weights(test_data):
    """YuNet and SFace, the default encoder. A test that only the neural stack can pass asks for this."""
    return test_data / "sface"


@pytest.fixture(scope="session")
def weights_if_any():
    """None without the data, which means the built-in stack."""
    return DATA and DATA / "sface"


@pytest.fixture(scope="session", params=["sface", "weights"], ids=["SFace", "MobileFaceNet"])
def each_weights(request, test_data):
    """Both encoders in turn: what is right for both is likely right for the next."""
    return test_data / request.param


@pytest.fixture(scope="session")
def lfw(test_data):
    return Cast.of(test_data / "data/lfw")


@pytest.fixture(scope="session")
def room(test_data):
    """A video that starts on a real, empty room, as the background of simulated footage."""
    return test_data / "data/video/one-by-one-person-detection.mp4"


@pytest.fixture(scope="session")
def orl():
    """Packaged ORL photos by subject, the subjects with most first."""
    return orl_photos()


@pytest.fixture
def cli(tmp_path):
    """The real command, on a new site with the built-in stack."""
    with Command(tmp_path / "site") as command:
        yield command


@pytest.fixture
def site_cli(tmp_path, weights_if_any):
    """The same, on the neural stack where there are weights."""
    with Command(tmp_path / "site", EIGENWATCH_WEIGHTS=str(weights_if_any or "")) as command:
        yield command


@pytest.fixture
def neural_cli(weights, site_cli):
    return site_cli


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "weights_if_any" in item.fixturenames and "test_data" not in item.fixturenames:
            item.add_marker("either_stack")
        # A group runs in one worker, and each worker starts its own servers: served processes get a set to themselves.
        if item.get_closest_marker("cluster"):
            item.add_marker(pytest.mark.xdist_group("served" if item.path.name == "test_serving.py" else "servers"))
        elif item.path.name in COSTLY_FIXTURES:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def cast(orl):
    """Photos of two people to enrol, and of a stranger."""
    subjects = orl.values() if DATA else map(orl.get, FRONTAL)
    return dict(zip(("Ann", "Bob", "stranger"), subjects, strict=False))


@pytest.fixture
def enrolled(tmp_path, weights_if_any, cast):
    """An open site with Ann and Bob, in the folder that `site_cli` uses."""
    with Site(tmp_path / "site", weights=weights_if_any) as site:
        for name in ("Ann", "Bob"):
            site.enroll(cast[name][0], name=name)
        yield site


@pytest.fixture
def site(enrolled):
    return enrolled
