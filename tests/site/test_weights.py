import functools
import hashlib
import shutil
import socket
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eigenwatch import EigenwatchError, Site
from eigenwatch.site import weights as module
from eigenwatch.vision.stack import weight_files
from tests.support.visits import pass_by


@pytest.fixture
def hub(tmp_path, weights, monkeypatch):
    """A local server with the real YuNet, and the test encoder in SFace's place."""
    files = [tmp_path / "hub" / address for address in module.DEFAULT_WEIGHTS]
    for file, source in zip(files, weight_files(weights), strict=True):
        file.parent.mkdir(parents=True)
        shutil.copyfile(source, file)
    checksum = hashlib.sha256(files[1].read_bytes()).hexdigest()
    monkeypatch.setitem(module.DEFAULT_WEIGHTS, list(module.DEFAULT_WEIGHTS)[1], checksum)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield files
        server.shutdown()


def test_a_new_site_downloads_its_weights_once(hub, tmp_path):
    with Site(tmp_path / "site") as site:
        assert not site.stack.is_built_in
    hub[1].unlink()
    with Site(tmp_path / "site") as site:
        assert not site.stack.is_built_in


def test_weights_with_the_wrong_checksum_are_not_used(hub, tmp_path, caplog):
    good = hub[1].read_bytes()
    hub[1].write_bytes(good[:-1])
    with Site(tmp_path / "site") as site:
        assert site.stack.is_built_in
    assert "wrong checksum" in caplog.text
    hub[1].write_bytes(good)
    with Site(tmp_path / "site") as site:
        assert site.stack.is_built_in, "an existing site never changes stack by itself"
        site.install_weights()
        assert not site.stack.is_built_in


def test_a_silent_hub_means_the_built_in_stack(tmp_path, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent, Site(tmp_path) as site:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        assert site.stack.is_built_in
    assert "timed out" in caplog.text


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
