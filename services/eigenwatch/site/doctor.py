"""Checks of a site, each saying what to fix."""

import contextlib
import itertools
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from eigenwatch.actions.current_model import load_published
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.pipeline.ingest.decoder import STEP
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.settings import SETTINGS_FILE, Camera, load_settings
from eigenwatch.settings.folder import site_folder
from eigenwatch.site.integrations import notify_probes
from eigenwatch.site.resources import Resources
from eigenwatch.site.weights import BUILT_IN_NOTICE
from eigenwatch.storage.models import current_model
from eigenwatch.storage.tombstones import unfinished

LISTEN_SECONDS = 6
LOW_DISK = 1e9


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str


def examine(given: Path | None) -> Iterator[Finding]:
    folder, check = site_folder(given), "settings"
    try:
        settings = load_settings(folder)
        yield Finding(check, "ok", str(folder / SETTINGS_FILE))
        check = "database"
        resources = Resources(folder, settings)
    except EigenwatchError as error:
        yield Finding(check, "problem", str(error))
        return
    with contextlib.closing(resources.adapters):
        yield _tried("weights", partial(_weights, resources))
        yield _tried("model", partial(_model, resources))
        free = shutil.disk_usage(folder).free
        yield Finding("disk", "warning" if free < LOW_DISK else "ok", f"{free / 1e9:.1f} GB free")
        for name, probe in (resources.adapters.probes() | notify_probes(resources)).items():
            yield _tried(name, partial(_server, name, probe))
        resources.seed_cameras()
        cameras = resources.cameras()
        if not cameras:
            yield Finding("cameras", "warning", "there are none; add one with `eigenwatch cameras add NAME URL`")
        with ThreadPoolExecutor(16) as pool:
            yield from pool.map(
                lambda c: _tried(f"camera {c.name}", partial(_camera, c, settings.shortest_visit)), cameras
            )


def _tried(check: str, work: Callable[[], Finding]) -> Finding:
    try:
        return work()
    except EigenwatchError as error:
        return Finding(check, "problem", str(error))


def _server(name: str, probe: Callable[[], str]) -> Finding:
    return Finding(name, "ok", probe())


def _weights(resources: Resources) -> Finding:
    stack = resources.stack()
    return (
        Finding("weights", "warning", BUILT_IN_NOTICE)
        if stack.is_built_in
        else Finding("weights", "ok", stack.encoder.fingerprint)
    )


def _model(resources: Resources) -> Finding:
    with resources.database.read() as connection:
        if unfinished(connection):
            return Finding("model", "problem", "an erasure was interrupted; `eigenwatch run` or `retrain` finishes it")
        if (info := current_model(connection)) is None or not info.record["people"]:
            return Finding("model", "warning", "nobody is enrolled; start with `eigenwatch enroll --name NAME PHOTO`")
        load_published(connection, info, info.false_name_rate)
    return Finding("model", "ok", f"version {info.version}, people enrolled: {info.record['people']}")


def _camera(camera: Camera, shortest_visit: float) -> Finding:
    check = f"camera {camera.name}"
    described, keyframes = _listen(camera.url, camera.address)
    if camera.substream:
        return Finding(check, "ok", f"{described}; sub-stream {_listen(camera.substream, 'its sub-stream')[0]}")
    if keyframes <= shortest_visit + STEP / 2:
        return Finding(check, "ok", described)
    advice = (
        f"its keyframes are {f'{keyframes:.1f}' if keyframes < LISTEN_SECONDS else 'many'} s apart, so it is decoded "
        f"even when nothing moves; set its keyframe interval to {shortest_visit:g} s, or give it a `substream`"
    )
    return Finding(check, "warning", f"{described}; {advice}")


def _listen(url: str, shown: str) -> tuple[str, float]:
    """A description of the stream, and the seconds between its keyframes."""
    try:
        with contextlib.closing(Source(url)) as source:
            keys, first = [], None
            for packet in source.packets():
                first = packet.time if first is None else first
                keys += [packet.time] * packet.is_key
                if len(keys) == 3 or packet.time - first > LISTEN_SECONDS:
                    break
            gaps = [later - earlier for earlier, later in itertools.pairwise(keys)]
            return f"{source.codec.name} {source.codec.width}x{source.codec.height}", max(gaps, default=LISTEN_SECONDS)
    except EigenwatchError as error:
        raise EigenwatchError(f"{shown}: {error}") from None
