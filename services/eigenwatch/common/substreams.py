"""Where the common makes keep a camera's small second stream."""

import re

# Each is the end of an address's path, so the host and the account stay as they are.
ENDINGS = {
    r"(/Streaming/Channels/\d+0)1(/?(?:\?[\w=&]*)?)": r"\g<1>2\2",  # Hikvision, Annke
    r"(/h26[45]/ch\d+/)main(/av_stream)": r"\1sub\2",  # older Hikvision
    r"(/cam/realmonitor\?[\w=&]*subtype=)00?((?:&[\w=&]*)?)": r"\g<1>1\2",  # Dahua, Amcrest, Lorex
    r"/(?:h26[45])?Preview_(\d+)_main": r"/h264Preview_\1_sub",  # Reolink
    r"(/stream)1": r"\g<1>2",  # Tapo, VIGI
    r"(/unicast/c\d+/s)0(/live)": r"\g<1>1\2",  # Uniview recorders
    r"(/media/video)1": r"\g<1>2",  # Uniview cameras
    r"(/video)Main": r"\1Sub",  # Foscam
    r"(/axis-media/media\.amp)": r"\1?resolution=640x360",
}


def likely_substream(url: str) -> str | None:
    for ending, replacement in ENDINGS.items():
        guess, found = re.subn(rf"(?<![/:]){ending}$", replacement, url, flags=re.I)
        if found and "://" in url:
            return guess
    return None
