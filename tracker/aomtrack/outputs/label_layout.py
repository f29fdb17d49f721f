"""Places labels beside their faces, so that none covers another label or a face."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aomtrack.landmarks import Points

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Size = tuple[float, float]

_BRIDGE, _CHIN = 27, 8
_FOREHEAD = 0.6
"""Its height, as a share of the distance between those. The points end at the brows."""


class Placement(NamedTuple):
    choice: int
    """Which of the label's sizes fitted."""
    box: Box


def with_forehead(box: Box, points: Points) -> Box:
    """The box round these points, grown towards the top of the head, however that is rolled."""
    (left, top, right, bottom), (across, down) = box, (points[_BRIDGE] - points[_CHIN]).tolist()
    across, down = _FOREHEAD * across, _FOREHEAD * down
    return left + min(across, 0), top + min(down, 0), right + max(across, 0), bottom + max(down, 0)


def place_labels(
    faces: Sequence[Box], sizes: Sequence[Sequence[Size]], within: Box, gap: float
) -> list[Placement | None]:
    """Greedy placement: below each face, or else above, right or left of it.

    The most important face comes first. `sizes` has each label's forms, the preferred one first. A label
    with no free place gets None.
    """
    obstacles, placements = list(faces), list[Placement | None]()
    for face, forms in zip(faces, sizes, strict=True):
        free = (
            Placement(choice, box)
            for choice, size in enumerate(forms)
            for box in _beside(face, size, within, gap)
            if not _overlaps(box, obstacles)
        )
        placements.append(found := next(free, None))
        if found:
            obstacles.append(found.box)
    return placements


def _overlaps(box: Box, others: Sequence[Box]) -> bool:
    left, top, right, bottom = box
    return any(left < x1 and x0 < right and top < y1 and y0 < bottom for x0, y0, x1, y1 in others)


def _beside(face: Box, size: Size, within: Box, gap: float) -> Iterator[Box]:
    (left, top, right, bottom), (width, height), (min_x, min_y, max_x, max_y) = face, size, within
    middle_x, middle_y = (left + right - width) / 2, (top + bottom - height) / 2
    for x, y in (
        (middle_x, bottom + gap),
        (middle_x, top - gap - height),
        (right + gap, middle_y),
        (left - gap - width, middle_y),
    ):
        x, y = min(max(x, min_x), max_x - width), min(max(y, min_y), max_y - height)
        yield x, y, x + width, y + height
