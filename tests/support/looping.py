"""Playing a video again and again, without encoding it anew."""

import math

import av


def repeated(container, loops, skip=0):
    """A file's packets, again and again, with times that carry on."""
    stream = container.streams.video[0]
    for loop in range(loops):
        container.seek(0 if loop else int(skip * av.time_base))
        for packet in container.demux(stream):
            if packet.size:
                packet.pts, packet.dts = packet.pts + loop * stream.duration, packet.dts + loop * stream.duration
                yield packet


def looped(video, target, seconds):
    """A copy that lasts at least so long."""
    with av.open(str(video)) as source, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in repeated(source, max(1, math.ceil(seconds * av.time_base / source.duration))):
            packet.stream = stream
            output.mux(packet)
    return target
