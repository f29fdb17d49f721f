"""Jitter on the real clips: raw against raw, and smoothed against smoothed."""

from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack.landmarks import jitter
from aomtrack_bench.bench import PEER, TRACKER, Bench
from aomtrack_bench.runs import Race
from aomtrack_bench.sections.clips import SINGLE_FACE
from aomtrack_bench.table import Row, row

_REFERENCE = "FaceMesh (the reference)"
_UNSMOOTHED_PEER_FACES = 2  # Face Landmarker has no other way to turn its smoothing off.


def rows(bench: Bench) -> Iterator[Row]:
    races = [
        bench.follow(bench.data.clip, name, peer_faces=_UNSMOOTHED_PEER_FACES, smoothing=0)
        for name in SINGLE_FACE
    ]
    raw = _jitters(races)
    yield row("Jitter with no smoothing", raw, "{:.2f}")
    yield row(
        "· ours over theirs", {name: raw[TRACKER] / raw[name] for name in raw if name != TRACKER}, "{:.2f}"
    )
    smoothed = _jitters([bench.follow_clip(name) for name in SINGLE_FACE])
    yield row(
        "Jitter with default smoothing", {n: smoothed[n] for n in (TRACKER, PEER) if n in smoothed}, "{:.2f}"
    )


def _jitters(races: Sequence[Race]) -> dict[str, float]:
    """Means over the clips, on the frames in which every contender has the face."""
    values: dict[str, list[float]] = {}
    for runs in races:
        tracks = {name: run.points[:, 0] for name, run in runs.items()} | {
            _REFERENCE: runs[TRACKER].truth[:, 0]
        }
        shared = np.isfinite(sum(tracks.values()))
        for name, track in tracks.items():
            values.setdefault(name, []).append(jitter(np.where(shared, track, np.nan)))
    return {name: float(np.mean(each)) for name, each in values.items()}
