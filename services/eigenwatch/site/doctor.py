"""Checks of a site, each saying what to fix."""

import contextlib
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
from eigenwatch.pipeline.ingest.probe import LISTEN_SECONDS, Probe, probe
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.settings import SETTINGS_FILE, Camera, load_settings
from eigenwatch.settings.folder import site_folder
from eigenwatch.site.integrations import notify_probes
from eigenwatch.site.resources import Resources
from eigenwatch.site.weights import BUILT_IN_NOTICE
from eigenwatch.storage.models import current_model
from eigenwatch.storage.tombstones import unfinished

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
        for name, ask in (resources.adapters.probes() | notify_probes(resources)).items():
            yield _tried(name, partial(_server, name, ask))
        resources.seed_cameras()
        cameras = resources.cameras()
        if not cameras:
            yield Finding("cameras", "warning", "there are none; add one with `eigenwatch cameras add NAME URL`")
        sign_ins = SignIns()
        with ThreadPoolExecutor(16) as pool:
            yield from pool.map(
                lambda c: _tried(f"camera {c.name}", partial(_camera, c, sign_ins, settings.shortest_visit)), cameras
            )


def _tried(check: str, work: Callable[[], Finding]) -> Finding:
    try:
        return work()
    except EigenwatchError as error:
        return Finding(check, "problem", str(error))


def _server(name: str, ask: Callable[[], str]) -> Finding:
    return Finding(name, "ok", ask())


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


def _camera(camera: Camera, sign_ins: SignIns, shortest_visit: float) -> Finding:
    main = _listen(camera, camera.address, sign_ins)
    described, advice, keyframes = main.description, main.advice, main.keyframe_seconds or 0
    if camera.substream:
        described += f"; sub-stream {_listen(camera, 'its sub-stream', sign_ins, substream=True).description}"
    if keyframes > (LISTEN_SECONDS if camera.substream else shortest_visit + STEP / 2):
        apart = f"{keyframes:.1f}" if keyframes <= LISTEN_SECONDS else f"over {LISTEN_SECONDS}"
        other = "turn off its smart codec, such as H.264+" if camera.substream else "give it a `substream`"
        advice.append(
            f"its keyframes are {apart} s apart, so it is decoded even when nothing moves; "
            f"set its keyframe interval to {shortest_visit:g} s, or {other}"
        )
    return Finding(f"camera {camera.name}", "warning" if advice else "ok", "; ".join([described, *advice]))


def _listen(camera: Camera, shown: str, sign_ins: SignIns, *, substream: bool = False) -> Probe:
    try:
        return probe(camera, substream=substream, listen=not substream, sign_ins=sign_ins)
    except EigenwatchError as error:
        raise EigenwatchError(f"{shown}: {error}") from None
