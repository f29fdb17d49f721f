"""Photos"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import aomtrack
from aomtrack.landmarks import Points
from aomtrack.sources.base import Image
from aomtrack.training.evaluation import Evaluation, Score, evaluate
from aomtrack_bench.bench import Bench
from aomtrack_bench.runs import Shot
from aomtrack_bench.table import Row, Target, at_least, at_most

TARGETS = {"common": (at_least(0.99), at_most(3.05)), "challenging": (at_least(0.9), at_most(5.8))}
YUNET = "peers/face_detection_yunet_2023mar.onnx"
_QUICK_STEP = 4
_MOST_FACES_IN_A_PHOTO = 4

Finder = Callable[[Image], list[Points]]


def rows(bench: Bench) -> Iterator[Row]:
    finders = [_finder(bench), _finder(bench, detector=bench.data / YUNET)]
    if bench.peers:
        mediapipe = bench.peers.mediapipe(stills=True, max_faces=_MOST_FACES_IN_A_PHOTO)
        finders.append(lambda image: list(mediapipe([Shot(image, 0)])[0].points))
    results = []
    for name, faces in bench.face_sets.items():
        chosen = faces[:: _QUICK_STEP if bench.quick else 1]
        ours, yunet, *peer = (evaluate(chosen, find, bench.settings["model"].head) for find in finders)
        results.append([ours, *peer])
        peer_score = peer[0].score if peer else None
        yield from _score_rows(
            f"`find_faces`, {name}", ours.score, peer_score, *TARGETS.get(name, (None, None))
        )
        yield _group_row(f"`find_faces`, {name}, with YuNet", yunet.score)

    ours, *peer = (Evaluation(*np.concatenate(sets, axis=1)) for sets in zip(*results, strict=True))
    for grouped in (Evaluation.by_brightness, Evaluation.by_yaw):
        for group, score in grouped(ours).items():
            yield _group_row(
                f"{score.faces} faces with {group}", score, *(grouped(each)[group] for each in peer)
            )


def _finder(bench: Bench, **settings: Any) -> Finder:
    settings |= {name: value for name, value in bench.settings.items() if name != "smoothing"}
    return lambda image: [face.points for face in aomtrack.find_faces(image, **settings)]


def _score_rows(
    title: str, ours: Score, peer: Score | None, found: Target | None, error: Target | None
) -> Iterator[Row]:
    peer_found = peer.found / peer.faces if peer else None
    yield Row(
        f"{title}: found", ours.found / ours.faces, "{:.1%}", found, peer_found, f"{ours.found}/{ours.faces}"
    )
    yield Row(f"{title}: NME", ours.mean, "{:.2f}", error, peer.mean if peer else None)
    yield Row(
        f"{title}: missed or over NME 8",
        ours.failure_rate,
        "{:.1%}",
        None,
        peer.failure_rate if peer else None,
    )


def _group_row(title: str, ours: Score, peer: Score | None = None) -> Row:
    peer_text = f"{peer.mean:.2f} ({peer.found / peer.faces:.1%} found)" if peer else None
    return Row(f"{title}: NME", ours.mean, "{:.2f}", None, peer_text, f"{ours.found / ours.faces:.1%} found")
