"""Whether people are told apart, and known when they return. MediaPipe has no ids.

The people are the second 33 of the studio's 66, by number; only the first 33 may be used for training or
tuning. Each shows for 1 s against a plain wall. A trial fails if a face is not found, or if any one frame has
the wrong id. A long gap has every frame for 1 s, and then ten frames spread over the rest. A dissolve fails
if any frame of the second person alone has an id of the first. The photos are from one sitting in one light,
so they do not test a return on another day. Memory is what Python's allocator traces while "common" faces
pass one at a time.
"""

import gc
import tracemalloc
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import aomtrack
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import Bench
from aomtrack_bench.footage.scene import FRAME_RATE, NOISE, Placement, Sprite
from aomtrack_bench.footage.studio import FACE_WIDTH, Person, people, studio
from aomtrack_bench.runs import NO_ID, Run, Shot
from aomtrack_bench.scores import success_row
from aomtrack_bench.sections.framing import reframed
from aomtrack_bench.table import OURS, Row, single

HERE, THERE = Placement(170, 240, FACE_WIDTH), Placement(170 + 2.5 * FACE_WIDTH, 240, FACE_WIDTH)
VISIT_SECONDS = 1.0

_STRANGERS_EACH = 2
_FILMED_SECONDS, _SPARSE_FRAMES = 1.0, 10  # A long gap has every frame at first, and then only a few.
_PASSING_FRAMES = 10
_SHOT_FRAMES, _DISSOLVE_FRAMES = 24, 15


def rows(bench: Bench) -> Iterator[Row]:
    cast = people(bench.data)
    yield from _stranger_rows(bench, cast)
    yield from _edit_rows(bench, cast)
    yield from _return_rows(bench, cast)
    yield _memory_row(bench)


def visits(seed: int, first: Sprite, second: Sprite, gap: float, place: Placement) -> Iterator[Shot]:
    """One face, `gap` seconds of empty picture, and then another face at `place`."""
    scene = studio(seed)
    yield from scene.hold(VISIT_SECONDS, (first, HERE), (second, None))
    yield from scene.hold(min(gap, _FILMED_SECONDS), (first, None), (second, None))
    for _ in range(_SPARSE_FRAMES if gap > _FILMED_SECONDS else 0):
        scene.skip((gap - _FILMED_SECONDS) / _SPARSE_FRAMES - 1 / FRAME_RATE)
        yield scene.shoot((first, None), (second, None))
    yield from scene.hold(VISIT_SECONDS, (first, None), (second, place))


def ids_of(run: Run, face: int) -> set[int]:
    """Every id that was reported on a true face."""
    return set(run.ids[:, face].tolist()) - {NO_ID}


def told_apart(run: Run) -> bool:
    """Both faces are found, and no frame gives one the other's id."""
    first, second = ids_of(run, 0), ids_of(run, 1)
    return bool(first and second and not first & second)


def recognised(run: Run) -> bool:
    """Both faces are found, and every frame gives them the same id."""
    return len(ids_of(run, 0)) == 1 and ids_of(run, 0) == ids_of(run, 1)


def _stranger_rows(bench: Bench, cast: Sequence[Person]) -> Iterator[Row]:
    pairs = [
        (person.neutral, cast[(index + step) % len(cast)].neutral)
        for index, person in enumerate(cast)
        for step in range(1, _STRANGERS_EACH + 1)
    ]
    for title, gap, place in (
        ("in the same place, after a cut", 0, HERE),
        ("in the same place, after 1 s", 1, HERE),
        ("2.5 face widths away, after 1 s", 1, THERE),
    ):
        runs = [bench.alone(visits, seed, *pair, gap, place) for seed, pair in enumerate(pairs)]
        yield success_row(f"A stranger {title}: a new id", [told_apart(run) for run in runs])


def _edit_rows(bench: Bench, cast: Sequence[Person]) -> Iterator[Row]:
    """From one person's photo to the next person's, each in any of their five poses."""
    random = np.random.default_rng(0)
    for title, each, frames, turned in (
        ("a cut between any two poses", 6, 0, True),
        ("a dissolve of 0.5 s", 2, _DISSOLVE_FRAMES, False),
        ("a dissolve of 0.5 s between any two poses", 3, _DISSOLVE_FRAMES, True),
    ):
        trials = [
            [random.choice(np.array(one.views)) if turned else one.front for one in pair]
            for step in range(1, each + 1)
            for pair in zip(cast, [*cast[step:], *cast[:step]], strict=True)
        ]
        runs = [
            bench.track(_edit(seed, first, second, frames)) for seed, (first, second) in enumerate(trials)
        ]
        yield success_row(f"A stranger after {title}: a new id", list(map(_has_new_id, runs)))


def _edit(seed: int, first: Path, second: Path, frames: int) -> Iterator[Shot]:
    before, after, random = read_image(first), read_image(second), np.random.default_rng(seed)
    shares = np.r_[[0] * _SHOT_FRAMES, np.arange(1, frames + 1) / (frames + 1), [1] * _SHOT_FRAMES]
    for frame, share in enumerate(shares.tolist()):
        grain = NOISE * random.standard_normal((*before.shape[:2], 1), np.float32)
        image = cv2.addWeighted(before, 1 - share, after, share, 0) + grain
        yield Shot(np.clip(image + 0.5, 0, 255).astype(np.uint8), frame / FRAME_RATE)


def _has_new_id(run: Run) -> bool:
    """In every frame that shows the second person alone."""
    first, second = (
        {face_id for report in reports for face_id in report.ids}
        for reports in (run.reports[:_SHOT_FRAMES], run.reports[-_SHOT_FRAMES:])
    )
    return bool(first and second and not first & second)


def _return_rows(bench: Bench, cast: Sequence[Person]) -> Iterator[Row]:
    for title, gap in (("5 s", 5), ("5 minutes", 300)):
        runs = [bench.alone(visits, n, each.neutral, each.smiling, gap, THERE) for n, each in enumerate(cast)]
        yield success_row(
            f"Back after {title}, elsewhere and smiling: the same id", list(map(recognised, runs))
        )

    run = bench.alone(_procession, cast)
    seen = [set(ids.tolist()) - {NO_ID} for ids in np.split(run.ids[run.present], 2 * len(cast))]
    first, again = seen[: len(cast)], seen[len(cast) :]
    own = [one | other for one, other in zip(first, again, strict=True)]
    merged = sum(any(ids & other for other in own if other is not ids) for ids in own)
    same = [len(one) == 1 and one == other for one, other in zip(first, again, strict=True)]
    yield success_row("Everyone passes in turn, and then again smiling: the same id", same)
    yield single("· people who share an id with another", merged, "{}")


def _procession(cast: Sequence[Person]) -> Iterator[Shot]:
    scene = studio(0)
    for face, place in [(each.neutral, HERE) for each in cast] + [(each.smiling, THERE) for each in cast]:
        yield from scene.hold(VISIT_SECONDS, (face, place))
        yield from scene.hold(0.2, (face, None))


def _memory_row(bench: Bench) -> Row:
    """What the tracker has allocated and still holds, after each third of a long line of people."""
    faces = bench.data.sample(next(iter(bench.data.face_sets.values())))
    tracker, megabytes = bench.new_tracker(), {}
    tracemalloc.start()
    try:
        for count, face in enumerate(faces, start=1):
            _pass_by(tracker, reframed(face, FACE_WIDTH).image)
            if count % max(len(faces) // 3, 1) == 0:
                gc.collect()
                megabytes[count] = tracemalloc.get_traced_memory()[0] / 1e6
    finally:
        tracemalloc.stop()
    measure = f"Memory held after {', '.join(map(str, megabytes))} people"
    return Row(measure, {OURS: ", ".join(f"{each:.1f}" for each in megabytes.values()) + " MB"})


def _pass_by(tracker: "aomtrack.Tracker", image: np.ndarray) -> None:
    for _ in range(_PASSING_FRAMES):
        tracker.update(image)
    tracker.update(np.zeros_like(image))
