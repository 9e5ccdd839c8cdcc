"""Small cameras on loopback, and a running site to watch them."""

import contextlib
import io
import re
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

import av

from eigenwatch.storage.status import camera_statuses
from tests.support.commands import eventually


@contextlib.contextmanager
def running(site, *cameras):
    stop = threading.Event()
    thread = threading.Thread(target=site.run, args=(cameras,), kwargs={"stop": stop})
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def status(site, camera, state):
    return eventually(
        lambda: (found := camera_statuses(site.resources.status_cache).get(camera)) and found.state == state and found
    )


def named_after(site, camera, moment):
    return eventually(lambda: [v for v in site.visits(camera=camera) if v.name and v.start > moment])


@contextlib.contextmanager
def serving(server):
    """Gives its port."""
    server.daemon_threads, server.handle_error = True, lambda *_: None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def web_camera(answer, tls=None):
    """`answer` is given each request."""

    class Handler(BaseHTTPRequestHandler):
        do_GET = answer

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    return serving(server)


def send_picture(request, jpeg):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg) + jpeg)


def send_video(request, video):
    """As MPEG-TS, at its own speed."""
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    sent, began = io.BytesIO(), time.monotonic()
    with av.open(str(video)) as source, av.open(sent, "w", "mpegts", options={"flush_packets": "1"}) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            time.sleep(max(0, began + float(packet.dts * packet.time_base) - time.monotonic()))
            packet.stream, start = stream, sent.tell()
            output.mux(packet)
            request.wfile.write(sent.getvalue()[start:])


def refusing_camera(sign_ins):
    """Speaks enough RTSP to refuse every password, and adds each one that was tried to the list."""

    class Handler(StreamRequestHandler):
        def handle(self):
            while request := b"".join(iter(lambda: self.rfile.readline().strip() + b"\n", b"\n")):
                sign_ins.extend(re.findall(rb"Authorization: (.*)", request))
                challenge = b'WWW-Authenticate: Digest realm="camera", nonce="1"'
                sequence = re.search(rb"CSeq: \d+", request)[0]
                self.wfile.write(b"RTSP/1.0 401 Unauthorized\r\n%s\r\n%s\r\n\r\n" % (sequence, challenge))

    return serving(ThreadingTCPServer(("127.0.0.1", 0), Handler))


def slow_way_to(port, seconds):
    """Passes each connection on, after a wait."""

    def carry(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def handle(near, *_):
        time.sleep(seconds)
        with socket.create_connection(("127.0.0.1", port)) as far:
            threading.Thread(target=carry, args=(near, far), daemon=True).start()
            carry(far, near)

    return serving(ThreadingTCPServer(("127.0.0.1", 0), handle))
