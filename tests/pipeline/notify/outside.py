"""A real broker and a real receiver, on loopback."""

import base64
import getpass
import hashlib
import hmac
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.commands import Running, eventually, free_port
from tests.support.servers import program, wait_for_port


def certificate(folder):
    """Self-signed, for 127.0.0.1. Returns its file and its key's."""
    files = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    line = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
    subprocess.run([program("openssl", "openssl"), *line], check=True, capture_output=True)
    return files


class Mosquitto:
    def __init__(self, folder, password=None, more=""):
        self.port, self._folder, self._password = free_port(), folder, password
        self.settings = {"host": "127.0.0.1", "port": self.port}
        self._config = f"user {getpass.getuser()}\npersistence true\npersistence_location {folder}/\n"
        self._config += f"max_queued_messages 0\nlistener {self.port} 127.0.0.1\n{more}\n"
        if password:
            tool = program("mosquitto_passwd", "mosquitto")
            subprocess.run([tool, "-c", "-b", folder / "passwords", "watch", password], check=True)
            self.settings |= {"username": "watch", "password": password}
        self._config += f"password_file {folder}/passwords\n" if password else "allow_anonymous true\n"
        self._listeners = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for listener in self._listeners:
            listener.close()
        self.running.close()

    def start(self, more=""):
        (config := self._folder / "mosquitto.conf").write_text(self._config + more)
        self.running = Running([program("mosquitto", "mosquitto"), "-c", config])
        wait_for_port(self.port)
        return self

    def stop(self, *, losing_everything=False):
        self.running.stop()
        self.running.close()
        if losing_everything:
            (self._folder / "mosquitto.db").unlink()

    def listen(self):
        self._listeners.append(listener := Listener(self.port, self._password))
        return listener

    def retained(self):
        """What a new subscriber is given."""
        (listener := Listener(self.port, self._password)).close()
        return {message.topic: message.payload.decode() for message in listener.messages if message.retain}


class Listener:
    def __init__(self, port, password):
        self.messages = []
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(password and "watch", password)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.publish(marker := f"test/{id(self)}", "the end of what was retained")
        client.loop_start()
        eventually(lambda: any(message.topic == marker for message in self.messages))

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def on(self, ending):
        return [message.payload.decode() for message in self.messages if message.topic.endswith(ending)]


class Receiver:
    """Accepts a post only if its signature is right. `answer` gives the status for the others."""

    SECRET, TOKEN = "a-secret-of-some-length", "t0ken-in-the-path"

    def __init__(self, answer=lambda post: 200, tls=None):
        self.answer, self.accepted, self.requests = answer, [], []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.send_response(receiver._handle(self, self.rfile.read(int(self.headers["content-length"]))))
                self.send_header("location", self.path)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*tls)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}/{self.TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **changes):
        return {"url": self.url, "secret": self.SECRET, "cooldown_seconds": 0} | changes

    def _handle(self, request, body):
        request.body = body
        self.requests.append(request)
        signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.new(self.SECRET.encode(), signed, hashlib.sha256).digest()).decode()
        if request.headers["webhook-signature"] != f"v1,{signature}":
            return 401
        if (status := self.answer(post := json.loads(body))) == 200:
            self.accepted.append(post)
        return status

    def wait_for(self, visit):
        """Posts go out in order, so this also shows what was not posted before. Returns visits with their names."""
        eventually(lambda: any(post["visit"] == visit for post in self.accepted))
        return [(post["visit"], post["person"]) for post in self.accepted if post["visit"] != visit]
