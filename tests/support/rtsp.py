"""Cameras on a local mediamtx. Run as a program, it publishes a file at its own speed."""

import base64
import hashlib
import json
import sys
import time
from pathlib import Path

import av

from tests.support.commands import Running, free_port
from tests.support.looping import repeated
from tests.support.servers import program, wait_for_port


class RtspServer:
    def __init__(self, folder, password=None, **more):
        """`more` are settings of mediamtx."""
        self.port, self._publishers = free_port(), []
        reader = {"user": "any"}
        if password:  # hashed, because mediamtx allows few characters otherwise
            reader = {
                "user": "admin",
                "pass": "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode(),
            }
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "writeQueueSize": 4096,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                reader | {"permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        } | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        settings |= more
        self._settings = Path(folder, "mediamtx.yml")
        self._settings.write_text(json.dumps(settings))
        self.start()

    def start(self):
        self.server = Running([program("mediamtx", "mediamtx, from conda-forge"), self._settings])
        wait_for_port(self.port)

    def url(self, path, password=None):
        return f"rtsp://{f'admin:{password}@' if password else ''}127.0.0.1:{self.port}/{path}"

    def publish(self, path, video, *, loops=1, began=0, transport="tcp"):
        """`began` is when the file's start was, or would have been, sent. It is printed once the stream is up."""
        arguments = [sys.executable, "-m", __name__, video, self.url(path), str(loops), str(began), transport]
        self._publishers.append(running := Running(arguments))
        return running

    def close(self):
        for running in (*self._publishers, self.server):
            running.close()


def publish(video, url, loops, began, transport):
    with av.open(video) as source, av.open(url, "w", format="rtsp", options={"rtsp_transport": transport}) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        output.start_encoding()
        print(began := began or time.time(), flush=True)
        for packet in repeated(source, loops, max(0, time.time() - began)):
            time.sleep(max(0, began + float(packet.dts * packet.time_base) - time.time()))
            packet.stream = stream
            output.mux(packet)


if __name__ == "__main__":
    publish(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]), sys.argv[5])
