"""Starting, HTTPS and proxies."""

import socket
import ssl
import subprocess

import pytest

from eigenwatch.actions import accounts
from eigenwatch.common.errors import EigenwatchError
from tests.dashboard.served import PASSWORD, Served, events, named, sign_in
from tests.support.commands import Running, free_port
from tests.support.servers import program, wait_for_port

NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}/a; proxy_temp_path {folder}/b; fastcgi_temp_path {folder}/c;
  uwsgi_temp_path {folder}/d; scgi_temp_path {folder}/e;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate {folder}/cert.pem; ssl_certificate_key {folder}/key.pem;
    location /faces/ {{
      proxy_pass http://127.0.0.1:{inner}/;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $remote_addr;
      proxy_set_header X-Forwarded-Proto $scheme;
      client_max_body_size 100m;
    }}
  }}
}}
"""


@pytest.fixture
def trust(tmp_path):
    """Writes cert.pem and key.pem, and gives a context that trusts them."""
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl", "openssl"), *options.split(), "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    return ssl.create_default_context(cafile=tmp_path / "cert.pem")


def test_https_with_a_given_certificate(tmp_path, trust):
    with Served(tmp_path, {"certificate": "cert.pem", "key": "key.pem"}) as served:
        accounts.add_user(served.context, "ann", "viewer", PASSWORD)
        client = served.client(base_url=f"https://127.0.0.1:{served.port}", verify=trust)
        assert "Secure" in sign_in(client, "ann").headers["set-cookie"]
        assert client.get("/api/visits").status_code == 200


def test_behind_nginx_under_a_path(tmp_path, trust, photos):
    port = free_port()
    url = f"https://127.0.0.1:{port}/faces"
    with Served(tmp_path / "site", {"url": url, "proxies": ["127.0.0.1"]}) as served:
        (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, port=port, inner=served.port))
        nginx = Running([program("nginx", "nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            wait_for_port(port)
            accounts.add_user(served.context, "ann", "viewer", PASSWORD)
            client = served.client(base_url=url, verify=trust, follow_redirects=True)
            assert client.get("/").url == f"{url}/sign-in"
            assert "Secure" in sign_in(client, "ann").headers["set-cookie"]
            with client.stream("GET", "/api/events") as response:
                stream = events(response)
                assert next(stream)[1] == "ready"
                visit = served.visit(photos[0][1], **named(served.enrol("Ann", photos[0][0])))
                assert next(stream)[2]["id"] == visit
        finally:
            nginx.close()


@pytest.mark.parametrize(("file", "cause"), [("missing.pem", "No such file"), ("eigenwatch.toml", "PEM certificate")])
def test_a_bad_certificate_stops_the_start(tmp_path, file, cause):
    with pytest.raises(EigenwatchError, match=f"cannot serve HTTPS with .*{file}.*{cause}"):
        Served(tmp_path, {"certificate": file})


def test_a_port_in_use_stops_the_start(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        error = cli("run", "--port", port, status=1).stderr
    assert f"cannot listen on 127.0.0.1 port {port} (address already in use); choose another port" in error
