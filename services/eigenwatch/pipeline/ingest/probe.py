"""Opening a camera once, to see what it gives or why it gives nothing."""

import contextlib
from dataclasses import dataclass

from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels
from eigenwatch.pipeline.ingest.decoder import STEP, LazyDecoder
from eigenwatch.pipeline.ingest.mounting import Mounting
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.pipeline.ingest.view import View
from eigenwatch.settings import Camera

LISTEN_SECONDS = 6
# Recorders for analogue cameras halve one side of the picture, and often do not say so.
SQUEEZED = {(960, 1080), (944, 1080), (960, 1088), (640, 720), (1280, 1440), (1280, 1944), (704, 240), (704, 288)}


@dataclass(frozen=True)
class Probe:
    picture: Pixels | None
    """At full size, upright and with square pixels. None if video came, but no keyframe in time."""
    description: str
    """Such as "h264 1920x1080"."""
    keyframe_seconds: float | None
    """Only when listening. Infinite if they are more than `LISTEN_SECONDS` apart."""
    advice: list[str]


def probe(
    camera: Camera,
    *,
    substream: bool = False,
    listen: bool = False,
    seen: Mounting | None = None,
    sign_ins: SignIns | None = None,
) -> Probe:
    """Raises `InputError` with the cause in plain words, and without the address.

    It returns at the first picture or, with `listen`, once the keyframes have been timed. `seen` is what
    `KnownTurns` has for the camera. An `UntrustedCertificateError` has the fingerprint that would mend it.
    """
    url, track = (camera.substream or "", None) if substream else (camera.url, camera.track)
    with contextlib.closing(Source(url, track=track, certificate=camera.certificate, sign_ins=sign_ins)) as source:
        decoder, planes = LazyDecoder(source, View(camera, mounting=seen), STEP), None
        keys: list[float] = []
        first = None
        for packet in source.packets():
            first = packet.time if first is None else first
            keys += [packet.time] * packet.is_key
            if keys and planes is None:
                decoder.hold(packet)
                planes = decoder.latest()
            if listen:
                is_done = (planes and len(keys) >= 3) or packet.time - max([first, *keys]) > LISTEN_SECONDS
            else:
                is_done = bool(planes)
            if is_done or packet.time - first > source.patience:
                break
        else:
            planes = planes or decoder.latest(final=True)
            if planes is None:
                raise InputError("it ended before it gave a picture")
        decoder.check_size()
        if keys and planes is None and not listen:
            raise InputError("none of its frames can be decoded")
        size = source.codec.width, source.codec.height
        advice = [other_tracks(source)] if source.tracks > 1 and not track else []
        if size in SQUEEZED and planes and sorted(planes.size) == sorted(size) and not camera.aspect:
            advice.append("if people look too thin or too wide, set its `aspect`, usually to 16:9")
        gap = keys[-1] - keys[-2] if len(keys) > 1 else float("inf")
        description = f"{source.codec.name} {size[0]}x{size[1]}" if size[0] else source.codec.name
        return Probe(planes.colour() if planes else None, description, gap if listen else None, advice)


def other_tracks(source: Source) -> str:
    return (
        f"it has {source.tracks} video tracks, and only track {source.track} is watched; "
        "add it as one camera for each, with `track`"
    )
