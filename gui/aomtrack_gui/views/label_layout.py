"""Places labels beside their faces, so that none covers another label or a face."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PyQt6.QtCore import QRectF, QSizeF


class Placement(NamedTuple):
    choice: int
    """Which of the label's sizes fitted."""
    rect: QRectF


def place_labels(
    faces: Sequence[QRectF], sizes: Sequence[Sequence[QSizeF]], within: QRectF, gap: float
) -> list[Placement | None]:
    """Greedy placement: below each face, or else above, right or left of it.

    The most important face comes first. `sizes` has each label's forms, the preferred one first. A label
    with no free place gets None.
    """
    obstacles, placements = list(faces), list[Placement | None]()
    for face, forms in zip(faces, sizes, strict=True):
        candidates = (
            Placement(choice, rect)
            for choice, size in enumerate(forms)
            for rect in _beside(face, size, within, gap)
        )
        placements.append(
            found := next(
                (each for each in candidates if not any(map(each.rect.intersects, obstacles))), None
            )
        )
        if found:
            obstacles.append(found.rect)
    return placements


def _beside(face: QRectF, size: QSizeF, within: QRectF, gap: float) -> Iterator[QRectF]:
    (left, top, right, bottom), width, height = face.getCoords(), size.width(), size.height()
    middle_x, middle_y = (left + right - width) / 2, (top + bottom - height) / 2
    min_x, min_y, max_x, max_y = within.adjusted(0, 0, -width, -height).getCoords()
    for x, y in (
        (middle_x, bottom + gap),
        (middle_x, top - gap - height),
        (right + gap, middle_y),
        (left - gap - width, middle_y),
    ):
        yield QRectF(min(max(x, min_x), max_x), min(max(y, min_y), max_y), width, height)
