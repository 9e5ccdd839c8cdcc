"""Spreading a cluster's cameras evenly over its ingest replicas, by leases."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Sequence

from eigenwatch.settings.camera import MOST_CAMERAS, Camera, is_live
from eigenwatch.storage.cameras import cameras_to_run
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.leases import LeaseHolder, drop_lapsed, holders

log = logging.getLogger(__name__)
LEASE_SECONDS = 7
GRACE = 4.5  # seconds that the others get to renew after an outage of the database, before their cameras are taken
INGEST = "ingest/"
REPLICA, CAMERA = f"{INGEST}replica/", f"{INGEST}camera/"


class CameraShare:
    """Call it for this replica's cameras, and stop those that have left the list before calling again."""

    def __init__(self, database: Database) -> None:
        self._database, self._leases = database, LeaseHolder(database, LEASE_SECONDS)
        self._mine: list[Camera] = []
        self._in_touch_since = 0.0

    def __call__(self) -> Sequence[Camera]:
        if self._leases.is_renewal_due:
            with self._database.read() as connection:
                cameras = cameras_to_run(connection)
            with self._leases.renewing() as connection:
                if not self._leases.is_in_date:
                    self._in_touch_since = time.monotonic()
                if time.monotonic() - self._in_touch_since > GRACE:
                    drop_lapsed(connection, INGEST)
                mine = self._rebalance(connection, cameras)
            if len(mine) != len(self._mine):
                log.info("this replica runs %d of %d cameras", len(mine), len(cameras))
            self._mine = mine
        return self._mine

    def release(self) -> None:
        """Call it once this replica's cameras have stopped."""
        self._leases.release()

    def _rebalance(self, connection: Connection, cameras: Sequence[Camera]) -> list[Camera]:
        me, owners = self._leases.id, holders(connection, INGEST)
        by_lease = {CAMERA + camera.name: camera for camera in cameras}
        # A camera given up last time has stopped by now, so its lease can go.
        running = {CAMERA + camera.name for camera in self._mine} & by_lease.keys()
        spent = {name for name, holder in owners.items() if holder == me} - running - {REPLICA + me}
        self._leases.give_up(connection, spent)
        held = {name: holder for name, holder in owners.items() if name in by_lease and name not in spent}
        replicas = {me, *(holder for name, holder in owners.items() if name.startswith(REPLICA))}
        quota = _quota(me, replicas, Counter(held.values()), len(cameras))
        # A file that moved would play again, so files stay where they are.
        kept = sorted((name for name in held if held[name] == me), key=lambda name: is_live(by_lease[name].url))
        kept = [name for rank, name in enumerate(kept) if rank < quota or not is_live(by_lease[name].url)]
        taken = [name for name in by_lease if name not in held][: max(0, quota - len(kept))]
        self._leases.take(connection, taken if REPLICA + me in owners else [*taken, REPLICA + me])
        return [by_lease[name] for name in sorted(kept + taken)]


def _quota(me: str, replicas: Collection[str], loads: Counter[str], cameras: int) -> int:
    """The odd ones go to the replicas that have most already, so that as few as possible move."""
    rank = sorted(replicas, key=lambda replica: (-loads[replica], replica)).index(me)
    each, odd = divmod(cameras, len(replicas))
    return min(MOST_CAMERAS, each + (rank < odd))
