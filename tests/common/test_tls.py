import contextlib
import socket
import ssl
import subprocess
import threading

import pytest

from eigenwatch.common.tls import client_context
from tests.support.servers import program


def test_an_authority_from_a_plain_openssl_command_is_trusted_and_no_other(tmp_path):
    key = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for line in (
        f"req -x509 {key} -subj /CN=home -keyout ca.key -out ca.pem",
        f"req {key} -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -extfile names -out server.pem",
    ):
        subprocess.run([program("openssl", "openssl"), *line.split()], cwd=tmp_path, check=True, capture_output=True)
    (server := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(
        tmp_path / "server.pem", tmp_path / "server.key"
    )

    def shake_hands(ca_file):
        ours, theirs = socket.socketpair()
        with ours, server.wrap_socket(theirs, server_side=True, do_handshake_on_connect=False) as served:

            def serve():
                with contextlib.suppress(OSError):
                    served.do_handshake()

            (thread := threading.Thread(target=serve)).start()
            try:
                with client_context(ca_file).wrap_socket(ours, server_hostname="127.0.0.1") as client:
                    return client.getpeercert()["subject"]
            finally:
                thread.join()

    assert shake_hands(tmp_path / "ca.pem") == ((("commonName", "server"),),)
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(None)
