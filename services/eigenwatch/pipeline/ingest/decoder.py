"""Holds packets, and decodes only those that a wanted frame depends on.

Decoding is most of the cost of a camera. Frames after the last wanted one before a keyframe
are never decoded, and while a scene is still that is nearly all of them.
"""

import errno
import itertools
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import av

from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.source import MAX_FRAME_MEGAPIXELS, TOO_LARGE, Packet, Source
from eigenwatch.pipeline.ingest.view import View

STEP = 0.19  # seconds between sampled frames of a moving scene
SLACK = 0.005  # seconds by which timestamps are rounded
LONGEST_REORDER = 8  # packets
MOST_OWED = 1  # seconds of CPU that catching up with a live camera may take
STEADY_PACKETS = 25
CAN_JUMP = {"h264", "hevc", "mjpeg"}  # codecs whose decoder can start at any keyframe, given the extradata


class LazyDecoder:
    def __init__(self, source: Source, view: View, memory: float, *, rough: bool = False) -> None:
        """`memory` is how many seconds `passed_over` reaches back. `rough` frames are good only for motion."""
        self._memory, self._is_live, codec = memory, source.is_live, source.codec
        self._view, self._pixel_aspect = view, source.pixel_aspect
        self._options = {"max_pixels": f"{MAX_FRAME_MEGAPIXELS}000000"} | ({"skip_loop_filter": "all"} if rough else {})
        self._decoder, self._spare = self._prepared(codec), None
        self._can_jump = codec.name in CAN_JUMP
        self._held: list[Packet] = []
        self._jumped: list[Packet] = []
        self._decoded: deque[Planes] = deque(maxlen=int(memory / STEP) + 2)
        self._fed_in_vain = 0
        self._has_outgrown = False
        self._tag: int | None = None
        self._owed, self._packet_cost = 0, 0.0
        self._last_taken = self._last_key = float("-inf")
        self.keyframe_seconds = 0.0

    def hold(self, packet: Packet) -> None:
        if packet.is_key:
            self.keyframe_seconds, self._last_key = min(packet.time - self._last_key, 3600), packet.time
            keys = [i for i, old in enumerate(self._held) if old.is_key and old.time <= packet.time - self._memory]
            if keys:
                del self._held[: keys[-1]]
        self._held.append(packet)
        self._owed = 1 if packet.is_key else self._owed + 1

    @property
    def is_far_behind(self) -> bool:
        """Whether the newest frame would take so long to reach that a live camera's visitor could be gone."""
        return self._is_live and self._owed * self._packet_cost > MOST_OWED

    def is_due(self, packet: Packet, interval: float, gap: float = 0) -> bool:
        """Whether to take a frame now. A keyframe needs no other packet, so one within `gap` is waited for."""
        if self._fed_in_vain or self._tag is None:
            return True
        since, has_groups = packet.time - self._last_taken + SLACK, self.keyframe_seconds > STEP
        if packet.is_key and has_groups:
            return since >= STEP / 2
        to_key = self._last_key + self.keyframe_seconds - packet.time
        if has_groups and -STEP / 2 < to_key < max(STEP / 2, gap + SLACK):
            return to_key >= STEP / 2 and since >= STEP and since + to_key > gap + STEP / 2
        return since >= interval

    def is_due_when_still(self, packet: Packet, interval: float) -> bool:
        """A live camera's next keyframe gets a little longer to arrive, since its clock drifts.

        Taking the frame just before it would decode a whole group, and the decoder never frees that memory.
        """
        return self.is_due(packet, interval + (STEP / 2 if self._is_live else 0), interval)

    def latest(self, *, final: bool = False) -> Planes | None:
        """The newest frame, or None if the decoder wants more packets first."""
        if not self._fed_in_vain:
            self._jumped, self._decoded = [], deque(maxlen=self._decoded.maxlen)
            self._jump()
        packets, self._held = self._held, []
        newest, kept, began = None, self._last_taken, time.thread_time()
        for newest in self._decode(self._decoder, packets, drain=final):
            if newest.time - kept >= STEP - SLACK:
                kept = newest.time
                self._decoded.append(newest)
        # A keyframe costs several times what the others do, so few packets count for little.
        weight = len(packets) / (len(packets) + STEADY_PACKETS)
        cost = (time.thread_time() - began) / max(1, len(packets))
        self._owed, self._packet_cost = 0, (1 - weight) * (self._packet_cost or cost) + weight * cost
        if newest is None:
            self._fed_in_vain += 1
            if self._jumped and self._fed_in_vain > LONGEST_REORDER:  # its keyframes are not whole pictures
                self._can_jump = False
            return None
        self._fed_in_vain = 0
        self._last_taken = packets[-1].time if packets else newest.time
        return newest

    def check_size(self) -> None:
        """Raises if the stream has grown past the limit, since none of it can be seen from then on."""
        if self._has_outgrown:
            raise InputError(TOO_LARGE)

    @property
    def has_jumped(self) -> bool:
        """Whether packets before the latest frame were left undecoded."""
        return bool(self._jumped)

    def passed_over(self, latest: Planes) -> Iterator[Planes]:
        """Frames between the last one taken and `latest`. Those that were jumped are decoded only on demand."""
        jumped = self._decode(self._spare, self._jumped, drain=True) if self._jumped else ()
        for planes in itertools.chain(jumped, self._decoded):
            if STEP / 2 <= latest.time - planes.time <= self._memory:
                yield planes

    def _jump(self) -> None:
        """Starts the other decoder at the last keyframe. This one stays ready for the packets before it."""
        key = max((i for i, packet in enumerate(self._held) if packet.is_key), default=0)
        if not key or not self._can_jump or self._tag is None:
            return
        if self._spare is None:
            fresh = av.CodecContext.create(self._decoder.name, "r")
            fresh.extradata = self._decoder.extradata
            self._spare = self._prepared(fresh)
        else:
            self._spare.flush_buffers()
        self._decoder, self._spare = self._spare, self._decoder
        self._jumped, self._held = self._held[:key], self._held[key:]

    def _prepared(self, codec: Any) -> Any:
        codec.thread_count = 1
        codec.options = dict(self._options)
        codec.skip_frame = "NONREF"
        return codec

    def _decode(self, decoder: Any, packets: Iterable[Packet], *, drain: bool) -> Iterator[Planes]:
        for data in itertools.chain((packet.data for packet in packets), [None] * drain):
            try:
                frames = decoder.decode(data)
            except av.FFmpegError as error:  # usually a damaged packet; the next keyframe mends the picture
                frames = []
                self._has_outgrown |= error.errno == errno.EINVAL and not decoder.width
            # H.264 and H.265 keep a size that they refuse, and may report no error. The others clear it, as above.
            self._has_outgrown |= decoder.width * decoder.height > MAX_FRAME_MEGAPIXELS * 1e6
            for frame in frames:
                if self._tag is None:
                    self._tag = frame.rotation
                if frame.pts is not None:
                    yield self._view.planes(frame, self._tag, self._pixel_aspect or decoder.sample_aspect_ratio)
