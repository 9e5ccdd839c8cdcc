import contextlib
import hashlib
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eigenwatch import EigenwatchError, Site
from eigenwatch.site import hub as module
from eigenwatch.vision.stack import weight_files
from tests.support.commands import eventually, free_port
from tests.support.footage import scene, walk, write_video
from tests.support.visits import pass_by


class Hub(BaseHTTPRequestHandler):
    """Answers as the hub does for a file. `server.cuts` downloads break off half-way."""

    def do_HEAD(self):
        server = self.server
        server.requests.append((self.command, self.headers["range"], self.headers["authorization"]))
        if not server.is_up:
            return self.send_error(403)
        whole = server.files[self.path]
        rest = whole[int((self.headers["range"] or "bytes=0-")[6:-1]) :]
        self.send_response(206 if self.headers["range"] else 200)
        facts = {"x-repo-commit": "0" * 40, "etag": hashlib.sha256(whole).hexdigest(), "content-length": len(rest)}
        for name, value in facts.items():
            self.send_header(name, value)
        self.end_headers()
        return rest

    def do_GET(self):
        if rest := self.do_HEAD():
            is_cut = self.server.cuts and len(rest) > 30e6
            self.server.cuts -= is_cut
            self.wfile.write(rest[: len(rest) // 2] if is_cut else rest)

    def log_message(self, *_):
        pass


@pytest.fixture
def online(monkeypatch):
    import huggingface_hub.constants

    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)  # it reads the variable once
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")


@pytest.fixture
def hub(weights, online, monkeypatch):
    """A local server with the real YuNet, and the test copy of SFace."""
    detector, encoder = module.DEFAULT_WEIGHTS
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.is_up, server.cuts, server.requests = True, 0, []
        files = zip((detector, encoder), weight_files(weights), strict=True)
        server.files = {"/{}/resolve/main/{}".format(*address): file.read_bytes() for address, file in files}
        monkeypatch.setitem(module.DEFAULT_WEIGHTS, encoder, hashlib.sha256([*server.files.values()][1]).hexdigest())
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@contextlib.contextmanager
def running(site):
    stop = threading.Event()
    (thread := threading.Thread(target=site.run, kwargs={"stop": stop})).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_new_site_downloads_its_weights_once_with_its_token_and_resumes(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    hub.cuts = 1
    with Site(tmp_path / "site") as site:
        assert not site.stack.is_built_in
    assert [bool(start) for method, start, _ in hub.requests if method == "GET"] == [False, False, True]
    assert {token for *_, token in hub.requests} == {"Bearer hf_mine"}
    hub.is_up = False
    with Site(tmp_path / "site") as site:
        assert not site.stack.is_built_in


def test_weights_with_the_wrong_checksum_are_not_used(hub, tmp_path, caplog):
    good = dict(hub.files)
    hub.files = {address: content[:-1] for address, content in good.items()}
    with Site(tmp_path / "site") as site:
        assert site.stack.is_built_in
        assert "wrong checksum" in caplog.text
        hub.files = good
        site.install_weights()
        assert not site.stack.is_built_in


def test_a_silent_hub_means_the_built_in_stack(online, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(module, "TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, Site(tmp_path) as site:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert site.stack.is_built_in
    assert "timed out" in caplog.text


def test_a_socks_proxy_is_used(cli, cast):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"socks5://127.0.0.1:{proxy.getsockname()[1]}"
        cli.variables |= dict.fromkeys(("ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"), address)
        cli.variables |= dict.fromkeys(("HF_HUB_OFFLINE", "NO_PROXY", "no_proxy"), "")
        cli.variables["HF_ENDPOINT"] = f"http://127.0.0.1:{free_port()}"
        enrolling = cli.start("enroll", "--name", "Ann", cast["Ann"][0])
        proxy.settimeout(60)
        with proxy.accept()[0] as connection:
            assert connection.recv(1) == b"\x05"
    assert (enrolling.process.wait(60), "keeps trying" in enrolling.stderr) == (0, True)


def test_a_site_that_fell_back_changes_over_while_it_runs(hub, cast, tmp_path):
    hub.is_up = False
    video = write_video(tmp_path / "door.mp4", scene([walk(cast["Ann"][5], 0.5, 2.5)], 3))
    with Site(tmp_path / "site") as site:
        for name in ("Ann", "Bob"):
            site.enroll(cast[name][0], name=name)
        with running(site):
            eventually(lambda: len(hub.requests) > 2)
            assert "keeps trying" in site.resources.stack_notice()
            hub.is_up = True
            eventually(lambda: not site.stack.is_built_in)
            site.add_camera("door", str(video))
            (visit,) = eventually(lambda: [each for each in site.visits() if each.ended])
        assert (visit.name, visit.model, site.resources.stack_notice()) == ("Ann", site.models()[0].version, None)
        assert [(person.name, person.photos) for person in site.people()] == [("Ann", 1), ("Bob", 1)]


def test_a_site_that_chose_the_built_in_stack_asks_for_no_weights(hub, tmp_path):
    with Site(tmp_path / "site") as site:
        site.install_weights(built_in=True)
        with running(site):
            eventually(lambda: site.resources.status_cache.under("process/"))
        assert (site.stack.is_built_in, hub.requests) == (True, [])


def test_weights_install_moves_a_site_between_stacks_from_what_it_stored(cli, weights, cast, tmp_path):
    shutil.copy(cast["Ann"][0], photo := tmp_path / "ann.pgm")
    cli("enroll", "--name", "Ann", photo)
    photo.unlink()
    with Site(cli.site) as site:
        pass_by(site, cast["Ann"][1:3])
    (installed,) = cli.json("weights", "install", weights)
    assert [face["person"] for face in cli.json("identify", *cast["Ann"][1:5], cast["Bob"][0])] == ["Ann"] * 4 + [None]
    with Site(cli.site) as site:
        assert [entry.encoder for entry in site.resources.context.buffer.entries()] == [installed["encoder"]] * 2
    cli("weights", "install", "--built-in")
    assert [face["person"] for face in cli.json("identify", cast["Ann"][0])] == ["Ann"]


@pytest.mark.parametrize(
    ("settings", "message"), [({}, "set `weights`"), ({"encoder_input": "signed"}, "weights install")]
)
def test_other_weights_than_the_sites_are_refused(site, weights, cast, settings, message):
    with (
        Site(site.folder, **(settings and settings | {"weights": weights})) as other,
        pytest.raises(EigenwatchError, match=message),
    ):
        list(other.identify(cast["Ann"][0]))
