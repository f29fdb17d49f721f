"""The detector of format 1 models: linear templates over maps of orientation cells."""

import cmath
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import FACE_WIDTH, Proposal, Region, Tile
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.reading import read_box
from aomtrack.kernels.templates import cell_map, match_templates
from aomtrack.model.detector import TemplateDetector
from aomtrack.model.layout import CELLS, LANES, PITCH, TEMPLATE_CELLS, TEMPLATE_RESOLUTION

_SCALES = tuple(2 ** ((step + 0.5) / 3) for step in range(3))  # Of a tile's smallest face.
_CELLS_PER_RMS = TEMPLATE_RESOLUTION / PITCH
_OVERHANG = 2  # Cells by which a template may reach outside the frame.
_LEAST_SCORE, _LEAST_SCORE_IN_STILLS = -0.2, -1.5
_ROLLS_IN_STILLS = (0.0, math.radians(-32), math.radians(32))
_BONUS = 0.45  # For each octave of a face's size, since large faces have fewer places at which to be wrong,
_FACES_ACROSS = 9  # counting from this share of the frame's shorter side.


class TemplateProposer:
    def __init__(self, detector: TemplateDetector, still: bool) -> None:
        self._detector = detector
        self._least = _LEAST_SCORE_IN_STILLS if still else _LEAST_SCORE
        self._rolls = _ROLLS_IN_STILLS if still else _ROLLS_IN_STILLS[:1]

    def propose(self, frame: NDArray[np.uint8], tile: Tile) -> list[Proposal]:
        height, width, _ = frame.shape
        cells, room = [tile.face * scale / FACE_WIDTH / _CELLS_PER_RMS for scale in _SCALES], 2 * tile.face
        crop = read_box(frame, *tile.padded(room, 0, height, width)[:4], max(int(cells[0] / PITCH), 1))
        return [
            proposal
            for cell in cells
            if (TEMPLATE_CELLS - 2 * _OVERHANG) * cell <= min(height, width)
            for roll in self._rolls
            for proposal in self._match(
                crop,
                tile.padded((TEMPLATE_CELLS / 2 + 1) * cell, _OVERHANG * cell, height, width),
                cell * cmath.exp(1j * roll),
                _BONUS * math.log2(cell * _CELLS_PER_RMS * FACE_WIDTH * _FACES_ACROSS / min(height, width)),
            )
        ]

    def _match(self, crop: CropPyramid, box: Tile, cell: complex, bonus: float) -> Iterator[Proposal]:
        """Search a map that covers `box`, in which `cell` is the step to the next cell on the right."""
        (weights, biases, starts), (left, top, right, bottom, _) = self._detector, box
        along, aside = abs(cell.real / abs(cell) ** 2), abs(cell.imag / abs(cell) ** 2)
        size = complex(
            (right - left) * along + (bottom - top) * aside, (bottom - top) * along + (right - left) * aside
        )
        corner = complex(left + right, top + bottom) / 2 - cell * size / 2
        rows, columns = (
            math.ceil(max(size.imag, TEMPLATE_CELLS) / CELLS),
            math.ceil(max(size.real, LANES) / CELLS),
        )
        cells = cell_map(crop, corner, cell / PITCH, rows, columns)
        for score, template, row, column in match_templates(
            cells, weights, biases, self._least - bonus
        ).tolist():
            in_cells = (
                complex(column, row) + TEMPLATE_CELLS * (0.5 + 0.5j) + _CELLS_PER_RMS * starts[int(template)]
            )
            start = corner + cell * in_cells
            yield Proposal(start, Region(complex(start.mean()), float(start.std())), score + bonus)
