"""Hard cases: frames within NME 8, with hidden points counted"""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from aomtrack_bench.bench import Bench
from aomtrack_bench.footage import occluders
from aomtrack_bench.footage.scene import FRAME_SIZE, Placement, Scene, Sprite
from aomtrack_bench.runs import Shot
from aomtrack_bench.sections.moved import held_row
from aomtrack_bench.table import Row, at_least

HELD = at_least(0.95)
APPROACH_FRAMES, SCORED_FRAMES = 15, 25
"""Each case eases in from a clear face, and only what follows is scored."""

EDGES = {"left": (0, -1), "right": (0, 1), "top": (1, -1), "bottom": (1, 1)}
_FRAMES = range(APPROACH_FRAMES + SCORED_FRAMES)

Case = Callable[[int, Sprite], Iterator[Shot]]


def _eased(frame: int) -> float:
    return math.sin(math.pi / 2 * min(frame / APPROACH_FRAMES, 1)) ** 2


def _swaying(frame: int, place: Placement) -> Placement:
    return place._replace(x=place.x + 0.15 * place.width * math.sin(frame / 5), roll=6 * math.sin(frame / 7))


def off_edge(seed: int, face: Sprite, *, axis: int, sign: int) -> Iterator[Shot]:
    """A third of the landmarks' box leaves the frame, and the face slides along the edge."""
    scene = Scene(seed)
    extent = np.ptp(face.points_at(Placement())[:, axis])
    travel = sign * (FRAME_SIZE[axis] / 2 - extent / 6)
    for frame in _FRAMES:
        centre = np.array(FRAME_SIZE) / 2
        centre[axis] += travel * _eased(frame)
        centre[1 - axis] += 20 * math.sin(frame / 5)
        yield scene.shoot((face, Placement(*centre)))


def sized(seed: int, face: Sprite, *, start: float, end: float, size: tuple[int, int]) -> Iterator[Shot]:
    scene = Scene(seed, size)
    for frame in _FRAMES:
        width = start * (end / start) ** _eased(frame)
        yield scene.shoot((face, _swaying(frame, Placement(size[0] / 2, size[1] / 2, width))))


def in_glasses(seed: int, face: Sprite, *, tint: float) -> Iterator[Shot]:
    scene, wearer = Scene(seed), occluders.with_glasses(face, tint)
    return (scene.shoot((wearer, _swaying(frame, Placement()))) for frame in _FRAMES)


def behind_hand(seed: int, face: Sprite, *, path: Callable[[int], tuple[float, float]]) -> Iterator[Shot]:
    """`path` gives the hand's offset from the middle of the frame, in face widths."""
    scene, hand, rest = Scene(seed), occluders.hand(face), Placement()
    for frame in _FRAMES:
        x, y = path(frame)
        yield scene.shoot(
            (face, _swaying(frame, rest)), (hand, Placement(rest.x + x * rest.width, rest.y + y * rest.width))
        )


CASES: dict[str, dict[str, Case]] = {
    "A third out of the frame": {
        name: functools.partial(off_edge, axis=axis, sign=sign) for name, (axis, sign) in EDGES.items()
    },
    "50 px wide": {
        "shrinking to 50 px at 480p": functools.partial(sized, start=90, end=50, size=FRAME_SIZE),
        "50 px from the start at 360p": functools.partial(sized, start=50, end=50, size=(640, 360)),
    },
    "1,000 px wide": {"1,000 px": functools.partial(sized, start=1000, end=1000, size=(1600, 1440))},
    "Behind glasses": {
        "thick frames": functools.partial(in_glasses, tint=0.1),
        "sunglasses": functools.partial(in_glasses, tint=0.85),
    },
    "Behind a hand": {
        "a hand passes": functools.partial(behind_hand, path=lambda frame: (-1.65 + 0.06 * frame, 0.2)),
        "a hand over the mouth": functools.partial(
            behind_hand, path=lambda frame: (0, 1.5 - 0.8 * _eased(frame))
        ),
        "a hand over an eye": functools.partial(
            behind_hand, path=lambda frame: (1.2 - 0.85 * _eased(frame), 0.2)
        ),
    },
}


def rows(bench: Bench) -> Iterator[Row]:
    for title, cases in CASES.items():
        everything = []
        for name, case in cases.items():
            races = [bench.follow(case(seed, face)) for seed, face in enumerate(bench.portraits)]
            everything += races
            yield held_row(bench, name, races, start=APPROACH_FRAMES, detail=True)
        yield held_row(bench, title, everything, HELD, start=APPROACH_FRAMES)
