"""What only PostgreSQL and Redis can get wrong."""

import contextlib
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from pydantic import SecretStr

from eigenwatch.common.errors import EigenwatchError, InputError, UnavailableError
from eigenwatch.pipeline.ingest import sharing
from eigenwatch.pipeline.ingest.sharing import CameraShare
from eigenwatch.settings.cluster import Cluster
from eigenwatch.storage import postgres
from eigenwatch.storage.people import list_people
from eigenwatch.storage.postgres import open_postgres
from eigenwatch.storage.redis_server import RedisServer
from eigenwatch.storage.state import get_state, set_state
from tests.support.cluster.deployment import add_cameras
from tests.support.commands import Running, eventually
from tests.support.visits import pass_by

pytestmark = pytest.mark.cluster

HOLD_THE_TURN = """
import sys, time
from pydantic import SecretStr
from eigenwatch.storage.postgres import open_postgres
from eigenwatch.storage.state import set_state
with open_postgres(SecretStr(sys.argv[1])).write() as connection:
    set_state(connection, "writer", "frozen")
    print("holding", flush=True)
    time.sleep(3)
"""


def test_a_frozen_writer_is_cut_off_but_a_slow_one_is_not(deployment):
    database, url = deployment.site.resources.database, deployment.settings["cluster"]["database"]

    def write(database, key, seconds=0):
        with database.write() as connection:
            set_state(connection, key, "done")
            time.sleep(seconds)

    with contextlib.closing(Running([sys.executable, "-c", HOLD_THE_TURN, url])) as frozen:
        eventually(lambda: frozen.stdout)
        frozen.process.send_signal(signal.SIGSTOP)
        write(database, "writer")
        assert frozen.stop(signal.SIGCONT) == 1
        assert "is unavailable" in frozen.stderr
    with ThreadPoolExecutor() as pool, contextlib.closing(open_postgres(SecretStr(url))) as other:
        slow = pool.submit(write, other, "slow", postgres.FROZEN + 2)
        while not slow.done():
            write(database, "quick", 0.05)
        slow.result()
    with database.read() as connection:
        assert [get_state(connection, key) for key in ("writer", "slow")] == ["done", "done"]


def test_frozen_servers_are_given_up_on_and_restarted_ones_are_used_at_once(deployment, servers, monkeypatch):
    resources = deployment.site.resources
    resources.status_cache.post("key", b"value")
    with servers.postgres.frozen(), servers.redis.frozen(), monkeypatch.context() as patch:
        patch.setattr(postgres, "LONGEST_STATEMENT", 0.5)
        for work in (resources.cameras, resources.context.buffer.slots):
            with pytest.raises(UnavailableError):
                work()
    assert resources.cameras() == resources.context.buffer.slots() == []
    for server in (servers.postgres, servers.redis):
        server.stop()
        server.start()
    assert resources.cameras() == resources.context.buffer.slots() == []


def test_a_password_works_as_typed_or_encoded_and_no_error_shows_it(servers):
    site, awkward = servers.new_site(), f"%41{servers.secret}"

    def probes(password, user=None):
        urls = {key: site[key].replace(servers.password, password) for key in ("redis", "database")}
        if user:
            urls = {key: url.replace("//:", f"//{user}:").replace("//site:", f"//{user}:") for key, url in urls.items()}
        cluster = Cluster(**site | urls)

        def database():
            with contextlib.closing(postgres.PostgresDatabase(cluster.database)) as opened:
                return opened.describe()

        return database, RedisServer(cluster).describe

    with servers.sql() as connection, servers.redis_client() as redis:
        connection.execute(f"CREATE ROLE {site['name']} LOGIN PASSWORD '{awkward}'")
        redis.execute_command("ACL", "SETUSER", site["name"], "on", f">{awkward}", "+@all")
    for probe in (*probes(servers.password), *probes(quote(servers.password, safe="")), *probes(awkward, site["name"])):
        assert servers.secret not in probe()
    for probe in (*probes(servers.password + "x"), *probes(f"12/{servers.secret}")):
        with pytest.raises(EigenwatchError, match="password") as caught:
            probe()
        assert servers.secret not in str(caught.value)


def test_text_that_postgresql_cannot_hold_is_bad_input(deployment):
    with pytest.raises(InputError, match="cannot take"), deployment.site.resources.database.read() as connection:
        list_people(connection, containing="\0")


def test_buffered_faces_expire_with_no_service_running(deployment, servers, photos):
    deployment.site.enroll(photos["Bea"][0], name="Bea")
    pass_by(deployment.site, photos["Bea"][1:3])
    with servers.redis_client() as redis:
        lives = [redis.ttl(key) for key in redis.keys(f"{deployment.name}:*")]
    assert len(lives) == 6
    assert all(life == pytest.approx(72 * 3600, abs=300) for life in lives)


def test_cameras_are_spread_evenly_never_run_twice_and_stay_put_after_an_outage(deployment, monkeypatch):
    monkeypatch.setattr("eigenwatch.storage.leases.RENEW_AFTER", 0)
    monkeypatch.setattr(sharing, "GRACE", 1000)
    add_cameras(deployment.site, {f"camera {number}": f"rtsp://127.0.0.1:1/{number}" for number in range(7)})
    database, running = deployment.site.resources.database, {}

    def settled(*shares):
        for share in shares * 4:
            running[share] = {camera.name for camera in share()}
            assert sum(map(len, running.values())) == len(set().union(*running.values()))
        return [len(running[share]) for share in shares]

    first, second, third = (CameraShare(database) for _ in range(3))
    assert settled(first) == [7]
    assert settled(first, second) == [4, 3]
    assert sorted(settled(first, second, third)) == [2, 2, 3]
    with deployment.servers.sql(deployment.name) as connection:
        connection.execute("UPDATE leases SET expires = 0")
    before = running.copy()
    settled(third)
    settled(first, second, third)
    assert running == before
    del running[first]
    first.release()
    assert sorted(settled(second, third)) == [3, 4]
