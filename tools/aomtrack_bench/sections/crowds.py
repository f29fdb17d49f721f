"""Many faces, small faces and newcomers.

The faces stand in a grid. A newcomer appears beside a tracked face, at a random place and moment. In the last
two rows the small faces are 55 px and the large ones 85 px.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack_bench.bench import TRACKER, Bench, compare
from aomtrack_bench.footage.crowd import Layers, grid
from aomtrack_bench.footage.scene import FRAME_RATE, FULL_HD, HD, Placement, Scene, Sprite
from aomtrack_bench.runs import Report, Run, Shot
from aomtrack_bench.scores import delay_row
from aomtrack_bench.table import Row

LARGE_PHOTO = (4000, 3000)
Size = tuple[int, int]

_VIDEOS = (
    ("A 3×3 call in 720p, 90 px faces", 9, 3, HD, 90),
    ("An audience in 1080p, 80 px faces", 64, 11, FULL_HD, 80),
    ("An audience in 1080p, 40 px faces", 64, 11, FULL_HD, 40),
)
_PHOTOS = (
    ("A 4000×3000 photo, 200 px faces", 24, 6, LARGE_PHOTO, 200),
    ("A 4000×3000 photo, 32 px faces", 48, 8, LARGE_PHOTO, 32),
    ("A 640×480 photo, 32 px faces", 48, 8, (640, 480), 32),
)
"""A title, the number of faces, the columns, the frame's size and the faces' width."""
_SECONDS = 2
_NEWCOMERS = 16
_HOST = Placement(300, 540, 200)


def rows(bench: Bench) -> Iterator[Row]:
    for title, count, columns, size, width in _VIDEOS:
        layers = grid(bench.data.portraits(count), columns, size, width)
        runs = bench.follow(crowd, f"{count}-at-{width}", layers, size, peer_faces=count)
        yield compare(f"{title}: followed after {_SECONDS} s, of {count}", [runs], _found_last, "{}")
    for title, count, columns, size, width in _PHOTOS:
        photo = Scene(0, size).shoot(*grid(bench.data.portraits(count), columns, size, width))
        runs = bench.look([photo], peer_faces=count)
        del runs[TRACKER]  # It spreads its search over seconds.
        yield compare(f"{title}: found, of {count}", [runs], _found_last, "{}")

    host, *others = bench.data.portraits(_NEWCOMERS + 1)
    for width, limit in ((40, 2), (200, 0.5)):
        races = [
            bench.follow(arrival, seed, host, face, width, limit, peer_faces=2)
            for seed, face in enumerate(bench.data.sample(others))
        ]
        yield delay_row(f"A {width} px newcomer in 1080p", races, limit)
    yield _limit_row(bench, 9, 3, HD, max_faces=4)
    yield _limit_row(bench, 72, 12, FULL_HD, max_faces=64)


def crowd(_name: str, layers: Layers, size: Size) -> Iterator[Shot]:
    """The name is for the overlay's file."""
    return Scene(0, size).hold(_SECONDS, *layers)


def arrival(seed: int, host: Sprite, newcomer: Sprite, width: float, seconds: float) -> Iterator[Shot]:
    """A second face appears beside a tracked one, at a place and a moment that the seed picks."""
    scene, random = Scene(seed, FULL_HD), np.random.default_rng(seed)
    x, y = random.uniform((700, 200), (1720, 880))
    yield from scene.hold(random.uniform(0.5, 2), (host, _HOST), (newcomer, None))
    yield from scene.hold(seconds + 1 / FRAME_RATE, (host, _HOST), (newcomer, Placement(x, y, width)))


def _found_last(runs: Sequence[Run]) -> float:
    return int(Run(runs[0].reports[-1:], runs[0].truths[-1:]).found.sum())


def _limit_row(bench: Bench, count: int, columns: int, size: Size, max_faces: int) -> Row:
    """As many faces as the limit are clearly larger than the rest, and they come into view last."""
    large = np.random.default_rng(0).permutation(count) < max_faces
    layers = grid(bench.data.portraits(count), columns, size, np.where(large, 85, 55).tolist())
    scene, tracker = Scene(0, size), bench.new_tracker(max_faces=max_faces)
    for shown in ([layer for layer, late in zip(layers, large, strict=True) if not late], layers):
        for shot in scene.hold(2 * _SECONDS, *shown):
            faces = tracker.update(shot.image, shot.time)
    found = Run([Report.of(faces, np.nan)], [shot.truth]).found[0]
    cell = f"{found[large].sum()} large, {found[~large].sum()} small; `left_out` {tracker.left_out}"
    return Row(
        f"{max_faces} large faces join {count - max_faces} small, with `max_faces={max_faces}`",
        {TRACKER: cell},
    )
