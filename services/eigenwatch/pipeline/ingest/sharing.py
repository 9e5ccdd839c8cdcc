"""Spreading a cluster's cameras evenly over its ingest replicas, by leases."""

import contextlib
import logging
import secrets
import time
from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from eigenwatch.common.errors import UnavailableError
from eigenwatch.settings.camera import Camera, is_live
from eigenwatch.storage.cameras import list_cameras
from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.leases import clock
from eigenwatch.storage.tables import leases

log = logging.getLogger(__name__)
LEASE_SECONDS = 7
RENEW_SECONDS = 1.5  # every second call, since it is asked once a second
OUTAGE = 4.5  # seconds without a renewal, after which the others may have missed theirs too
REPLICA, CAMERA = "ingest/replica/", "ingest/camera/"


class CameraShare:
    """Call it for this replica's cameras, and stop those that have left the list before calling again."""

    def __init__(self, database: Database) -> None:
        self._database, self._holder = database, secrets.token_hex(8)
        self._mine: list[Camera] = []
        self._renewed_at = self._in_touch_since = float("-inf")

    def __call__(self) -> Sequence[Camera]:
        if time.monotonic() - self._renewed_at >= RENEW_SECONDS:
            with self._database.read() as connection:
                cameras = list_cameras(connection)
            with self._database.write() as connection:
                began = time.monotonic()
                if began - self._renewed_at > OUTAGE:
                    self._in_touch_since = began
                mine = self._renew(connection, cameras, may_take_over=began - self._in_touch_since > OUTAGE)
            if len(mine) != len(self._mine):
                log.info("this replica runs %d of %d cameras", len(mine), len(cameras))
            self._mine, self._renewed_at = mine, began
        return self._mine

    def release(self) -> None:
        """Once its cameras have stopped, so that the others need not wait for the leases to lapse."""
        with contextlib.suppress(UnavailableError), self._database.write() as connection:
            connection.execute(leases.delete().where(leases.c.holder == self._holder))

    def _renew(self, connection: Connection, cameras: Sequence[Camera], *, may_take_over: bool) -> list[Camera]:
        now, me, ours = clock(connection), self._holder, leases.c.name.startswith("ingest/")
        connection.execute(leases.update().where(leases.c.holder == me).values(expires=now + LEASE_SECONDS))
        if may_take_over:
            connection.execute(leases.delete().where(ours, leases.c.expires <= now))
        holders: dict[str, str] = dict(connection.execute(select(leases.c.name, leases.c.holder).where(ours)).all())
        by_lease = {CAMERA + camera.name: camera for camera in cameras}
        # A camera given up last time has stopped by now, so its lease can go.
        running = {CAMERA + camera.name for camera in self._mine} & by_lease.keys()
        spent = {name for name, holder in holders.items() if holder == me} - running - {REPLICA + me}
        for batch in batches(spent):
            connection.execute(leases.delete().where(leases.c.name.in_(batch)))
        held = {name: holder for name, holder in holders.items() if name in by_lease and name not in spent}
        replicas = {me, *(holder for name, holder in holders.items() if name.startswith(REPLICA))}
        quota = _quota(me, replicas, Counter(held.values()), len(cameras))
        # A file that moved would play again, so files stay where they are.
        kept = sorted((name for name in held if held[name] == me), key=lambda name: is_live(by_lease[name].url))
        kept = [name for rank, name in enumerate(kept) if rank < quota or not is_live(by_lease[name].url)]
        taken = [name for name in by_lease if name not in held][: max(0, quota - len(kept))]
        if new := taken + [REPLICA + me] * (REPLICA + me not in holders):
            rows = [{"name": name, "holder": me, "expires": now + LEASE_SECONDS} for name in new]
            connection.execute(leases.insert(), rows)
        return [by_lease[name] for name in sorted(kept + taken)]


def _quota(me: str, replicas: Collection[str], loads: Counter[str], cameras: int) -> int:
    """The odd ones go to the replicas that have most already, so that as few as possible move."""
    rank = sorted(replicas, key=lambda replica: (-loads[replica], replica)).index(me)
    each, odd = divmod(cameras, len(replicas))
    return each + (rank < odd)
