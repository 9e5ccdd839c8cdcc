"""The detect service."""

from collections.abc import Callable, Iterator

from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.types import Box
from eigenwatch.messages import Faces, Frame, StreamEnd
from eigenwatch.pipeline.detect.camera_tracks import CameraTracks
from eigenwatch.pipeline.detect.face_track import FaceTrack
from eigenwatch.vision.stack import Stack

RIVAL_SECONDS = 5  # for which frames of a replaced connection are ignored; longer than two replicas overlap


class Detect:
    def __init__(
        self, stack: Stack, trace: Callable[[str, float, Box], None] | None = None, *, early: bool = True
    ) -> None:
        """`trace` is told the visit, time and box of every detection. Without `early` only ended tracks are sent."""
        self.stack = stack
        """It may be replaced at any time, and is taken up between two frames."""
        self._stack, self._trace, self._early = stack, trace, early
        self._cameras: dict[str, CameraTracks] = {}

    def save(self, key: str) -> bytes:
        return pack(self._cameras.get(key) or self._empty(key))

    def restore(self, key: str, state: bytes | None) -> None:
        self._cameras[key] = self._empty(key) if state is None else unpack(state, CameraTracks)

    def handle(self, message: Frame | StreamEnd) -> Iterator[Faces]:
        camera = self._cameras.get(message.camera) or self._empty(message.camera)
        self._cameras[message.camera], self._stack = camera, self.stack
        camera.follow_encoder(self._stack.encoder)
        if isinstance(message, StreamEnd):
            if message.connection == camera.connection:
                yield from self._end(camera, lambda _: True)
                camera.replaced = ""
                if not message.gap:
                    del self._cameras[camera.camera]
            return
        if message.connection == camera.replaced and message.time < camera.time + RIVAL_SECONDS:
            return
        if message.connection != camera.connection:
            yield from self._end(camera, lambda _: True)
            camera.replaced, camera.connection, camera.index = camera.connection, message.connection, -1
        if message.index > camera.index:  # a frame can be delivered twice
            yield from self._advance(camera, message)

    def _advance(self, camera: CameraTracks, frame: Frame) -> Iterator[Faces]:
        def with_news() -> list[FaceTrack]:
            return [each for each in camera.tracks.values() if self._early and each.has_news(frame.time)]

        yield from self._end(camera, lambda each: each.is_over(frame.time))
        camera.advance(self._stack, frame, with_paths=self._trace is not None)
        camera.settle(self._stack.encoder, [each for each in with_news() if not each.revision])
        for face in with_news():
            camera.find_reflections(self._stack.encoder, face)
            yield _message(camera, face, ended=False)

    def _end(self, camera: CameraTracks, is_over: Callable[[FaceTrack], bool]) -> Iterator[Faces]:
        for face in camera.end(self._stack.encoder, is_over):
            for time, box in face.path:
                if self._trace:
                    self._trace(face.id, time, box)
            yield _message(camera, face, ended=True)

    def _empty(self, name: str) -> CameraTracks:
        return CameraTracks(camera=name, encoder=self._stack.encoder.fingerprint)


def _message(camera: CameraTracks, face: FaceTrack, *, ended: bool) -> Faces:
    face.mark_sent(camera.time)
    return Faces(
        camera=camera.camera,
        connection=camera.connection,
        id=face.id,
        revision=face.revision,
        start=face.track.start,
        end=face.track.end,
        ended=ended,
        moving=face.is_moving,
        poster=face.may_be_poster,
        image=face.is_reflection or face.is_worn,
        beside=face.beside,
        joined=face.joined,
        crops=face.crops,
        encoder=camera.encoder,
        in_view=not ended and face.is_in_view(camera.time),
    )
