"""Starting any of the services in this process."""

import os
import socket
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from eigenwatch.actions.current_model import CurrentModel
from eigenwatch.actions.reencoding import embed_unnamed_visits
from eigenwatch.common import metrics
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.common.parallel import CORES
from eigenwatch.pipeline.detect.service import Detect
from eigenwatch.pipeline.ingest.known_turns import KnownTurns
from eigenwatch.pipeline.ingest.service import Ingest
from eigenwatch.pipeline.ingest.sharing import CameraShare
from eigenwatch.pipeline.ingest.view import FindTurn
from eigenwatch.pipeline.recognize.service import Recognize
from eigenwatch.pipeline.record.service import Record
from eigenwatch.pipeline.record.upkeep import Upkeep
from eigenwatch.pipeline.retrain.service import Retrain
from eigenwatch.settings.camera import Camera, check_camera_count
from eigenwatch.site.resources import Resources
from eigenwatch.site.running.changeover import change_over
from eigenwatch.site.running.given_cameras import GivenCameras
from eigenwatch.site.running.retrain_process import spawn_retrain
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.status import ProcessStatus, post_process
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.detection import Detector
from eigenwatch.vision.orientation import find_turn

SERVICES = ("dashboard", "notify", "retrain", "record", "recognize", "detect", "ingest")
"""In the order in which they start: each before whatever feeds it."""
WORKERS = max(1, CORES // 2)  # of detect and of recognize; decoding takes the other cores
UPKEEP_SECONDS = 30
EMBEDDED_AT_ONCE = 100  # stored pictures, which take under two seconds of one core


class Services:
    def __init__(self, resources: Resources, runtime: Runtime, cameras: Sequence[Camera] | None = None) -> None:
        """`cameras` are run instead of the site's."""
        self._resources, self._runtime, self._cameras = resources, runtime, cameras
        self._given: GivenCameras | None = None
        self._current: CurrentModel | None = None
        self._record: Record | None = None
        self._detects: list[Detect] = []

    def start(self, names: Collection[str]) -> None:
        starters: dict[str, Callable[[], None]] = {name: getattr(self, f"_start_{name}") for name in SERVICES}
        for name, start in starters.items():
            if name in names:
                start()
        self._runtime.every("following the weights", 1, self._follow_weights)
        self._runtime.every("status", 1, partial(self._post_status, [name for name in SERVICES if name in names]))

    def _start_dashboard(self) -> None:
        from eigenwatch.site.running.dashboard import start_dashboard

        start_dashboard(self._resources, self._runtime)

    def _start_notify(self) -> None:
        from eigenwatch.site.integrations import start_notify

        start_notify(self._resources, self._runtime)

    def _start_retrain(self) -> None:
        resources = self._resources
        self._runtime.background("retrain", Retrain(resources.context, partial(spawn_retrain, resources)).run)
        self._runtime.background("changeover", partial(change_over, resources))

    def _start_record(self) -> None:
        resources = self._resources
        self._record = Record(resources.database, resources.context.buffer, resources.settings.keep.unknown_people)
        self._runtime.every("upkeep", UPKEEP_SECONDS, Upkeep(replace(resources.context, actor="upkeep")))
        resources.adapters.purge_verdicts(self._runtime)
        self._runtime.consume("record", "visits", [self._record])

    def _start_recognize(self) -> None:
        resources = self._resources
        self._current = current = resources.current_model()
        resources.adapters.follow_models(self._runtime, current.refresh)
        self._runtime.every(
            "embedding", UPKEEP_SECONDS, partial(embed_unnamed_visits, resources.context, EMBEDDED_AT_ONCE)
        )
        self._runtime.consume("recognize", "faces", [Recognize(current) for _ in range(WORKERS)])

    def _start_detect(self) -> None:
        self._detects = [Detect(self._resources.stack()) for _ in range(WORKERS)]
        self._runtime.consume("detect", "frames", self._detects)

    def _start_ingest(self) -> None:
        resources, runtime, given = self._resources, self._runtime, self._cameras
        resources.seed_cameras()
        cameras: Callable[[], Sequence[Camera]] = resources.cameras_to_run
        if given:
            cameras = self._given = GivenCameras(resources.database, given, runs_new=not resources.settings.cluster)
        if resources.settings.cluster and not given:
            cameras = share = CameraShare(resources.database)
            runtime.on_stop(share.release)
        else:
            check_camera_count(len(cameras()))
        ingest = Ingest(
            cameras,
            runtime.bus,
            resources.status_cache,
            resources.settings.shortest_visit,
            _turn_finder(resources),
            KnownTurns(resources.database),
        )
        runtime.background("ingest", ingest.run)
        if given:
            runtime.every("ending", 0.2, lambda: runtime.done.set() if ingest.is_finished else None)

    def _follow_weights(self) -> None:
        self._resources.follow_weights()
        for detect in self._detects:
            detect.stack = self._resources.stack()

    def _post_status(self, services: list[str]) -> None:
        lag = {name: sum(each.lag() for each in consumers) for name, consumers in self._runtime.consumers.items()}
        for name, waiting in lag.items():
            metrics.LAG.labels(name).set(waiting)
        status = ProcessStatus(
            process=f"{socket.gethostname()}:{os.getpid()}",
            services=services,
            given=self._given.keys if self._given else None,
            lag=lag,
            dead_letters=sum(loop.set_aside for loop in self._runtime.loops),
            model=self._current.published.version if self._current else None,
            latency=self._record.latency() if self._record else None,
        )
        post_process(self._resources.status_cache, status)


def _turn_finder(resources: Resources) -> FindTurn:
    """Loads a detector only once a camera needs it."""

    @cache
    def detector() -> Detector:
        try:
            return resources.stack().detector
        except EigenwatchError:  # a cluster's host that only ingests may have no weights
            return ViolaJones()

    return lambda pixels, turned: find_turn(detector(), pixels, turned)
