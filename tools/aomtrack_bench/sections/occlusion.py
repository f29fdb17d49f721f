"""Moved photos that are partly hidden. Hidden points count in the error.

Each case eases in over 15 frames, and the next 25 are scored. Hidden points count. The glasses and hands are
drawn.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from aomtrack_bench.bench import Bench, compare
from aomtrack_bench.footage import occluders
from aomtrack_bench.footage.scene import FRAME_SIZE, Placement, Scene, Sprite
from aomtrack_bench.runs import Shot, share_held
from aomtrack_bench.sections.moved import PORTRAITS
from aomtrack_bench.table import Row

APPROACH_FRAMES, SCORED_FRAMES = 15, 25
"""Each case eases in from a clear face, and only what follows is scored."""

_EDGES = {"left": (0, -1), "right": (0, 1), "top": (1, -1), "bottom": (1, 1)}
_FRAMES = range(APPROACH_FRAMES + SCORED_FRAMES)


def _eased(frame: int) -> float:
    return math.sin(math.pi / 2 * min(frame / APPROACH_FRAMES, 1)) ** 2


def _swaying(frame: int, place: Placement) -> Placement:
    return place._replace(x=place.x + 0.15 * place.width * math.sin(frame / 5), roll=6 * math.sin(frame / 7))


def off_edge(seed: int, face: Sprite, axis: int, sign: int) -> Iterator[Shot]:
    """A third of the landmarks' box leaves the frame, and slides along the edge."""
    scene = Scene(seed)
    extent = np.ptp(face.points_at(Placement())[:, axis])
    travel = sign * (FRAME_SIZE[axis] / 2 - extent / 6)
    for frame in _FRAMES:
        centre = np.array(FRAME_SIZE) / 2
        centre[axis] += travel * _eased(frame)
        centre[1 - axis] += 20 * math.sin(frame / 5)
        yield scene.shoot((face, Placement(*centre)))


def in_glasses(seed: int, face: Sprite, tint: float) -> Iterator[Shot]:
    scene, wearer = Scene(seed), occluders.with_glasses(face, tint)
    return (scene.shoot((wearer, _swaying(frame, Placement()))) for frame in _FRAMES)


def behind_hand(seed: int, face: Sprite, path: Callable[[int], tuple[float, float]]) -> Iterator[Shot]:
    """`path` gives the hand's offset from the middle of the frame, in face widths."""
    scene, hand, rest = Scene(seed), occluders.hand(face), Placement()
    for frame in _FRAMES:
        x, y = path(frame)
        yield scene.shoot(
            (face, _swaying(frame, rest)), (hand, Placement(rest.x + x * rest.width, rest.y + y * rest.width))
        )


CASES: dict[str, tuple[Any, ...]] = {
    **{f"A third beyond the {name} edge": (off_edge, *edge) for name, edge in _EDGES.items()},
    "Thick glasses": (in_glasses, 0.1),
    "Sunglasses": (in_glasses, 0.85),
    "A hand passes": (behind_hand, lambda frame: (-1.65 + 0.06 * frame, 0.2)),
    "A hand over the mouth": (behind_hand, lambda frame: (0, 1.5 - 0.8 * _eased(frame))),
    "A hand over an eye": (behind_hand, lambda frame: (1.2 - 0.85 * _eased(frame), 0.2)),
}
"""The footage, and its arguments after the seed and the face."""


def rows(bench: Bench) -> Iterator[Row]:
    faces = bench.data.sample(bench.data.portraits(PORTRAITS))
    for title, (footage, *more) in CASES.items():
        races = [bench.follow(footage, seed, face, *more) for seed, face in enumerate(faces)]
        yield compare(
            f"{title}: frames within NME 8", races, lambda r: share_held(r, APPROACH_FRAMES), "{:.1%}"
        )
