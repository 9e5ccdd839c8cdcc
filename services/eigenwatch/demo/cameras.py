"""Serving the simulated scenes as MJPEG on loopback, so that the product treats them as any camera."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from eigenwatch.common.codec import Picture
from eigenwatch.demo.scene import Scene

FRAMES_A_SECOND = 8


@contextlib.contextmanager
def serve_scenes(scenes: Mapping[str, Scene]) -> Iterator[dict[str, str]]:
    """Gives each scene's URL."""
    stop, drawing = threading.Event(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if (scene := scenes.get(self.path[1:])) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with contextlib.suppress(OSError):
                while not stop.wait(1 / FRAMES_A_SECOND):
                    with drawing:
                        jpeg = Picture(scene.frame(time.monotonic())).jpeg
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                    )

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {name: f"http://127.0.0.1:{server.server_port}/{name}" for name in scenes}
        finally:
            stop.set()
            server.shutdown()
