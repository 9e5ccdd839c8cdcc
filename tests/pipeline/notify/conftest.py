import contextlib

import pytest

from eigenwatch.bus.memory import MemoryBus
from eigenwatch.settings import Camera
from eigenwatch.site import Site
from eigenwatch.site.integrations import start_notify
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.cameras import save_camera
from tests.pipeline.notify.outside import Mosquitto, Receiver


class Home:
    """A site with Alice, Bob and two cameras. Notify runs on it for the length of a `with`."""

    def __init__(self, site, photos):
        self.site = site
        for name, photo in zip(("Alice Aldous", "Bob Brandt"), photos, strict=False):
            site.enroll(photo, name=name)
        self.alice, self.bob = (person.id for person in site.people())
        self.database, self.context = site.resources.database, site.resources.context
        self.add_camera("door")
        self.add_camera("yard")

    def add_camera(self, name):
        with self.database.write() as connection:
            save_camera(connection, Camera(name=name, url="unused.mp4"))

    @contextlib.contextmanager
    def notifying(self, *webhooks, mqtt=None):
        with Site(self.site.folder, webhooks=webhooks, mqtt=mqtt, cluster=self.site.settings.cluster) as site:
            site.resources.status_cache = self.site.resources.status_cache
            with Runtime(MemoryBus()) as runtime:
                start_notify(site.resources, runtime)
                yield site


@pytest.fixture
def home(tmp_path, orl):
    with Site(tmp_path / "site") as site:
        yield Home(site, [photos[0] for photos in orl.values()])


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as started:
        yield started
