"""Many faces in one frame."""

from collections.abc import Sequence

import numpy as np

from aomtrack_bench.footage.scene import Placement, Sprite

Layers = list[tuple[Sprite, Placement]]


def grid(
    faces: Sequence[Sprite], columns: int, size: tuple[int, int], widths: float | Sequence[float]
) -> Layers:
    """Each face in the middle of its own cell, row by row."""
    cell = np.divide(size, (columns, -(-len(faces) // columns)))
    centres = (cell * (np.array(divmod(index, columns)[::-1]) + 0.5) for index in range(len(faces)))
    return [
        (face, Placement(x, y, width))
        for face, (x, y), width in zip(faces, centres, np.broadcast_to(widths, len(faces)), strict=True)
    ]
