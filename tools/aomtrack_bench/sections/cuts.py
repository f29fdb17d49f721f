"""Letting go of a face at a cut, and finding the next.

A face is followed by another elsewhere, either at once or after an empty scene. Each face shows for 20
frames, so "never" means not within those. `face_then_none.mov` adds a real cut.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack.training.evaluation import on_same_face
from aomtrack_bench.bench import Bench, compare
from aomtrack_bench.footage.scene import FRAME_RATE, Placement, Scene, Sprite
from aomtrack_bench.runs import Run, Shot, delay
from aomtrack_bench.scores import delay_row
from aomtrack_bench.sections.false_faces import CUT_TO_NO_FACE
from aomtrack_bench.table import Row

_PAIRS = 20
_SCENE_SECONDS = 2 / 3


def rows(bench: Bench) -> Iterator[Row]:
    pairs = bench.data.sample(list(itertools.pairwise(bench.data.portraits(_PAIRS + 1))))
    scenes = [
        bench.follow(cut, seed, *pair, gap)
        for seed, pair in enumerate(pairs)
        for gap in (0, (5 + 3 * seed % 40) / FRAME_RATE)
    ]
    everything = [bench.follow_clip(CUT_TO_NO_FACE), *scenes]
    yield compare(
        f"Frames for which a face outlasts a cut, at worst of {len(everything)}", everything, _stale, "{}"
    )
    yield compare(
        "Frames with a report on no face", everything, lambda runs: sum(r.strays for r in runs), "{}"
    )
    yield delay_row("The next face", scenes, 0.5)
    yield compare("· the longest wait", scenes, lambda runs: max(map(delay, runs)), "{:.2f} s")


def cut(seed: int, first: Sprite, second: Sprite, gap: float) -> Iterator[Shot]:
    """A face, an empty scene for `gap` seconds, and then another face elsewhere."""
    scene, random = Scene(seed), np.random.default_rng(seed)
    elsewhere = Placement(random.choice([130, 510]), random.uniform(150, 330), random.uniform(80, 200))
    for here, there, seconds in (
        (Placement(), None, _SCENE_SECONDS),
        (None, None, gap),
        (None, elsewhere, _SCENE_SECONDS),
    ):
        scene.cut()
        yield from scene.hold(seconds, (first, here), (second, there))


def _stale(runs: Sequence[Run]) -> float:
    """The longest that a report stays where the first face was, after the cut."""

    def lingering(run: Run) -> int:
        cut = int(run.present[:, 0].argmin())
        stays = (on_same_face(report.points, run.truth[cut - 1, 0]).any() for report in run.reports[cut:])
        return len(list(itertools.takewhile(bool, stays)))

    return max(map(lingering, runs))
