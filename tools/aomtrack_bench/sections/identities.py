"""Several faces"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack.training.evaluation import matching_face
from aomtrack_bench.bench import OURS, Bench, compare
from aomtrack_bench.footage import occluders
from aomtrack_bench.footage.scene import FRAME_RATE, Placement, Scene, Sprite
from aomtrack_bench.runs import NO_ID, Run, Shot, share_held
from aomtrack_bench.sections.empty import delay_rows
from aomtrack_bench.table import Row, at_least, at_most

CLIPS = ("three_faces.avi", "beard_two_faces.mp4")
MAX_FACES = 4
_WIDTH = 120.0
_CROSSING_FRAMES, _SETTLING_FRAMES = 50, 15
_HIDDEN = slice(_SETTLING_FRAMES, _SETTLING_FRAMES + FRAME_RATE - 1)


def rows(bench: Bench) -> Iterator[Row]:
    real = [bench.follow_clip(name, MAX_FACES) for name in CLIPS]
    for name, each in zip(CLIPS, real, strict=True):
        run = each[OURS]
        ids = len({face_id for report in run.reports for face_id in report.ids})
        note = f"{np.isfinite(run.errors).sum() / run.present.sum():.1%} reported, {ids} ids in all"
        yield Row(f"{name}: faces within NME 8", share_held([run]), "{:.1%}", note=note)
    yield Row(
        "Changes of id on those clips", sum(id_changes(each[OURS]) for each in real), "{:.0f}", at_most(0)
    )

    crossing, hiding, arriving = (
        [bench.follow(scene(seed, *pair), MAX_FACES) for seed, pair in enumerate(bench.portrait_pairs)]
        for scene in (cross, hide, arrive)
    )
    for title, races in (("crossing", crossing), ("one hides for a second", hiding)):
        kept = [_kept_ids(each[OURS]) for each in races]
        yield Row(
            f"Pairs with both ids kept: {title}",
            float(np.mean(kept)),
            "{:.1%}",
            at_least(1),
            note=f"of {len(kept)}",
        )
    yield compare(
        "Frames in which the hidden face is still reported, at worst", hiding, _stuck, "{:.0f}", at_most(1)
    )
    everything = real + crossing + hiding + arriving
    yield compare("Frames with two tracks on one face", everything, _doubles, "{:.0f}", at_most(0))
    yield from delay_rows("a newcomer", arriving, FRAME_RATE)


def cross(seed: int, behind: Sprite, ahead: Sprite) -> Iterator[Shot]:
    """Two faces change sides, and one wholly hides the other on the way."""
    scene = Scene(seed)
    for frame in range(-_SETTLING_FRAMES, _CROSSING_FRAMES + 2 * _SETTLING_FRAMES):
        offset = 190 * math.cos(math.pi * np.clip(frame / _CROSSING_FRAMES, 0, 1))
        yield scene.shoot(
            (behind, Placement(320 - offset, 230, _WIDTH)),
            (ahead, Placement(320 + offset, 250, 1.1 * _WIDTH)),
        )


def hide(seed: int, bystander: Sprite, hider: Sprite) -> Iterator[Shot]:
    """A board covers one face, which drifts by half its width meanwhile."""
    scene, board = Scene(seed), occluders.board(seed)
    for frame in range(_HIDDEN.stop + FRAME_RATE):
        place = Placement(400 + _WIDTH / 2 * frame / FRAME_RATE, 240, _WIDTH)
        cover = place if _HIDDEN.start <= frame < _HIDDEN.stop else None
        yield scene.shoot((bystander, Placement(140, 240, _WIDTH)), (hider, place), (board, cover))


def arrive(seed: int, host: Sprite, newcomer: Sprite) -> Iterator[Shot]:
    """A second face of any size appears, at a moment that differs from seed to seed."""
    scene, random = Scene(seed), np.random.default_rng(seed)
    place = Placement(random.uniform(400, 520), random.uniform(130, 350), random.uniform(60, 180))
    for frame in range(-_SETTLING_FRAMES - int(random.integers(FRAME_RATE)), FRAME_RATE * 3 // 2):
        yield scene.shoot((host, Placement(150, 240, _WIDTH)), (newcomer, place if frame >= 0 else None))


def _kept_ids(run: Run) -> bool:
    before, after = run.ids[_SETTLING_FRAMES - 1], run.ids[-1]
    return NO_ID not in before and np.array_equal(before, after)


def id_changes(run: Run) -> int:
    """The order of a reference's faces is no identity, so follow each by its place from frame to frame."""
    changes, last_ids = 0, run.ids[0]
    for frame, (before, now) in enumerate(itertools.pairwise(run.truth), start=1):
        earlier = [matching_face(before, face) for face in now]
        expected = np.array([NO_ID if index is None else last_ids[index] for index in earlier])
        seen = run.ids[frame]
        changes += int(np.sum((seen != NO_ID) & (expected != NO_ID) & (seen != expected)))
        last_ids = np.where(seen == NO_ID, expected, seen)
    return changes


def _stuck(runs: Sequence[Run]) -> float:
    return max(int(np.isfinite(run.errors[_HIDDEN, 1]).sum()) for run in runs)


def _doubles(runs: Sequence[Run]) -> float:
    return sum(run.doubles for run in runs)
