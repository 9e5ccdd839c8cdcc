"""The detect service."""

from collections.abc import Callable, Iterator

import msgspec

from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.names import derived_id
from eigenwatch.common.types import Box
from eigenwatch.messages import Crop, Faces, Frame, StreamEnd
from eigenwatch.pipeline.detect.face_track import FaceTrack
from eigenwatch.pipeline.detect.identity import admit, settle
from eigenwatch.pipeline.detect.posters import Poster, is_fixture, unexpired, with_ended
from eigenwatch.pipeline.detect.search import Found, covering, search
from eigenwatch.vision.detection import same_face
from eigenwatch.vision.stack import Stack
from eigenwatch.vision.tracker import Track, halfway, match

MOST_TRACKS = 200
RIVAL_SECONDS = 5
DOUBT = 0.1  # below the confidence that the detector is sure at


class CameraTracks(msgspec.Struct):
    """All that detect knows of one camera."""

    camera: str
    connection: str = ""
    index: int = -1
    size: tuple[int, int] = (0, 0)
    followed: list[FaceTrack] = []
    fixtures: list[Poster] = []
    time: float = 0
    replaced: str = ""
    """The connection before this one. Its ingest may not know yet that it has lost the camera."""


class Detect:
    def __init__(
        self, stack: Stack, trace: Callable[[str, float, Box], None] | None = None, *, early: bool = True
    ) -> None:
        """`trace` is told the visit, time and box of every detection. Without `early` only ended tracks are sent."""
        self._stack, self._trace, self._early = stack, trace, early
        self._scenes: dict[str, CameraTracks] = {}

    def save(self, key: str) -> bytes:
        return pack(self._scenes.get(key, CameraTracks(key)))

    def restore(self, key: str, state: bytes | None) -> None:
        self._scenes[key] = CameraTracks(key) if state is None else unpack(state, CameraTracks)

    def handle(self, message: Frame | StreamEnd) -> Iterator[Faces]:
        scene = self._scenes.setdefault(message.camera, CameraTracks(message.camera))
        if isinstance(message, StreamEnd):
            if message.connection == scene.connection:
                yield from self._end(scene, scene.followed)
                scene.replaced = ""
                if not message.gap:
                    del self._scenes[scene.camera]
            return
        if message.connection == scene.replaced and message.time < scene.time + RIVAL_SECONDS:
            return
        if message.connection != scene.connection:
            yield from self._end(scene, scene.followed)
            scene.replaced, scene.connection, scene.index = scene.connection, message.connection, -1
        if message.index > scene.index:  # a frame can be delivered twice
            gap = message.time - scene.time if scene.index >= 0 else 0
            scene.index, scene.time = message.index, message.time
            _follow_size(scene, message.size)
            yield from self._advance(scene, message, gap)

    def _advance(self, scene: CameraTracks, frame: Frame, gap: float) -> Iterator[Faces]:
        time = frame.time
        scene.fixtures = unexpired(scene.fixtures, time)
        yield from self._end(scene, [following for following in scene.followed if following.is_over(time)])
        found = search(self._stack.detector, frame, [following.expected(time) for following in scene.followed])
        whole = [face for face in found if face.is_whole]
        # A face whose place did not change is still there, and cannot be one found elsewhere.
        examined = [
            following
            for following in scene.followed
            if following.track.missed is not None
            or covering(frame, following.track.box)
            or any(same_face(following.track.box, face.box) for face in whole if not self._is_doubtful(face))
        ]
        doubtful = {index for index, face in enumerate(whole) if self._is_doubtful(face)}
        matched = match([following.track for following in examined], [face.box for face in whole], time, doubtful)
        for index, following in enumerate(examined):
            if index in matched:
                yield from self._continue(scene, following, frame, whole[matched[index]], matched[index])
            elif not any(same_face(following.track.box, face.box) for face in found if not face.is_whole):
                following.track.miss(time)
        for index, face in enumerate(whole):
            if index not in matched.values() and len(scene.followed) < MOST_TRACKS:
                self._note(following := self._begin(scene, frame, index, face.box, time), frame, face)
                following.track.start -= halfway(gap)
        for following in scene.followed:
            following.track.stay(time)
        yield from self._announce(scene, time)

    def _begin(self, scene: CameraTracks, frame: Frame, index: int, box: Box, time: float) -> FaceTrack:
        following = FaceTrack(derived_id(scene.camera, scene.connection, frame.index, index), Track.begin(box, time))
        scene.followed.append(following)
        return following

    def _note(self, following: FaceTrack, frame: Frame, face: Found) -> Crop | None:
        """Gives the face to the track, or returns the first crop of whoever has taken its place."""
        if newcomer := admit(self._stack, following, face.crop, frame.time):
            return newcomer
        if face.confidence >= self._stack.detector.sure:
            following.landmarks = (face.landmarks - face.box[:2]).tolist()
        if self._trace:
            self._trace(following.id, frame.time, face.box)
        return None

    def _continue(
        self, scene: CameraTracks, following: FaceTrack, frame: Frame, face: Found, index: int
    ) -> Iterator[Faces]:
        if newcomer := self._note(following, frame, face):
            margin = halfway(following.doubt_at - following.trusted_at)
            following.track.end, following.doubt = following.trusted_at + margin, None
            yield from self._end(scene, [following])
            following = self._begin(scene, frame, index, newcomer.box, following.doubt_at)
            following.track.start -= margin
            following.keep(newcomer)
            following.sure_looks = 1
            self._note(following, frame, face)
        following.track.hit(face.box, frame.time, doubtful=self._is_doubtful(face))

    def _is_doubtful(self, face: Found) -> bool:
        """By the second, close look: the first is too coarse to tell a dim face from a shirt."""
        return face.confidence < self._stack.detector.sure - DOUBT

    def _announce(self, scene: CameraTracks, time: float) -> Iterator[Faces]:
        faces = [following for following in scene.followed if following.is_face]
        # A face in doubt may be about to become another visit, and so proves nothing about this one.
        present = [following for following in faces if following.track.missed is None and following.doubt is None]
        if len(present) > 1:
            for following in present:
                following.share_frame(
                    [other.id for other in present if not same_face(following.track.box, other.track.box)]
                )
        for following in faces:
            if self._early and following.has_news(time) and not self._is_fixture(scene, following):
                yield _message(scene, following, time, ended=False)

    def _end(self, scene: CameraTracks, ending: list[FaceTrack]) -> Iterator[Faces]:
        scene.followed = [following for following in scene.followed if all(following is not other for other in ending)]
        for following in ending:
            if not following.is_face or self._is_fixture(scene, following):
                continue
            settle(self._stack, following)
            scene.fixtures = with_ended(scene.fixtures, self._stack.encoder, following)
            yield _message(scene, following, following.track.end, ended=True)

    def _is_fixture(self, scene: CameraTracks, following: FaceTrack) -> bool:
        return is_fixture(scene.fixtures, self._stack.encoder, following)


def _follow_size(scene: CameraTracks, size: tuple[int, int]) -> None:
    """Keeps tracks in place when the camera changes its resolution."""
    if size != scene.size and all(scene.size):
        across, down = size[0] / scene.size[0], size[1] / scene.size[1]

        def scaled(box: Box) -> Box:
            return box[0] * across, box[1] * down, box[2] * across, box[3] * down

        for track in (following.track for following in scene.followed):
            track.box, track.first_box, track.velocity = scaled(track.box), scaled(track.first_box), (0, 0)
        for fixture in scene.fixtures:
            fixture.box = scaled(fixture.box)
    scene.size = size


def _message(scene: CameraTracks, following: FaceTrack, time: float, *, ended: bool) -> Faces:
    following.mark_sent(time)
    return Faces(
        camera=scene.camera,
        connection=scene.connection,
        id=following.id,
        revision=following.revision,
        start=following.track.start,
        end=following.track.end,
        ended=ended,
        moving=following.track.is_moving,
        beside=following.beside,
        crops=following.crops,
    )
