"""The tests' shorthand for the simulator."""

import cv2

from eigenwatch.demo.simulator.camera import FPS, corridor, read_video, write_video
from eigenwatch.demo.simulator.cast import Head
from eigenwatch.demo.simulator.walks import Walk, picture
from eigenwatch.vision.photos import read_photo

__all__ = ["paste", "save_frame", "scene", "video_frames", "walk", "write_video"]


def walk(photo, start, end, x=320):
    return Walk(Head(read_photo(photo).pixels), start, end, x, (90, 60, 40))


def scene(walks, seconds, effect=lambda frame, time: frame):
    """Frames of 640 x 360 in which photos walk towards the camera."""
    background = corridor()
    for index in range(round(seconds * FPS)):
        yield effect(picture(background, walks, index / FPS), index / FPS)


def paste(frame, photo, left, top):
    pixels = read_photo(photo).pixels
    frame[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return frame


def video_frames(path):
    return list(read_video(path))


def save_frame(video, index, target):
    cv2.imwrite(str(target), video_frames(video)[index])
    return target
