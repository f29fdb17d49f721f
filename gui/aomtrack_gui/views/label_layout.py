"""Places labels beside their faces, so that none covers another label or a face."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF, QSizeF


class Placement(NamedTuple):
    choice: int
    """Which of the label's sizes fitted."""
    rect: QRectF


def place_labels(
    boxes: NDArray[np.float64],
    sizes: Sequence[Sequence[QSizeF]],
    within: QRectF,
    gap: float,
) -> list[Placement | None]:
    """Greedy placement: below each face, or else above, right or left of it.

    `boxes` is (n, 4) left, top, right and bottom, the most important face first. `sizes` has each label's
    forms, the preferred one first. A label with no free place gets None.
    """
    count = len(boxes)
    obstacles = np.zeros((2 * count, 4))  # The faces, and then the labels so far.
    obstacles[:count] = boxes
    placements: list[Placement | None] = []
    for index, (box, forms) in enumerate(zip(boxes.tolist(), sizes, strict=True)):
        candidates = np.array([each for size in forms for each in _candidates(box, size, within, gap)])
        left, top, right, bottom = candidates.T[..., None]
        others = obstacles.T
        overlaps = (left < others[2]) & (right > others[0]) & (top < others[3]) & (bottom > others[1])
        free = np.flatnonzero(~overlaps.any(axis=1))
        if not len(free):
            placements.append(None)
            continue
        x0, y0, x1, y1 = obstacles[count + index] = candidates[free[0]].tolist()
        placements.append(
            Placement(free[0] * len(forms) // len(candidates), QRectF(x0, y0, x1 - x0, y1 - y0))
        )
    return placements


def _candidates(box: Sequence[float], size: QSizeF, within: QRectF, gap: float) -> list[tuple[float, ...]]:
    left, top, right, bottom = box
    width, height = size.width(), size.height()
    middle_x, middle_y = (left + right - width) / 2, (top + bottom - height) / 2
    min_x, min_y, max_x, max_y = within.left(), within.top(), within.right() - width, within.bottom() - height
    corners = (
        (middle_x, bottom + gap),
        (middle_x, top - gap - height),
        (right + gap, middle_y),
        (left - gap - width, middle_y),
    )
    inside = [(min(max(x, min_x), max_x), min(max(y, min_y), max_y)) for x, y in corners]
    return [(x, y, x + width, y + height) for x, y in inside]
