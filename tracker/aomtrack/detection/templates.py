"""The built-in detector: linear templates over a pyramid of orientation cells."""

import cmath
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
_LARGE_STRIP = 200_000  # Positions; it bounds the memory of a search.
_SMALL_STRIP = 1_500  # It bounds the time that a tracked frame spends on newcomers.
_NEAR = 2.0  # In rms: how far a face that was just lost is looked for.
_NEAR_LEVEL = 5  # A search there has about as few places as this level.


class Effort(NamedTuple):
    least_score: float
    bonus: float
    """Added to a score for each level up, since coarse levels have fewer places at which to be wrong."""
    rolls: tuple[float, ...] = ()
    """Further rolls, in radians, at which a whole frame is searched."""


FOR_VIDEO = Effort(-0.2, 0.15)
FOR_STILLS = Effort(-1.5, 0.15, (math.radians(-32), math.radians(32)))


class Strip(NamedTuple):
    """A rectangle of one pyramid level."""

    corner: complex
    cell: float
    """Frame pixels to a cell."""
    rows: int
    """In patches of CELLS cells, as is `columns`."""
    columns: int
    level: int
    turn: complex = 1
    """The direction of its rows."""

    @classmethod
    def covering(cls, corner: complex, cell: float, rows: float, columns: float, level: int) -> "Strip":
        """The smallest strip that has at least this many cells each way."""
        return cls(
            corner,
            cell,
            math.ceil(max(rows, TEMPLATE_CELLS) / CELLS),
            math.ceil(max(columns, LANES) / CELLS),
            level,
        )

    def cells(self, window: Window) -> NDArray[np.float32]:
        return cell_map(window, self.corner, complex(self.turn * self.cell / PITCH), self.rows, self.columns)


@functools.lru_cache(maxsize=32)
def pyramid(
    height: int, width: int, min_face: float, most_positions: int = _LARGE_STRIP
) -> tuple[Strip, ...]:
    """Strips, from the smallest faces to the largest, that give the template every position once."""
    strips, level = [], 0
    cell = min_face / FACE_WIDTH / CELLS_PER_RMS * math.sqrt(SCALE_STEP)
    while (TEMPLATE_CELLS - 2 * _OVERHANG) * cell <= min(height, width):
        rows, columns = height / cell + 2 * _OVERHANG, width / cell + 2 * _OVERHANG
        # Neighbouring strips overlap by a template, less one cell.
        tall = math.ceil((most_positions / columns + TEMPLATE_CELLS - 1) / CELLS) * CELLS
        for top in range(0, max(int(rows) - TEMPLATE_CELLS + 1, 1), tall - TEMPLATE_CELLS + 1):
            corner = complex(-_OVERHANG, top - _OVERHANG) * cell
            strips.append(Strip.covering(corner, cell, min(tall, int(rows) - top), int(columns), level))
        cell, level = cell * SCALE_STEP, level + 1
    return tuple(strips)


def window_for(frame: NDArray[np.uint8], strips: Sequence[Strip]) -> Window:
    """A window that holds these upright strips at the resolution of the finest."""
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


def _rolled(height: int, width: int, min_face: float, roll: float) -> list[Strip]:
    """A pyramid over the frame whose rows are turned by `roll`."""
    turn, (cosine, sine) = cmath.exp(1j * roll), (math.cos(roll), abs(math.sin(roll)))
    size = complex(width * cosine + height * sine, height * cosine + width * sine)
    return [
        strip._replace(corner=complex(width, height) / 2 + turn * (strip.corner - size / 2), turn=turn)
        for strip in pyramid(int(size.imag), int(size.real), min_face)
    ]


_Peak = tuple[float, int, complex, Strip]
"""A score, the template, and its place in the strip."""


class TemplateProposer:
    def __init__(self, detector: Detector, effort: Effort) -> None:
        self._detector, self._effort = detector, effort

    def propose(self, frame: NDArray[np.uint8], min_face: float) -> Iterator[Shape]:
        height, width, _ = frame.shape
        if not (upright := pyramid(height, width, min_face)):
            return iter(())
        rolled = [strip for roll in self._effort.rolls for strip in _rolled(height, width, min_face, roll)]
        return self._starts(self._peaks(window_for(frame, upright), [*upright, *rolled]))

    def propose_part(
        self, frame: NDArray[np.uint8], min_face: float, begin: float, end: float
    ) -> Iterator[Shape]:
        strips = pyramid(*frame.shape[:2], min_face, _SMALL_STRIP)
        due = strips[math.ceil(begin * len(strips)) : math.ceil(end * len(strips))]
        return self._starts(
            [peak for strip in due for peak in self._peaks(window_for(frame, [strip]), [strip])]
        )

    def propose_near(self, frame: NDArray[np.uint8], centre: complex, radius: float) -> Iterator[Shape]:
        side = TEMPLATE_CELLS + 2 * _NEAR * CELLS_PER_RMS
        cells = [radius / CELLS_PER_RMS * SCALE_STEP**power for power in (-1, 0, 1)]
        strips = [
            Strip.covering(centre - cell * side * (0.5 + 0.5j), cell, side, side, _NEAR_LEVEL)
            for cell in cells
        ]
        return self._starts(self._peaks(window_for(frame, strips), strips))

    def _peaks(self, window: Window, strips: Sequence[Strip]) -> list[_Peak]:
        (weights, biases, _), (least, bonus, _) = self._detector, self._effort
        return [
            (score + bonus * strip.level, int(template), complex(column, row), strip)
            for strip in strips
            for score, template, row, column in match_templates(
                strip.cells(window), weights, biases, least - bonus * strip.level
            ).tolist()
        ]

    def _starts(self, peaks: list[_Peak]) -> Iterator[Shape]:
        for _, template, position, strip in sorted(peaks, key=lambda peak: -peak[0]):
            in_cells = (
                position + TEMPLATE_CELLS * (0.5 + 0.5j) + CELLS_PER_RMS * self._detector.starts[template]
            )
            yield strip.corner + strip.cell * strip.turn * in_cells
