"""Time on one core, side by side with MediaPipe.

Each time is the mean of the whole call on BGR frames, with only the first frame left out. On Linux both sides
are pinned to one core, and they take turns of 30 frames. MediaPipe's time leaves out its colour conversion.
It is Face Landmarker set to one face, unless the row names FaceMesh or has several faces.

- At 30 fps each side sleeps between frames, as it would behind a camera, and ours also reads `face.pose`. The
  caches go cold, so a frame costs more than it does back to back. The face is `head_turns.avi`, enlarged for
  720p and 1080p.
- Back to back uses that clip too, unless a row names another.
- Crowds sway, and are timed after 2 s. MediaPipe misses small faces, so the scenes are compared by the time
  for each face followed.
- Telling people apart has no switch, so a sampling profiler measures its share.
"""

import contextlib
import itertools
import math
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from aomtrack_bench.bench import Bench
from aomtrack_bench.data import labelled_photo
from aomtrack_bench.footage.crowd import grid
from aomtrack_bench.footage.scene import FRAME_RATE, FULL_HD, HD, Scene
from aomtrack_bench.peers import Peers
from aomtrack_bench.profiler import share_of_time
from aomtrack_bench.runs import Contender, Race, Report, Shot, race
from aomtrack_bench.sections.clips import GRIMACING, TALKING, THREE_FACES, TURNING
from aomtrack_bench.sections.crowds import LARGE_PHOTO
from aomtrack_bench.sections.false_faces import CARS
from aomtrack_bench.table import OURS, Row, single, text

PEER, RATIO = "MediaPipe", "Times as fast"
IDENTITY_CODE = "looks|association"
"""The names of the files and functions that tell people apart."""

_PACED_FRAMES, _PHOTOS = 300, 100
_CROWD_FRAMES, _SETTLING_FRAMES = 240, 60


def rows(bench: Bench) -> Iterator[Row]:
    with _one_core(), contextlib.ExitStack() as stack:
        peers = (
            stack.enter_context(contextlib.closing(bench.start_peers())) if bench.peer_environment else None
        )
        yield from _paced_rows(bench, peers)
        yield whole_face_row(bench, peers)
        yield from _back_to_back_rows(bench, peers)
        yield from _photo_rows(bench, peers)
        yield from _crowd_rows(bench, peers)
        for name in (TURNING, THREE_FACES):
            cost = share_of_time(IDENTITY_CODE, bench.tracker(), bench.data.clip(name))
            yield single(f"Telling people apart, as a share of `update`: {name}", cost, "{:.1%}")


@contextlib.contextmanager
def _one_core() -> Iterator[None]:
    """MediaPipe has no setting for its threads, so its process inherits our one core."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def paced(contender: Contender) -> Contender:
    """One newly written frame every 1/30 s, as from a camera. The caches go cold in between."""

    def run(shots: Sequence[Shot]) -> list[Report]:
        reports, started = [], time.perf_counter()
        for number, shot in enumerate(shots, start=1):
            time.sleep(max(started + number / FRAME_RATE - time.perf_counter(), 0))
            reports += contender([shot._replace(image=shot.image.copy())])
        return reports

    return run


def _paced_rows(bench: Bench, peers: Peers | None) -> Iterator[Row]:
    frames = FRAME_RATE if bench.data.quick else _PACED_FRAMES
    for title, clip, size in (
        ("one face in 480p", TURNING, None),
        ("one face in 720p", TURNING, HD),
        ("one face in 1080p", TURNING, FULL_HD),
        ("no face in 768×432", CARS, None),
        ("no face in 1080p", CARS, FULL_HD),
    ):
        images = (_enlarged(shot.image, size) for shot in itertools.islice(bench.data.clip(clip), frames))
        shots = (Shot(image, frame / FRAME_RATE) for frame, image in enumerate(images))
        runs = _race(shots, paced(bench.tracker(read=["pose"])), paced(peers.landmarker()) if peers else None)
        yield _time_row(f"At 30 fps, {title}", runs)
        if size is None:
            slow = {
                name: np.percentile([each.seconds for each in run.reports[1:]], 99)
                for name, run in runs.items()
            }
            yield Row("· 99th percentile", {name: f"{1e3 * each:.2f} ms" for name, each in slow.items()})


def whole_face_row(bench: Bench, peers: Peers | None) -> Row:
    shots = itertools.islice(bench.data.clip(TURNING), FRAME_RATE if bench.data.quick else _PACED_FRAMES)
    ours = bench.tracker(read=["pose", "gaze", "points_3d", "blendshapes"])
    runs = _race(shots, paced(ours), paced(peers.landmarker(blendshapes=True)) if peers else None)
    return _time_row("At 30 fps, 480p, with pose, gaze, 3D points and blendshapes read", runs)


def _back_to_back_rows(bench: Bench, peers: Peers | None) -> Iterator[Row]:
    for title, clip, size, fitter in (
        ("480p", TURNING, None, bench.fitter),
        ("720p", TURNING, HD, bench.fitter),
        (TALKING[-1], TALKING[-1], None, bench.fitter),
        (GRIMACING, GRIMACING, None, bench.fitter),
        ("480p with `project-out`", TURNING, None, "project-out"),
    ):
        shots = (Shot(_enlarged(shot.image, size), shot.time) for shot in bench.data.clip(clip))
        runs = _race(shots, bench.tracker(max_faces=1, fitter=fitter), peers.face_mesh() if peers else None)
        yield _time_row(f"Back to back, `max_faces=1`, {title} (refined FaceMesh)", runs)


def _photo_rows(bench: Bench, peers: Peers | None) -> Iterator[Row]:
    faces = bench.data.sample(bench.data.spaced_faces(_PHOTOS))
    runs = _race(map(labelled_photo, faces), bench.finder(), peers.landmarker(video=False) if peers else None)
    yield _time_row("`find_faces` on a 300-W photo", runs)
    frames = bench.data.sample(list(itertools.islice(bench.data.clip(TURNING), 0, None, 20)))
    yield _time_row(
        "`find_faces` on one face in 480p",
        _race(frames, bench.finder(), peers.landmarker(video=False) if peers else None),
    )
    layers = grid(bench.data.portraits(1), 1, (1000, 750), 200)
    for size in ((1000, 750), (2000, 1500), LARGE_PHOTO):
        seconds = _race([Scene(0, size).shoot(*layers)] * 3, bench.finder(), None)[OURS].seconds
        note = f"{1e9 * seconds / math.prod(size):.1f} ms a megapixel"
        yield single(f"`find_faces` on one face in {size[0]}×{size[1]}", 1e3 * seconds, "{:.0f} ms", note)


def _crowd_rows(bench: Bench, peers: Peers | None) -> Iterator[Row]:
    """MediaPipe misses small faces, so the second scene has few enough for it to find."""
    frames = _SETTLING_FRAMES + FRAME_RATE if bench.data.quick else _CROWD_FRAMES
    for count, columns, width in ((32, 8, 130), (6, 3, 290)):
        layers, scene = grid(bench.data.portraits(count), columns, FULL_HD, width), Scene(0, FULL_HD)
        loop = [
            scene.shoot(
                *(
                    (face, at._replace(x=at.x + 0.1 * width * math.sin(phase + n)))
                    for n, (face, at) in enumerate(layers)
                )
            )
            for phase in np.linspace(0, 2 * math.pi, FRAME_RATE, endpoint=False)
        ]
        shots = (loop[frame % len(loop)]._replace(time=frame / FRAME_RATE) for frame in range(frames))
        runs = _race(shots, bench.tracker(), peers.landmarker(count) if peers else None)
        for run in runs.values():
            del run.reports[:_SETTLING_FRAMES], run.truths[:_SETTLING_FRAMES]
        followed = {name: run.found.sum(axis=1).mean() for name, run in runs.items()}
        yield Row(
            f"{count} faces in 1080p, back to back",
            {name: f"{1 / run.seconds:.0f} fps" for name, run in runs.items()},
        )
        yield Row("· faces followed", {name: f"{each:.1f}" for name, each in followed.items()})
        each_face = {
            name: run.seconds / followed[name] if followed[name] else math.nan for name, run in runs.items()
        }
        yield _ratio_row("· time for each of them", each_face)


def _race(shots: Iterable[Shot], ours: Contender, peer: Contender | None) -> Race:
    return race(shots, {OURS: ours} | ({PEER: peer} if peer else {}))


def _time_row(measure: str, runs: Race) -> Row:
    return _ratio_row(measure, {name: run.seconds for name, run in runs.items()})


def _ratio_row(measure: str, seconds: dict[str, float]) -> Row:
    cells = {name: text(1e3 * each, "{:.2f} ms") for name, each in seconds.items()}
    if PEER in seconds:
        cells[RATIO] = text(seconds[PEER] / seconds[OURS], "{:.1f}×")
    return Row(measure, cells)


def _enlarged(image: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    """Scaled to the height of `size`, with its edges drawn out to that width."""
    if size is None:
        return image
    image = cv2.resize(image, (min(round(image.shape[1] * size[1] / image.shape[0]), size[0]), size[1]))
    margin = (size[0] - image.shape[1]) // 2
    return cv2.copyMakeBorder(image, 0, 0, margin, margin, cv2.BORDER_REPLICATE)
