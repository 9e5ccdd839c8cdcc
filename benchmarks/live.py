"""Many live RTSP cameras from a local mediamtx, which shares the machine with them.

    python -m benchmarks.live SITE [WEIGHTS] [--idle 24] [--doors 8] [--cores N] [--substreams]

SITE is a recorded site with `idle.mp4`, `door*.mp4` and `truth.json`. Every camera loops its video from its own
offset. Latency runs from when the first frame in which the person can be named was sent, to when `run` prints
their name. Without WEIGHTS it runs on the built-in stack.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.measure import Product, parser_for, table
from eigenwatch import Camera, Site
from eigenwatch.common.types import Embedding
from eigenwatch.demo.simulator.truth import PIXELS, pair_up, score_site
from eigenwatch.storage.cameras import save_camera
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.quality import flaw
from tests.support.commands import eventually
from tests.support.rtsp import RtspServer

SETTLE = 15  # seconds for every camera to connect
IDLE_PUBLISHERS = 6


def first_recognisable(site: Site, video: Path, visit: dict) -> float | None:
    model, person = site.resources.current_model().published.model, site.person(visit["person"]).id
    left = max(0, round(visit["x"] - 2 * PIXELS))
    with av.open(str(video)) as container:
        container.seek(int(visit["start"] * av.time_base))
        for frame in container.decode(video=0):
            if frame.time > visit["end"]:
                break
            if frame.time >= visit["start"]:
                for face in find_faces(
                    site.stack.detector, frame.to_ndarray(format="bgr24")[:, left : left + 4 * PIXELS]
                ):
                    embedding = Embedding(site.stack.encoder.encode(face.crop), face.traits, "door")
                    if not flaw(face.traits) and model.judge([embedding]).person == person:
                        return frame.time
    return None


def start_cameras(args: argparse.Namespace, site: Site, server: RtspServer) -> list[dict]:
    """Returns the visits that they will show, on the wall clock."""
    truth, doors = json.loads((args.site / "truth.json").read_text()), sorted(args.site.glob("door*.mp4"))
    for visit in truth:
        if visit["person"] and (video := args.site / f"{visit['camera']}.mp4") in doors:
            visit["recognisable"] = first_recognisable(site, video, visit)
    with av.open(str(doors[0])) as container:
        length = container.duration / av.time_base
    loops, shown = int((args.seconds + 100) / length) + 2, []
    streams = {f"idle{n}": args.site / "idle.mp4" for n in range(min(args.idle, IDLE_PUBLISHERS))}
    streams |= {f"door{n}": doors[n % len(doors)] for n in range(args.doors)}
    for number, (path, video) in enumerate(streams.items()):
        start = time.time() + 1 - number * length / len(streams)
        if args.substreams:
            server.publish(f"{path}-small", video.parent / "sub" / video.name, loops=loops, began=start)
        publisher = server.publish(path, video, loops=loops, began=start)
        eventually(lambda publisher=publisher: publisher.stdout)
        for offset in start + length * np.arange(loops):
            for visit in (visit for visit in truth if visit["camera"] == video.stem):
                times = {key: visit[key] + offset for key in ("start", "end", "recognisable") if visit.get(key)}
                shown.append(visit | times | {"camera": path})
    paths = {f"idle{n}": f"idle{n % IDLE_PUBLISHERS}" for n in range(args.idle)} | {
        f"door{n}": f"door{n}" for n in range(args.doors)
    }
    with site.resources.database.write() as connection:
        for name, path in paths.items():
            small = server.url(f"{path}-small") if args.substreams else None
            save_camera(connection, Camera(name=name, url=server.url(path), substream=small))
    return shown


def watch(args: argparse.Namespace, product: Product) -> tuple[list[dict], float, float, float]:
    """What `run` printed, when the measurement began, cores in use, and peak megabytes."""
    command = [sys.executable, "-m", "eigenwatch", "run", "--json", "--port", "0"]
    pinned = (lambda: os.sched_setaffinity(0, range(args.cores))) if args.cores else None
    events: list[dict] = []
    with subprocess.Popen(
        command, env=os.environ | product.variables, stdout=subprocess.PIPE, preexec_fn=pinned
    ) as run:
        reader = threading.Thread(
            target=lambda: events.extend(json.loads(line) | {"at": time.time()} for line in run.stdout)
        )
        reader.start()
        try:
            time.sleep(SETTLE)
            process = psutil.Process(run.pid)
            began, cpu, memory = time.time(), sum(process.cpu_times()[:4]), 0
            while time.time() < began + args.seconds:
                with contextlib.suppress(psutil.NoSuchProcess):
                    memory = max(memory, sum(each.memory_info().rss for each in (process, *process.children())))
                time.sleep(0.5)
            cores = (sum(process.cpu_times()[:4]) - cpu) / (time.time() - began)
            time.sleep(3)
        finally:
            run.terminate()
        reader.join()
    for event in events:
        event.update({key: datetime.fromisoformat(event[key]).timestamp() for key in ("start", "end")})
    return events, began, cores, memory / 1e6


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("weights", type=Path, nargs="?")
    parser.add_argument("--idle", type=int, default=24)
    parser.add_argument("--doors", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--cores", type=int, help="confine `run` to this many")
    parser.add_argument("--substreams", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(RtspServer(scratch)) as server:
        product = Product(Path(scratch, "site"), args.weights)
        product("enroll", args.site / "people")
        with Site(product.site, weights=args.weights) as site:
            shown = start_cameras(args, site, server)
        events, began, cores, megabytes = watch(args, product)
    final = list({event["id"]: event for event in events if event["authority"] == "live"}.values())
    wanted = [visit for visit in shown if began <= visit["start"] and visit["end"] <= began + args.seconds]
    pairs = pair_up(wanted, final)
    unexplained = len(
        [v for v in final if v["start"] > began and v["end"] < began + args.seconds and not pair_up(shown, [v])]
    )
    found = score_site(wanted, [report for _, report in pairs])
    delays = [
        min(event["at"] for event in events if event["id"] == report["id"] and event["person"]) - real["recognisable"]
        for real, report in pairs
        if real.get("recognisable") and report["person"] == real["person"]
    ]
    latency = np.percentile(delays, [50, 95]).tolist() if delays else ["", ""]
    table(
        ("Cameras", "Cores busy", "MB", "Visits missed", "Extra", "Named", "Wrong", "Median latency s", "95% s"),
        [
            (
                f"{args.idle} idle, {args.doors} door",
                cores,
                megabytes,
                f"{found['missed']} of {found['visits']}",
                unexplained,
                f"{found['right']} of {found['enrolled']}",
                found["wrong"],
                *latency,
            )
        ],
    )


if __name__ == "__main__":
    main()
