"""Recorded files through the same services as cameras, as fast as they will go."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from eigenwatch.bus.memory import MemoryBus
from eigenwatch.common.errors import EigenwatchError, InputError
from eigenwatch.common.parallel import CORES
from eigenwatch.common.types import Box
from eigenwatch.messages import Message, Visit
from eigenwatch.pipeline.detect.service import Detect
from eigenwatch.pipeline.ingest.recording import Recording
from eigenwatch.pipeline.recognize.service import Recognize
from eigenwatch.pipeline.record.service import Record
from eigenwatch.site.resources import Resources
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.camera_names import read_camera_names
from eigenwatch.storage.database import scratch_database
from eigenwatch.storage.people import names_of
from eigenwatch.storage.visits import StoredVisit, visits_by_id


@dataclass
class Played:
    recording: Recording
    visits: list[StoredVisit] = field(default_factory=list)
    problem: str | None = None


class _Collect:
    """Records each visit, and keeps its id so that it can be read back."""

    def __init__(self, records: Sequence[Record], recordings: Sequence[Recording]) -> None:
        self._records, self._recordings = records, recordings
        self.ids: set[str] = set()

    def handle(self, visit: Visit) -> list[Message]:
        if not any(visit.connection == each.connection for each in self._recordings):  # it has been turned since
            return []
        self.ids.add(visit.id)
        return [message for record in self._records for message in record.handle(visit)]


def play_recordings(
    resources: Resources,
    recordings: Sequence[Recording],
    *,
    keep: bool,
    stop: threading.Event,
    progress: Callable[[float], None],
    trace: Callable[[str, float, Box], None] | None,
) -> list[Played]:
    """`progress` is told the share that is done."""
    stack, settings, scratch = resources.stack(), resources.settings, scratch_database()
    kept = [Record(resources.database, resources.context.buffer, settings.keep.unknown_people)] if keep else []
    collect = _Collect([Record(scratch, None, keep_unknown=True), *kept], recordings)
    played = [Played(recording) for recording in recordings]
    done, total = dict.fromkeys(recordings, 0.0), sum(recording.seconds for recording in recordings) or 1

    def play(runtime: Runtime, queue: list[Played]) -> None:
        for each in queue:

            def advance(seconds: float, recording: Recording = each.recording) -> None:
                done[recording] = seconds
                progress(min(1, sum(done.values()) / total))
                if runtime.done.is_set():
                    stop.set()

            try:
                each.recording.play(runtime.bus, settings.shortest_visit, stop, advance)
            except InputError as error:
                each.problem = str(error)

    by_camera = defaultdict(list)  # one camera's files play in turn, since detect follows one stream for each
    for each in played:
        by_camera[each.recording.camera.name].append(each)
    with Runtime(MemoryBus()) as runtime:
        runtime.give_up.set()  # a scan fails on a full disk, where a running site would wait
        runtime.consume("record", "visits", [collect])
        current, workers = resources.current_model(), range(min(len(by_camera), CORES))
        runtime.consume("recognize", "faces", [Recognize(current) for _ in workers])
        runtime.consume("detect", "frames", [Detect(stack, trace, early=False) for _ in workers])
        # The largest first, and more files than cores, so that the cores finish together.
        queues = sorted(by_camera.values(), key=lambda queue: -sum(e.recording.path.stat().st_size for e in queue))
        with ThreadPoolExecutor(CORES + 2) as pool:
            try:
                list(pool.map(lambda queue: play(runtime, queue), queues))
            except BaseException:
                stop.set()
                raise
    if lost := sum(loop.set_aside for loop in runtime.loops):
        raise EigenwatchError(f"{lost} frames or faces could not be processed, so the scan is incomplete")
    with scratch.read() as connection:
        visits = sorted(visits_by_id(connection, collect.ids), key=lambda visit: (visit.start, visit.id))
    scratch.close()
    with resources.database.read() as connection:
        names = names_of(connection, {visit.person for visit in visits if visit.person})
        called = read_camera_names(connection).name_of
    origins = {(each.recording.camera.name, each.recording.connection): each for each in played}
    for visit in visits:
        if origin := origins.get((visit.camera_key, visit.connection)):
            origin.visits.append(replace(visit, name=names.get(visit.person or ""), camera=called(visit.camera_key)))
    return played
