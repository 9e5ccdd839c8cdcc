"""`Site.scan`: from paths to visits."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from eigenwatch.common.clock import check_local_time
from eigenwatch.common.errors import InputError
from eigenwatch.common.names import MAX_NAME_LENGTH
from eigenwatch.common.types import Box
from eigenwatch.pipeline.ingest.recording import Recording
from eigenwatch.settings import Camera, checked
from eigenwatch.site.files.playback import Played, play_recordings
from eigenwatch.site.resources import Resources
from eigenwatch.site.results import Scan, ScannedVisit, Skipped
from eigenwatch.storage.cameras import camera_key
from eigenwatch.vision.orientation import find_turn
from eigenwatch.vision.photos import given_files


@dataclass(frozen=True)
class ScanOptions:
    camera: str | None
    start: datetime | None
    keep: bool
    annotate: Path | None
    substreams: Path | None
    rotate: int | str | None
    aspect: str | float | None


def scan(
    resources: Resources,
    paths: Sequence[Path],
    options: ScanOptions,
    stop: threading.Event,
    progress: Callable[[float], None],
) -> Scan:
    files = list(dict.fromkeys(given_files(paths)))
    _check_annotation(options.annotate, files)
    if options.start:
        check_local_time(options.start)
    opened = list(_open(resources, files, options))
    recordings = [each for each in opened if isinstance(each, Recording)]
    paths_seen: dict[str, list[tuple[float, Box]]] = defaultdict(list)
    trace = (lambda id, time, box: paths_seen[id].append((time, box))) if options.annotate else None
    played = play_recordings(resources, recordings, keep=options.keep, stop=stop, progress=progress, trace=trace)
    if options.annotate and played and not stop.is_set():
        from eigenwatch.pipeline.ingest.annotate import Trail, annotate

        trails = [
            Trail(v.name or ("stranger" if v.stranger else v.verdict), bool(v.name), v.start, v.end, paths_seen[v.id])
            for v in played[0].visits
        ]
        annotate(played[0].recording, trails, options.annotate)
    names = dict.fromkeys(each.name for each in recordings)
    eventful = {each.recording.name for each in played if each.visits or each.problem}
    return Scan(
        visits=[visit for each in played for visit in _visits(each)],
        skipped=[each for each in opened if isinstance(each, Skipped)]
        + list(dict.fromkeys(Skipped(each.recording.name, each.problem) for each in played if each.problem)),
        faceless=[] if stop.is_set() else [name for name in names if name not in eventful],
    )


def _check_annotation(target: Path | None, files: Sequence[Path]) -> None:
    if target is None:
        return
    if len(files) != 1:
        raise InputError("--annotate takes one video at a time")
    if target.exists() and files[0].exists() and target.samefile(files[0]):
        raise InputError(f"{target}: annotating would overwrite the video itself")
    if not target.parent.is_dir():
        raise InputError(f"{target}: its folder does not exist")


def _open(resources: Resources, files: Sequence[Path], options: ScanOptions) -> Iterator[Recording | Skipped]:
    known = {camera.name: camera for camera in (*resources.settings.cameras, *resources.cameras_to_run())}
    given = {key: value for key in ("rotate", "aspect") if (value := getattr(options, key)) is not None}
    view = checked(Camera, {"name": "scan", "url": "recording", **given}).model_dump(include=set(given))
    find = partial(find_turn, resources.stack().detector)
    seen: dict[tuple[str, str], Path] = {}
    for file in files:
        try:
            if file.is_dir():
                raise InputError("the folder holds no videos")
            stem = file.stem.encode(errors="replace").decode()[:MAX_NAME_LENGTH]
            camera = checked(Camera, {"name": options.camera or stem, "url": "recording"})
            substream = options.substreams and options.substreams / file.name
            sources = {"url": str(file.absolute()), "substream": substream and str(substream.absolute())}
            with resources.database.read() as connection:
                key = camera_key(connection, camera.name)
            camera = known.get(key, camera).model_copy(update=sources | view | {"name": key, "track": None})
            recording = Recording(camera, str(file), options.start, find)
            if (first := seen.setdefault((camera.name, recording.connection), file)) != file:
                raise InputError(f"it is a copy of {first}")
            yield recording
            for track in range(1, recording.tracks + 1):
                if track != recording.track:
                    other = camera.model_copy(update={"track": track, "substream": None})
                    yield Recording(other, str(file), options.start, find)
        except InputError as error:
            yield Skipped(str(file), str(error))


def _visits(played: Played) -> Iterator[ScannedVisit]:
    origin = played.recording.start
    for visit in played.visits:
        yield ScannedVisit(
            **{
                key: getattr(visit, key)
                for key in ("id", "camera", "verdict", "stranger", "score", "threshold", "reason", "model")
            },
            file=played.recording.name,
            person=visit.name,
            box=(visit.box[0], visit.box[1], visit.box[2], visit.box[3]),
            start=max(0.0, round(visit.start - origin, 3)),
            end=max(0.0, round(visit.end - origin, 3)),
        )
