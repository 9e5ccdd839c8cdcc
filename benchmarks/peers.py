"""What a user would run instead, on our weights and one thread. Needs only numpy and OpenCV.

    python peers.py plain|gated WEIGHTS PEOPLE VIDEO...
    python peers.py photos WEIGHTS FOLDER
    python peers.py corpus WEIGHTS LABELS.csv OUT

`plain` is the usual OpenCV loop: five frames a second, detection at 640 pixels, every face encoded.
`gated` is a re-implementation of the recipe that Frigate documents, not Frigate: five frames a second,
motion on a frame 100 pixels high, detection where something moved, and at most 12 encodings a track, or
6 once it has a name. It leaves out Frigate's person detector, which only makes it cheaper.
`photos` detects and encodes every face in a folder. `corpus` encodes and saves each photo's largest.
"""

import csv
import itertools
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

RATE = 5
COSINES = {"plain": 0.363, "gated": 0.41}  # the thresholds that OpenCV and Frigate document


class Networks:
    def __init__(self, weights: Path) -> None:
        yunet, encoder = sorted(weights.glob("*.onnx"), key=lambda file: "yunet" not in file.name.lower())
        self._detector = cv2.FaceDetectorYN.create(str(yunet), "", (64, 64), 0.7)
        self._recognizer = cv2.FaceRecognizerSF.create(str(encoder), "")

    def faces(self, image: np.ndarray, side: int = 640) -> list[np.ndarray]:
        shrink = max(1, max(image.shape) / side)
        if shrink > 1:
            image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink)
        self._detector.setInputSize((image.shape[1], image.shape[0]))
        _, rows = self._detector.detect(image)
        return [] if rows is None else sorted(rows * np.float32(shrink), key=lambda row: -row[2])

    def crop(self, image: np.ndarray, face: np.ndarray) -> np.ndarray:
        return self._recognizer.alignCrop(image, face)

    def vector(self, crop: np.ndarray) -> np.ndarray:
        return cv2.normalize(self._recognizer.feature(crop), None).ravel()


class MotionGate:
    def __init__(self) -> None:
        self._background = None

    def boxes(self, frame: np.ndarray) -> Iterator[tuple[int, ...]]:
        zoom = len(frame) / 100
        grey = cv2.cvtColor(cv2.resize(frame, None, fx=1 / zoom, fy=1 / zoom), cv2.COLOR_BGR2GRAY)
        grey = cv2.GaussianBlur(grey, (3, 3), 0).astype(np.float32)
        self._background = grey if self._background is None else 0.99 * self._background + 0.01 * grey
        moved = cv2.dilate(np.uint8(np.abs(grey - self._background) > 30), None, iterations=4)
        for outline in cv2.findContours(moved, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if cv2.contourArea(outline) >= 100:
                yield tuple(int(value * zoom) for value in cv2.boundingRect(outline))


def sampled(video: str) -> Iterator[tuple[float, np.ndarray]]:
    capture = cv2.VideoCapture(video, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    fps = capture.get(cv2.CAP_PROP_FPS)
    for index in itertools.takewhile(lambda _: capture.grab(), itertools.count()):
        if index % max(1, round(fps / RATE)) == 0:
            yield index / fps, capture.retrieve()[1]


def detections(networks: Networks, video: str, gated: bool) -> Iterator[tuple[float, list[float], tuple]]:
    """The time, the box in the frame, and the picture and detection to cut the face from."""
    gate = MotionGate()
    for time, frame in sampled(video):
        for left, top, width, height in gate.boxes(frame) if gated else [(0, 0, frame.shape[1], len(frame))]:
            part = frame[top : top + height, left : left + width]
            for face in networks.faces(part, 320 if gated else 640):
                yield time, (face[:4] + np.array([left, top, 0, 0])).tolist(), (part, face)


def assigned(boxes: Sequence[list[float]], tracks: list[dict]) -> list[dict]:
    """The track that each box continues, or an empty one. The closest pairs go first, and no track takes two."""
    gaps = np.full((len(boxes), len(tracks)), np.inf)
    for (row, box), (column, track) in itertools.product(enumerate(boxes), enumerate(tracks)):
        gaps[row, column] = np.abs(np.subtract(box, track["box"])).sum() / min(box[2], track["box"][2])
    chosen: list[dict] = [{} for _ in boxes]
    while gaps.min(initial=np.inf) < 2:
        row, column = np.unravel_index(gaps.argmin(), gaps.shape)
        chosen[row], gaps[row], gaps[:, column] = tracks[column], np.inf, np.inf
    return chosen


def watch(mode: str, networks: Networks, people: Path, videos: list[str]) -> None:
    names, templates = [], []
    for photo in sorted(people.glob("*/*.*")):
        for face in networks.faces(image := cv2.imread(str(photo)))[:1]:
            names.append(photo.parent.name)
            templates.append(networks.vector(networks.crop(image, face)))
    gallery = np.array(templates)
    for video in videos:
        tracks: list[dict] = []
        for time, found in itertools.groupby(detections(networks, video, mode == "gated"), lambda each: each[0]):
            _, boxes, sources = zip(*found, strict=True)
            continued = assigned(boxes, [each for each in tracks[-20:] if time - each["end"] < 0.7])
            for box, source, track in zip(boxes, sources, continued, strict=True):
                if not track:
                    tracks.append(track)
                    track.update(camera=Path(video).stem, start=time, answers=[])
                track.update(end=time, box=box)
                if mode == "plain" or len(track["answers"]) < (6 if any(track["answers"]) else 12):
                    cosines = gallery @ networks.vector(networks.crop(*source))
                    track["answers"].append(names[cosines.argmax()] if cosines.max() > COSINES[mode] else None)
        for track in tracks:
            votes = Counter(filter(None, track.pop("answers")))
            if track["end"] > track["start"]:
                print(json.dumps(track | {"person": votes.most_common(1)[0][0] if votes else None}))


def encode_photos(networks: Networks, folder: Path) -> None:
    for file in sorted(folder.rglob("*.*")):
        image = cv2.imread(str(file))
        print(file, len([networks.vector(networks.crop(image, face)) for face in networks.faces(image)]))


def cut_corpus(networks: Networks, labels: Path, out: Path) -> None:
    with labels.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            for face in networks.faces(image := cv2.imread(row["file"]))[:1]:
                networks.vector(crop := networks.crop(image, face))
                (out / row["name"]).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(out / row["name"] / Path(row["file"]).name), crop)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    chosen, weights_folder, photos_folder, *files = sys.argv[1:]
    if chosen == "photos":
        encode_photos(Networks(Path(weights_folder)), Path(photos_folder))
    elif chosen == "corpus":
        cut_corpus(Networks(Path(weights_folder)), Path(photos_folder), Path(files[0]))
    else:
        watch(chosen, Networks(Path(weights_folder)), Path(photos_folder), files)
