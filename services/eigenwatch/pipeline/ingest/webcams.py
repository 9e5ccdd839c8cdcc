"""Opening a webcam, which each system does in its own way."""

import contextlib
import errno
import sys
from typing import Any

import av
import av.device

from eigenwatch.common.errors import InputError

# AVFoundation takes only a rate that the device lists, and FFmpeg has no way to ask for that list.
MAC_RATES = ("30", "30000/1001", "25", "24", "20", "15", "60", "60000/1001", "50", "10", "7.5", "5")
MISSING = "there is no such webcam"
BY_NUMBER = {
    errno.ENOENT: MISSING,
    errno.EBUSY: "another program is using the webcam",
    errno.EACCES: "this user may not use the webcam; add them to the group `video`",
}


def open_webcam(device: str, system: str = sys.platform) -> Any:
    """`device` is its number, from 0, or its name."""
    try:
        if system == "darwin":
            return _open_on_mac(device)
        if system == "win32":
            return av.open(f"video={_windows_name(device)}", format="dshow")
        return av.open(f"/dev/video{device}" if device.isdigit() else device, format="v4l2")
    except (av.FFmpegError, OSError, ValueError) as error:
        other = "the webcam cannot be opened; check that it is plugged in and free, and that this program may use it"
        raise InputError(BY_NUMBER.get(getattr(error, "errno", 0), other)) from None


def _open_on_mac(device: str) -> Any:
    for rate in MAC_RATES[:-1]:
        with contextlib.suppress(av.FFmpegError):
            return av.open(device, format="avfoundation", options={"framerate": rate})
    return av.open(device, format="avfoundation", options={"framerate": MAC_RATES[-1]})


def _windows_name(device: str) -> str:
    """DirectShow knows devices only by name."""
    if not device.isdigit():
        return device
    webcams = [each for each in av.device.enumerate_input_devices("dshow") if "video" in each.media_types]
    if int(device) >= len(webcams):
        found = ", ".join(f"webcam:{number} ({each.description})" for number, each in enumerate(webcams))
        raise InputError(f"{MISSING}; this machine has {found or 'none'}")
    return webcams[int(device)].name
