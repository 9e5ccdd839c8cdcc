"""The live stream."""

import contextlib
import socket

from eigenwatch.storage.outbox import add_event
from tests.dashboard.served import events, named, unknown


@contextlib.contextmanager
def listening(client, **headers):
    with client.stream("GET", "/api/events", headers=headers) as response:
        yield events(response)


def repeat_event(served, visit, times):
    with served.resources.database.write() as connection:
        for _ in range(times):
            add_event(connection, "revision", visit=visit)


def test_a_visits_whole_life_is_streamed(served, photos):
    ann = served.enrol("Ann\u2028", photos[0][0])
    with listening(served.viewer) as stream:
        assert next(stream)[1] == "ready"
        visit = served.visit(photos[0][1], **unknown(ann))
        _, kind, data = next(stream)
        assert (kind, data) == ("arrival", served.viewer.get(f"/api/visits/{visit}").json())
        served.admin.post("/api/visits/confirm", json={"visits": [visit], "person": ann})
        _, kind, data = next(stream)
        assert (kind, data["name"]) == ("revision", "Ann")
        served.admin.delete(f"/api/people/{ann}")
        assert [next(stream)[1:] for _ in range(2)] == [("removal", {"id": visit}), ("forgotten", {"id": ann})]


def test_a_listener_that_comes_back_gets_what_it_missed(served, photos):
    with listening(served.viewer) as stream:
        position = str(next(stream)[0])
    missed = served.visit(photos[0][0], **unknown())
    with listening(served.viewer, **{"Last-Event-ID": position}) as stream:
        assert next(data["id"] for _, kind, data in stream if kind == "arrival") == missed
    repeat_event(served, missed, 600)
    with listening(served.viewer, **{"Last-Event-ID": "999999999999999999999"}) as stream:
        assert next(stream)[1] == "reset"


def test_a_stream_ends_with_its_credential(served, photos):
    with listening(served.viewer) as stream:
        next(stream)
        token = next(token for token in served.items("tokens") if token["role"] == "viewer")
        served.admin.delete(f"/api/tokens/{token['id']}").raise_for_status()
        visit = served.visit(photos[0][0], **unknown())
        for count, _ in enumerate(stream):
            assert count < 50
            repeat_event(served, visit, 1)


def test_a_stalled_listener_holds_up_neither_the_others_nor_a_stop(served, photos, caplog):
    visit = served.visit(photos[0][0], "long " * 19, **named(served.enrol("name " * 19, photos[0][0])))
    with contextlib.ExitStack() as stack:
        stalled = stack.enter_context(socket.socket())
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", served.port))
        credential = served.viewer.headers["authorization"]
        stalled.sendall(f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: {credential}\r\n\r\n".encode())
        assert stalled.recv(12) == b"HTTP/1.1 200"
        busy = stack.enter_context(listening(served.viewer))
        next(busy)
        repeat_event(served, visit, 8000)  # more than the sockets' buffers hold
        assert len({next(busy)[0] for _ in range(8000)}) == 8000

        others = [stack.enter_context(listening(served.viewer)) for _ in range(18)]
        assert {next(stream)[1] for stream in others} == {"ready"}
        new = served.visit(photos[1][0], **unknown())
        assert {next(stream)[2]["id"] for stream in [busy, *others]} == {new}
        served.stop()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
