"""Sliding linear templates over a map of the same orientation cells that the cascade uses."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.lanes import LANES, splat
from aomtrack.kernels.memory import load, on_stack, store
from aomtrack.kernels.patches import DESCRIPTORS_SIZE, NOTHING, SIDE, describe_patches, place_of
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.model.layout import BOTH, CELLS, TEMPLATE_CELLS, TEMPLATE_CHANNELS, TEMPLATES

_CHOSEN = (0, 1, 2, 3, 8)  # Two harmonics and the size.


@kernel
def cell_map(
    crop: CropPyramid, corner: complex, axis: complex, rows: int, columns: int
) -> NDArray[np.float32]:
    """(TEMPLATE_CHANNELS, rows·CELLS + 1, columns·CELLS) cells of patches that tile the plane from `corner`.

    The last row is zero: slack for the vectors that `match_templates` reads.
    """
    cells = np.zeros((TEMPLATE_CHANNELS, rows * CELLS + 1, columns * CELLS), np.float32)
    descriptors = on_stack(DESCRIPTORS_SIZE, np.float32)
    centres = np.empty(LANES, np.complex128)
    for first in range(0, rows * columns, LANES):
        for lane in range(LANES):
            row, column = divmod(first + lane, columns)
            centres[lane] = corner + axis * complex(SIDE * (column + 0.5), SIDE * (row + 0.5))
        describe_patches(crop, centres, axis, BOTH, descriptors, NOTHING)
        for lane in range(min(LANES, rows * columns - first)):
            row, column = divmod(first + lane, columns)
            _place(descriptors, np.uintp(lane), cells, np.uintp(row * CELLS), np.uintp(column * CELLS))
    return cells


@inlined
def _place(
    descriptors: NDArray[np.float32],
    lane: np.uintp,
    cells: NDArray[np.float32],
    top: np.uintp,
    left: np.uintp,
) -> None:
    for channel in range(TEMPLATE_CHANNELS):
        for y in range(CELLS):
            for x in range(CELLS):
                value = descriptors[np.uintp(place_of(_CHOSEN[channel], y * CELLS + x)) + lane]
                cells[channel, top + np.uintp(y), left + np.uintp(x)] = value


@shared
def _correlate(
    cells: NDArray[np.float32], weights: NDArray[np.float32], first: int, sums: NDArray[np.float32]
) -> None:
    """Every template's response at LANES flat positions, into sums (TEMPLATES, LANES)."""
    _, height, width = cells.shape
    # Nine named sums stay in registers, so that each cell is loaded once for all the templates.
    a = b = c = d = e = f = g = h = i = splat(0)
    for channel in range(TEMPLATE_CHANNELS):
        for y in range(TEMPLATE_CELLS):
            for x in range(TEMPLATE_CELLS):
                values, w = load(cells, first + (channel * height + y) * width + x), weights[channel, y, x]
                a, b, c = a + values * w[0], b + values * w[1], c + values * w[2]
                d, e, f = d + values * w[3], e + values * w[4], f + values * w[5]
                g, h, i = g + values * w[6], h + values * w[7], i + values * w[8]
    for template, response in enumerate((a, b, c, d, e, f, g, h, i)):
        store(sums, template * LANES, response)


@inlined
def _is_peak(scores: NDArray[np.float32], row: int, column: int) -> bool:
    for y in range(max(row - 1, 0), min(row + 2, scores.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, scores.shape[1])):
            if scores[y, x] > scores[row, column]:
                return False
    return True


@kernel
def match_templates(
    cells: NDArray[np.float32], weights: NDArray[np.float32], biases: NDArray[np.float32], threshold: float
) -> NDArray[np.float32]:
    """The peaks above `threshold` of the best template's score: (n, 4) score, template, row and column.

    The map is at least LANES cells wide, and TEMPLATE_CELLS high.
    """
    width, rows = cells.shape[2], cells.shape[1] - TEMPLATE_CELLS
    columns, sums = width - TEMPLATE_CELLS + 1, np.empty((TEMPLATES, LANES), np.float32)
    scores, best = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.uint8)
    for first in range(0, (rows - 1) * width + columns, LANES):
        _correlate(cells, weights, first, sums)
        row, column = divmod(first, width)
        for lane in range(LANES):
            if column < columns and row < rows:
                top, chosen = np.float32(-np.inf), 0
                for template in range(TEMPLATES):
                    score = sums[template, lane] + biases[template]
                    top, chosen = max(top, score), template if score > top else chosen
                scores[row, column], best[row, column] = top, chosen
            row, column = (row, column + 1) if column + 1 < width else (row + 1, 0)
    peaks, count = np.empty((rows * columns, 4), np.float32), 0
    for row in range(rows):
        for column in range(columns):
            if scores[row, column] > threshold and _is_peak(scores, row, column):
                peaks[count, 0], peaks[count, 1] = scores[row, column], best[row, column]
                peaks[count, 2], peaks[count, 3] = row, column
                count += 1
    return peaks[:count]
