"""Speed"""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from aomtrack.analysis.expression import measure_expression
from aomtrack.pose import Camera
from aomtrack_bench.bench import OURS, PEER, Bench, Race
from aomtrack_bench.footage.scene import FRAME_SIZE
from aomtrack_bench.runs import Contender, Report, Shot, race
from aomtrack_bench.table import Row, at_least, at_most

CLIP_480P, CLIP_720P = "head_turns.avi", "beard_two_faces.mp4"
LARGE_SIZES = {"1080p": (1920, 1080), "4K": (3840, 2160)}
_PLAIN, _DLIB = "plain MediaPipe", "dlib's predictor alone"
_LARGE_FRAMES, _SEARCHES = 300, 60


def rows(bench: Bench) -> Iterator[Row]:
    yield from _against_peers(bench, "480p", CLIP_480P)
    yield from _against_peers(bench, "720p", CLIP_720P)
    yield from _cold_caches(bench)
    yield from _large_frames(bench)
    yield from _several_faces(bench)
    yield from _full_search(bench)
    yield from _project_out(bench)
    yield from _pose_cost(bench)


def _against_peers(bench: Bench, size: str, clip: str) -> Iterator[Row]:
    contenders = {OURS: bench.tracker()}
    if peers := bench.peers:
        contenders |= {
            PEER: peers.mediapipe(),
            _PLAIN: peers.mediapipe(refined=False),
            _DLIB: peers.dlib_predictor(),
        }
    runs = race(bench.clip(clip), contenders)
    median, slow = np.percentile([1e6 * report.seconds for report in runs[OURS].reports[1:]], [50, 99])
    held = np.mean(runs[OURS].counts > 0)
    note = f"median {median:.0f}, 99th percentile {slow:.0f}; a face in {held:.1%} of frames"
    yield Row(f"`update`, {size}", 1e6 * runs[OURS].seconds, "{:.0f} µs", note=note)
    for peer, factor in ((PEER, 10), (_PLAIN, 6), (_DLIB, 3)):
        yield from _speed_up(f"{size}: times as fast as {peer}", runs, peer, factor)


def _cold_caches(bench: Bench) -> Iterator[Row]:
    if bench.peers:
        runs = race(bench.clip(CLIP_480P), {OURS: bench.tracker(), PEER: bench.peers.mediapipe()}, turn=1)
        yield from _speed_up(
            f"480p with cold caches (turns of one frame): times as fast as {PEER}", runs, PEER
        )


def _large_frames(bench: Bench) -> Iterator[Row]:
    trackers = {size: bench.tracker() for size in LARGE_SIZES.values()}
    contenders = {name: _resized(trackers[size], size) for name, size in LARGE_SIZES.items()}
    runs = race(itertools.islice(bench.clip(CLIP_480P), _LARGE_FRAMES), {OURS: bench.tracker(), **contenders})
    for name in LARGE_SIZES:
        note = f"{1e6 * runs[name].seconds:.0f} µs"
        yield Row(
            f"{name} over 480p", runs[name].seconds / runs[OURS].seconds, "{:.2f}×", at_most(1.5), note=note
        )


def _several_faces(bench: Bench) -> Iterator[Row]:
    def one_and_four(shots: Iterable[Shot]) -> Race:
        return race(shots, {"one": bench.tracker(), "four": bench.tracker(max_faces=4)})

    runs = one_and_four(bench.clip(CLIP_480P))
    ratio = runs["four"].seconds / runs["one"].seconds
    yield Row("`max_faces=4` over `max_faces=1`, one face in view", ratio, "{:.2f}×", at_most(2))
    shots = itertools.islice(bench.clip(CLIP_480P), _LARGE_FRAMES)
    runs = one_and_four(Shot(np.tile(shot.image, (2, 2, 1)), shot.time) for shot in shots)
    faces = runs["four"].counts.mean()
    each = (runs["four"].seconds / runs["one"].seconds - 1) / (faces - 1) if faces > 1 else np.nan
    yield Row("Each further face over the first", each, "{:.2f}×", at_most(1), note=f"{faces:.2f} faces held")


def _full_search(bench: Bench) -> Iterator[Row]:
    for title, clip in (("one face, fit included", CLIP_480P), ("no face", "no_face.mp4")):
        spaced = itertools.islice(bench.clip(clip), 0, 6 * _SEARCHES, 6)
        shots = [Shot(cv2.resize(shot.image, FRAME_SIZE), shot.time) for shot in spaced]
        contenders = {OURS: bench.tracker(afresh=True)}
        contenders |= {name: _resized(bench.tracker(afresh=True), size) for name, size in LARGE_SIZES.items()}
        if bench.peers:
            contenders["HOG"] = bench.peers.dlib_detector()
        runs = race(shots, contenders)
        for name in (OURS, *LARGE_SIZES):
            size = "480p" if name == OURS else name
            yield Row(
                f"Full search, {size}, {title}", 1e3 * runs[name].seconds, "{:.2f} ms", detail=name != OURS
            )
        slowest = max((runs[name] for name in (OURS, *LARGE_SIZES)), key=lambda run: run.seconds)
        measure = "The slowest of 480p, 1080p and 4K: times as fast as dlib's HOG at 480p"
        yield from _speed_up(measure, {**runs, OURS: slowest}, "HOG", 5)
    runs = race(bench.clip("no_face.mp4"), {OURS: bench.tracker()})
    yield Row("`update` while no face is in view", 1e6 * runs[OURS].seconds, "{:.0f} µs")


def _project_out(bench: Bench) -> Iterator[Row]:
    contenders = {OURS: bench.tracker(fitter="project-out")}
    if bench.peers:
        contenders[PEER] = bench.peers.mediapipe()
    runs = race(itertools.islice(bench.clip("franck_talking.mp4"), _LARGE_FRAMES), contenders)
    yield Row("`update` with `project-out`", 1e6 * runs[OURS].seconds, "{:.0f} µs")
    yield from _speed_up(f"`project-out`: times as fast as {PEER}", runs, PEER, 2)


def _pose_cost(bench: Bench) -> Iterator[Row]:
    head, camera = bench.settings["model"].head, Camera.for_frame(*FRAME_SIZE)

    def measure(shot: Shot) -> Report:
        started = bench.clock()
        measure_expression(shot.truth[0], head, camera)
        return Report(bench.clock() - started)

    runs = race(
        bench.clip(CLIP_480P), {OURS: bench.tracker(), "pose": lambda shots: list(map(measure, shots))}
    )
    share, note = runs["pose"].seconds / runs[OURS].seconds, f"{1e6 * runs['pose'].seconds:.0f} µs"
    yield Row("Pose and expressions over `update`", share, "{:.0%}", at_most(1 / 3), note=note)


def _speed_up(measure: str, runs: Race, peer: str, factor: float | None = None) -> Iterator[Row]:
    if peer in runs:
        target = at_least(factor) if factor else None
        ratio = runs[peer].seconds / runs[OURS].seconds
        yield Row(measure, ratio, "{:.1f}×", target, f"{1e3 * runs[peer].seconds:.2f} ms")


def _resized(contender: Contender, size: tuple[int, int]) -> Contender:
    """Show it the same frames enlarged to the height of `size`, with their edges drawn out to its width."""

    def enlarge(shot: Shot) -> Shot:
        scale = size[1] / shot.image.shape[0]
        image = cv2.resize(shot.image, None, fx=scale, fy=scale)
        margin = (size[0] - image.shape[1]) // 2
        return Shot(cv2.copyMakeBorder(image, 0, 0, margin, margin, cv2.BORDER_REPLICATE), shot.time)

    def run(shots: Sequence[Shot]) -> list[Report]:
        return contender([enlarge(shot) for shot in shots])

    return run
