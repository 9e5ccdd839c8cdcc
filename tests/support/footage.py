"""Short clips made from photos."""

import av
import cv2
import numpy as np

from eigenwatch.demo.scene import Walk, corridor
from eigenwatch.vision.photos import read_photo

FPS = 25


def write_video(path, frames, *, codec="libx264", keyframe_seconds=1, b_frames=0, container_options=None):
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = None
        for pixels in frames:
            if stream is None:
                stream = container.add_stream(codec, FPS, width=pixels.shape[1], height=pixels.shape[0])
                tuning = f"keyint={round(FPS * keyframe_seconds)}:scenecut=0:bframes={b_frames}"
                stream.codec_context.options = {
                    "preset": "veryfast",
                    "x264-params": tuning,
                    "x265-params": f"{tuning}:log-level=none",
                }
                if codec == "mpeg4":
                    stream.bit_rate = 2_000_000
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())
    return path


def walk(photo, start, end, x=320):
    return Walk(read_photo(photo).pixels, start, end, x, (90, 60, 40))


def scene(walks, seconds, effect=lambda frame, time: frame):
    """Frames of 640 x 360 in which photos walk towards the camera."""
    background = corridor((200, 195, 185))
    for index in range(round(seconds * FPS)):
        frame, time = background.copy(), index / FPS
        for each in walks:
            if each.start <= time < each.end:
                each.draw(frame, time)
        yield effect(frame, time)


def paste(frame, photo, left, top):
    pixels = read_photo(photo).pixels
    frame[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return frame


def video_frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def save_frame(video, index, target):
    cv2.imwrite(str(target), np.ascontiguousarray(video_frames(video)[index]))
    return target
