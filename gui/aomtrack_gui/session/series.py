"""What can be plotted: a few values of a face, read live or from a whole recording's results."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.pose import Pose, rotation_of, yaw_pitch_roll
from aomtrack.results.columns import COLUMNS
from aomtrack.results.index import Index
from aomtrack.results.numbers import as_cells
from aomtrack.results.rows import empty_rows, put_faces
from aomtrack.results.table import BLOCK_ROWS, Results

if TYPE_CHECKING:
    from aomtrack.face import Face

PLOTTED_COLUMNS = [
    column for column in COLUMNS if not column.per_frame and column.key not in ("id", "success", "primary")
]
COLUMN_OF = {header: column for column in PLOTTED_COLUMNS for header in column.cells}


class Series(NamedTuple):
    """Both functions also take the pose that counts as zero."""

    width: int
    of_face: "Callable[[Face, Pose | None], Sequence[float]]"
    of_entries: Callable[[Results, Index, Pose | None], NDArray]
    """Gives (entries, width)."""


def _degrees(rotations: NDArray[np.floating], centre: Pose | None) -> NDArray[np.float64]:
    """(..., 3, 3) -> (..., 3) yaw-first angles, in the order of the head's axes: pitch, yaw and roll."""
    return np.degrees(yaw_pitch_roll(centre.rotation.T @ rotations if centre else rotations)[..., [1, 0, 2]])


POSE = Series(
    3,
    lambda face, centre: _degrees(face.pose.rotation, centre).tolist(),
    lambda _, entries, centre: _degrees(rotation_of(entries["angles"].astype(np.float32)), centre),
)
OPENINGS = Series(
    3, lambda face, _: face.visible_expression[:3], lambda _, entries, centre: entries["openings"]
)


@cache
def column_series(header: str) -> Series:
    """One column of the CSV, as a file has it."""
    column = COLUMN_OF[header]
    cell = column.cells.index(header)

    def of_face(face: "Face", _: Pose | None) -> list[float]:
        put_faces(rows := empty_rows(1), np.array([True]), [face])
        return [float(as_cells(column, rows[column.key])[0, cell])]

    def of_entries(results: Results, entries: Index, _: Pose | None) -> NDArray:
        blocks = (results.rows(entries[at : at + BLOCK_ROWS]) for at in range(0, len(entries), BLOCK_ROWS))
        cells = (as_cells(column, rows[column.key])[:, [cell]] for rows in blocks)
        return np.vstack([np.empty((0, 1)), *cells])

    return Series(1, of_face, of_entries)
