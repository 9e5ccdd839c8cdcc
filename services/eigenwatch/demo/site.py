"""The demo's site: a few people enrolled from one photo each, and strangers."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from eigenwatch.actions.enrolment import Submission, enrol
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.common.types import Pixels
from eigenwatch.demo.cameras import serve_scenes
from eigenwatch.demo.faces import orl_photos
from eigenwatch.demo.scene import Scene
from eigenwatch.settings import Camera
from eigenwatch.site import Site
from eigenwatch.storage.cameras import save_camera
from eigenwatch.vision.photos import read_photo

CAMERAS = {"front-door": (205, 195, 180), "hall": (175, 195, 205), "garage": (180, 190, 175), "yard": (190, 180, 195)}
NIGHT_CAMERAS = ("garage", "yard")
ENROLLED = 8
STRANGERS = 1 / 3  # of the traffic
RETRAIN_AFTER = 20  # visits


@contextlib.contextmanager
def demo_site(folder: Path | None, **settings: Any) -> Iterator[Site]:
    """In a temporary folder unless given one. Its cameras are live for as long as it is open."""
    photos = orl_photos()
    subjects = list(photos)
    random = np.random.default_rng(0)
    regulars = [itertools.cycle(photos[subject][1:]) for subject in subjects[:ENROLLED]]
    strangers = [itertools.cycle(photos[subject]) for subject in subjects[ENROLLED:]]

    def next_photo() -> Pixels:
        crowd = strangers if random.random() < STRANGERS else regulars
        return read_photo(next(crowd[random.integers(len(crowd))])).pixels

    with contextlib.ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eigenwatch-demo-")))
        site = stack.enter_context(Site(folder, retrain={"after_visits": RETRAIN_AFTER}, **settings))
        portraits = [Submission(f"Subject {name[1:]}", f"ORL {name}", photos[name][0]) for name in subjects[:ENROLLED]]
        if {person.name for person in site.people()} - {portrait.name for portrait in portraits}:
            raise EigenwatchError(f"{site.folder} has people of its own; give the demo a new folder")
        enrol(site.resources.context, portraits)
        # The neural stack names all of these faces by day, and would have nothing to learn.
        dark = () if site.stack.is_built_in else NIGHT_CAMERAS
        scenes = {
            name: Scene(tint, next_photo, seed, night=name in dark) for seed, (name, tint) in enumerate(CAMERAS.items())
        }
        urls = stack.enter_context(serve_scenes(scenes))
        with site.resources.database.write() as connection:
            for name, url in urls.items():
                save_camera(connection, Camera(name=name, url=url))
        yield site


class RetrainReporter:
    """Says what each retrain changed."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._told = say, 0

    def report(self, site: Site) -> None:
        for model in reversed(site.models()):
            if model.version > self._told and model.kind == "retrain":
                record = model.record
                self._say(
                    f"Model {model.version} learned {record['added']} samples by itself. "
                    f"It names {record['named_after']:.0%} of the visits so far; "
                    f"the one before named {record['named_before']:.0%}. "
                    f"About {1 - STRANGERS:.0%} are by enrolled people."
                )
            self._told = max(self._told, model.version)
