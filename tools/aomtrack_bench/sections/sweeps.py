"""Heads that turn from the front to full profile.

Eight people turn to each side, at five tilts, in steps of 15° with six updates at each. The angles are those
that they were asked to take, so the tolerance is wide. Held means exactly one face. The peer's yaw is from
its mesh's 3D points.

The photos were taken with a long lens, and one column gives the tracker about the true one.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import UPDATES_ON_A_PHOTO, Bench
from aomtrack_bench.data import Data
from aomtrack_bench.footage.scene import FRAME_RATE
from aomtrack_bench.runs import Report, Shot
from aomtrack_bench.scores import share
from aomtrack_bench.table import Row, row

PANS = range(0, 91, 15)
YAW_TOLERANCE = 30
_FOV = 15  # Degrees, roughly: the camera was 2 m away, and a head is a third of the picture's width.
_TOLD = f"`Tracker(fov={_FOV})`"


def rows(bench: Bench) -> Iterator[Row]:
    sweeps = sweep_photos(bench.data)
    races = [
        bench.follow(slideshow, photos) | {_TOLD: bench.alone(slideshow, photos, fov=_FOV)}
        for _, photos in sweeps
    ]
    for step, pan in list(enumerate(PANS))[2:]:
        last = (step + 1) * UPDATES_ON_A_PHOTO - 1
        held = {
            name: share(
                [
                    _right(each[name].reports[last], side * pan)
                    for (side, _), each in zip(sweeps, races, strict=True)
                ]
            )
            for name in races[0]
        }
        yield row(f"At {pan}°: held, with yaw right to {YAW_TOLERANCE}°, of {len(races)}", held, "{:.0%}")


def sweep_photos(data: Data) -> Sequence[tuple[int, list[Path]]]:
    """For each person, tilt and side: the sign of the yaw, and the photos from the front outwards."""
    fronts = data.sample(sorted((data.folder / "sweeps").glob("*_pan+00.jpg")))
    return [
        (side, [front.with_name(front.name.replace("pan+00", f"pan{side * pan:+03}")) for pan in PANS])
        for front, side in itertools.product(fronts, (1, -1))
    ]


def slideshow(photos: Sequence[Path]) -> Iterator[Shot]:
    images = (image for image in map(read_image, photos) for _ in range(UPDATES_ON_A_PHOTO))
    return (Shot(image, frame / FRAME_RATE) for frame, image in enumerate(images))


def _right(report: Report, yaw: float) -> bool:
    return len(report.points) == 1 and abs(report.angles(0)[1] - yaw) <= YAW_TOLERANCE
