"""Deciding which tracks are one face, by motion and appearance.

Every detection begins as a track of its own, with a link to each older track that it could continue. A link has log
odds: from motion and thumbnails at once, and from embeddings when both tracks have one. Tracks are joined when a link
is strong and well ahead of its rivals. The encoder is the dearest evidence, so it is asked only about links that stay
open, and only once a face shows well enough or is about to be passed on.
"""

from collections.abc import Callable, Collection, Iterator

import msgspec
import numpy as np

from eigenwatch.pipeline.detect.face_track import GOOD, FaceTrack
from eigenwatch.vision.features import Encoder
from eigenwatch.vision.thumbnail import UNCHANGED, difference
from eigenwatch.vision.tracker import distance

# Log odds. The reasons were measured on a real doorway at several frame rates, and on simulated crowds.
MOST_MOTION = 6.0  # below `SURE`, since somebody else can step into the very place
SURE, SURE_LEAD = 6.5, 2.5  # without embeddings; 5 gives three times the swaps, and 7.2 only a tenth more encoding
LIKELY, LIKELY_LEAD = 2.5, 1.5  # with them; at 1, small look-alikes are joined before a better crop can say no
HOPELESS = -6.0  # not worth a link; at -4 some who were hidden are lost
REFUTED = -4.0  # with embeddings, so that a better crop is not encoded for it
CARELESS = -1.5  # a scrap that nobody could be told from does less harm in a wrong visit than as one of its own
LAST_CHANCE = 1.0  # when no better crop will come; above even, since a wrong join hides a person
WORTH_COMPARING = 0.15  # quality; waiting for 0.22 doubles the swaps, and 0.08 gains nothing


class Link(msgspec.Struct, eq=False):
    older: str
    newer: str
    motion: float
    thumbnails: float


class Association(msgspec.Struct):
    """One camera's tracks, and the links between them that are still open."""

    tracks: dict[str, FaceTrack] = {}
    """By the id that each began with, oldest first."""
    links: list[Link] = []

    def add(self, new: FaceTrack, candidates: Collection[FaceTrack]) -> None:
        for key, old in self.tracks.items():
            if old in candidates and (motion := _motion_odds(old, new)) > HOPELESS:
                self.links.append(Link(key, new.id, motion, _thumbnail_odds(old, new)))
                if motion >= MOST_MOTION:
                    old.shared_place = new.shared_place = True
        self.tracks[new.id] = new

    def remove(self, track: FaceTrack) -> None:
        self.tracks = {key: each for key, each in self.tracks.items() if each is not track}
        self.links = [link for link in self.links if link.older in self.tracks and link.newer in self.tracks]

    def compare(self, encoder: Encoder, due: Collection[FaceTrack]) -> None:
        """Encodes the faces that have open links. Those that are `due` cannot wait for a better crop."""
        for old, new in map(self._ends, self.links):
            if (
                old.sure_detections
                and new.sure_detections
                and (new.quality >= WORTH_COMPARING or old in due or new in due)
            ):
                old.encode(encoder)
                new.encode(encoder)

    def join(self, encoder: Encoder, is_over: Callable[[FaceTrack], bool] = lambda _: False) -> None:
        """Joins all that the evidence so far allows. The links of a track that is over can wait for no more."""
        while link := self._next_to_join(encoder, is_over):
            self._merge(link.older, link.newer)

    def _merge(self, whole_key: str, piece_key: str) -> None:
        whole, piece = self.tracks[whole_key], self.tracks.pop(piece_key)
        ids = whole.id, piece.id
        whole.absorb(piece)
        for each in self.tracks.values() if piece.beside or piece.revision else ():
            each.beside = [*dict.fromkeys(whole.id if id in ids else id for id in each.beside)]
        age, strongest = {key: place for place, key in enumerate(self.tracks)}, {}
        for link in sorted(self.links, key=lambda each: each.motion):
            # Whether the face continues an even older track is for its own beginning to say.
            if link.newer != piece_key or age[link.older] > age[whole_key]:
                older, newer = (whole_key if key == piece_key else key for key in (link.older, link.newer))
                older, newer = sorted((older, newer), key=age.__getitem__)
                strongest[older, newer] = Link(older, newer, link.motion, link.thumbnails)
        self.links = list(strongest.values())

    def _next_to_join(self, encoder: Encoder, is_over: Callable[[FaceTrack], bool]) -> Link | None:
        """Also drops the links that have been refuted."""
        odds, compared = {}, set()
        for link in self.links:
            old, new = self._ends(link)
            if old.shares_frame_with(new):
                continue
            if link.motion >= MOST_MOTION and new.detections <= 2 and old.track.seen > new.track.seen:
                odds[link] = SURE + SURE_LEAD  # nobody steps into a face's place and out again so soon: it was covered
            elif (appearance := appearance_odds(encoder, old, new)) is None:
                odds[link] = link.motion + link.thumbnails
            # Embeddings know all that alike thumbnails do, but not that a steady picture has jumped.
            elif (value := link.motion + min(link.thumbnails, 0) + appearance) > REFUTED:
                odds[link] = value
                compared.add(link)
        self.links = sorted(odds, key=lambda link: -odds[link])
        for link in self.links:
            least, lead = (LIKELY, LIKELY_LEAD) if link in compared else (SURE, SURE_LEAD)
            if leaving := list(filter(is_over, self._ends(link))):
                is_scrap = any(track.is_face and track.quality < GOOD for track in leaving)
                least, lead = CARELESS if is_scrap else LAST_CHANCE, 0
            if odds[link] > least and all(odds[link] - odds[rival] >= lead for rival in self._rivals(link)):
                return link
        return None

    def _rivals(self, link: Link) -> Iterator[Link]:
        """Links that cannot hold if this one does, since together they would join two faces of one frame."""
        for other in self.links:
            apart = {link.older, link.newer} ^ {other.older, other.newer}
            if len(apart) == 2 and FaceTrack.shares_frame_with(*(self.tracks[key] for key in apart)):
                yield other

    def _ends(self, link: Link) -> tuple[FaceTrack, FaceTrack]:
        return self.tracks[link.older], self.tracks[link.newer]


def appearance_odds(encoder: Encoder, one: FaceTrack, other: FaceTrack) -> float | None:
    """None unless both are encoded."""
    if one.encoded_quality is None or other.encoded_quality is None:
        return None
    cosine = float(one.appearance() @ other.appearance())
    likeness = (cosine - encoder.unrelated) / (encoder.same_track - encoder.unrelated)
    # Poor crops of one person agree less: with SFace even odds fall from a cosine of 0.45 to 0.28.
    even = np.interp(min(one.encoded_quality, other.encoded_quality), (0.15, 0.5), (0.55, 1))
    return float(np.clip(10 * (likeness - even), -8, 8))


def _motion_odds(old: FaceTrack, new: FaceTrack) -> float:
    box, path = new.track.box, old.track
    is_back_at_start = distance(box, path.first_box) <= distance(box, path.box) + 0.3
    if path.missed is not None and old.has_left_start and is_back_at_start:
        return HOPELESS  # a new pass, even if it is the same person's
    return min(path.odds(box, new.track.seen), MOST_MOTION)


def _thumbnail_odds(old: FaceTrack, new: FaceTrack) -> float:
    if old.thumbnail is None or new.thumbnail is None:
        return -1  # it may be no face at all
    change = difference(old.thumbnail, new.thumbnail)
    has_jumped = old.usual_change is not None and change > np.clip(2.5 * old.usual_change, UNCHANGED, 0.7)
    if has_jumped and old.track.missed is None:
        # The embeddings must decide. A hand that comes up jumps by 0.15, and a cut to somebody else by 0.5.
        return float(np.interp(change, (0.15, 0.4), (0, -4)))
    # One person's thumbnails differ by 0.24 at the median, and two people's by 0.68.
    return float(np.interp(change, (0.1, 0.45, 0.8), (3, 0, -2)))
