"""The built-in detector: linear templates over a pyramid of orientation cells."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.protocol import FACE_WIDTH
from aomtrack.frames import read_window
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.templates import cell_map, match_templates
from aomtrack.kernels.window import Window
from aomtrack.model.detector import Detector
from aomtrack.model.layout import CELLS, LANES, PITCH, TEMPLATE_CELLS, TEMPLATE_DENSITY

SCALE_STEP = 1.26
CELLS_PER_RMS = TEMPLATE_DENSITY / PITCH
_OVERHANG = 2  # Cells by which a template may reach outside the frame.
_LARGE_STRIP, _SMALL_STRIP = (
    200_000,
    1_500,
)  # Positions: one bounds memory, the other a tracked frame's extra time.
_NEAR = 2.0  # In rms: how far a face that was just lost is looked for.


class Strip(NamedTuple):
    """A rectangle of one pyramid level."""

    corner: complex
    cell: float
    """Frame pixels to a cell."""
    rows: int
    """In patches of CELLS cells, as is `columns`."""
    columns: int

    @classmethod
    def covering(cls, corner: complex, cell: float, rows: float, columns: float) -> "Strip":
        """The smallest strip that has at least this many cells each way."""
        return cls(
            corner, cell, math.ceil(max(rows, TEMPLATE_CELLS) / CELLS), math.ceil(max(columns, LANES) / CELLS)
        )

    def cells(self, window: Window) -> NDArray[np.float32]:
        return cell_map(window, self.corner, complex(self.cell / PITCH), self.rows, self.columns)


@functools.lru_cache(maxsize=32)
def pyramid(
    height: int, width: int, min_face: float, most_positions: int = _LARGE_STRIP
) -> tuple[Strip, ...]:
    """Strips, from the smallest faces to the largest, that give the template every position once."""
    strips = []
    cell = min_face / FACE_WIDTH / CELLS_PER_RMS * math.sqrt(SCALE_STEP)
    while (TEMPLATE_CELLS - 2 * _OVERHANG) * cell <= min(height, width):
        rows, columns = height / cell + 2 * _OVERHANG, width / cell + 2 * _OVERHANG
        # Neighbouring strips overlap by a template, less one cell.
        tall = math.ceil((most_positions / columns + TEMPLATE_CELLS - 1) / CELLS) * CELLS
        for top in range(0, max(int(rows) - TEMPLATE_CELLS + 1, 1), tall - TEMPLATE_CELLS + 1):
            corner = complex(-_OVERHANG, top - _OVERHANG) * cell
            strips.append(Strip.covering(corner, cell, min(tall, int(rows) - top), int(columns)))
        cell *= SCALE_STEP
    return tuple(strips)


def window_for(frame: NDArray[np.uint8], strips: Sequence[Strip]) -> Window:
    """A window that holds these strips at the resolution of the finest."""
    near = [strip.corner - strip.cell * (1 + 1j) for strip in strips]
    far = [
        strip.corner + strip.cell * complex(strip.columns * CELLS + 1, strip.rows * CELLS + 1)
        for strip in strips
    ]
    step = max(int(min(strip.cell for strip in strips) / PITCH), 1)
    left, top = min(corner.real for corner in near), min(corner.imag for corner in near)
    return read_window(
        frame, left, top, max(corner.real for corner in far), max(corner.imag for corner in far), step
    )


class TemplateProposer:
    def __init__(self, detector: Detector, threshold: float) -> None:
        self._detector, self._threshold = detector, threshold

    def propose(self, frame: NDArray[np.uint8], min_face: float) -> Iterator[Shape]:
        return self._search(frame, pyramid(*frame.shape[:2], min_face))

    def propose_part(
        self, frame: NDArray[np.uint8], min_face: float, begin: float, end: float
    ) -> Iterator[Shape]:
        strips = pyramid(*frame.shape[:2], min_face, _SMALL_STRIP)
        for strip in strips[math.ceil(begin * len(strips)) : math.ceil(end * len(strips))]:
            yield from self._search(frame, [strip])

    def propose_near(self, frame: NDArray[np.uint8], centre: complex, radius: float) -> Iterator[Shape]:
        side = TEMPLATE_CELLS + 2 * _NEAR * CELLS_PER_RMS
        cells = [radius / CELLS_PER_RMS * SCALE_STEP**power for power in (-1, 0, 1)]
        return self._search(
            frame, [Strip.covering(centre - cell * side * (0.5 + 0.5j), cell, side, side) for cell in cells]
        )

    def _search(self, frame: NDArray[np.uint8], strips: Sequence[Strip]) -> Iterator[Shape]:
        if not strips:
            return
        window, (weights, biases, starts) = window_for(frame, strips), self._detector
        peaks = [
            (score, int(template), complex(column, row), strip)
            for strip in strips
            for score, template, row, column in match_templates(
                strip.cells(window), weights, biases, self._threshold
            ).tolist()
        ]
        for _, template, position, strip in sorted(peaks, key=lambda peak: -peak[0]):
            centre = strip.corner + strip.cell * (position + TEMPLATE_CELLS * (0.5 + 0.5j))
            yield centre + strip.cell * CELLS_PER_RMS * starts[template]
