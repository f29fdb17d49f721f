"""A table's rows as one structured array: a row for each face, and one for each frame with no face."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack import action_units, signals
from aomtrack.face import Expression, Face
from aomtrack.results import columns
from aomtrack.results.columns import FILE, Column
from aomtrack.sources.base import Frame

Rows = NDArray[np.void]
"""Its fields are the columns' keys, and SIGNALS."""
SIGNALS = "signals"
"""`Face.signals`, to draw the face again. No file holds them."""


class Block(NamedTuple):
    """The rows of some whole frames."""

    rows: Rows
    others: Mapping[str, NDArray[Any]]
    """By header, a value for each row: the file, the name, and any columns of the user's own."""


class FrameFaces(NamedTuple):
    """What a table needs of a frame. It holds no picture, so that the picture can be freed."""

    values: dict[str, Any]
    path: Path | None
    faces: Sequence[Face]

    @classmethod
    def of(cls, frame: Frame, faces: Sequence[Face]) -> "FrameFaces":
        values = {
            column.key: column.read(frame) for column in columns.COLUMNS if column.per_frame and column.read
        }
        return cls(values, frame.path, faces)


def empty_rows(count: int, precise: bool = False) -> Rows:
    """Rows with no face. `precise` ones hold doubles, as a table that someone has edited may need."""
    return _empty_row(columns.COLUMNS, precise).repeat(count)


def clear_faces(rows: Rows, where: NDArray[np.bool_]) -> None:
    """Make these the rows of frames with no face."""
    empty = empty_rows(1)
    for key in (SIGNALS, *(column.key for column in columns.COLUMNS if not column.per_frame)):
        rows[key][where] = empty[key]


def block_of(frames: Sequence[FrameFaces]) -> Block:
    lines = [(frame, face) for frame in frames for face in frame.faces or (None,)]
    rows = empty_rows(len(lines))
    for column in columns.COLUMNS:
        if column.per_frame:
            rows[column.key] = _rounded(column, [frame.values[column.key] for frame, _ in lines])
    if faces := [face for _, face in lines if face]:
        found = np.array([face is not None for _, face in lines])
        put_faces(rows, found, faces)
    paths = [os.fsencode(frame.path).decode(errors="replace") for frame, _ in lines if frame.path]
    return Block(rows, {FILE: np.array(paths, object)} if paths else {})


def put_faces(
    rows: Rows, where: NDArray[Any], faces: Sequence[Face], *, only_calibrated: bool = False
) -> None:
    for column in columns.COLUMNS:
        if column.read and (column.calibrated or not (column.per_frame or only_calibrated)):
            rows[column.key][where] = _rounded(column, [column.read(face) for face in faces])
    rows[SIGNALS][where] = [face.signals for face in faces]
    put_action_units(rows, where)


def activations_in(rows: Rows, where: NDArray[Any]) -> NDArray[np.float64]:
    lips = rows["expression"][where, Expression._fields.index("mouth_opening")]
    return action_units.activations(rows["blendshapes"][where], lips)


def put_action_units(rows: Rows, where: NDArray[Any], usual: NDArray[np.float64] | float = 0.0) -> None:
    """`usual` has the usual face of each of those rows' people."""
    intensity = action_units.intensities(activations_in(rows, where), usual).round(2)
    graded, present = action_units.as_columns(intensity, rows["eyes_closed"][where])
    rows["action_units"][where], rows["action_units_present"][where] = graded, present


def _rounded(column: Column, values: Sequence[Any]) -> NDArray[Any]:
    """Once and here, so that every format holds the same numbers."""
    return np.array(values, np.float64).round(column.decimals) if column.is_float else np.array(values)


@functools.cache
def _empty_row(schema: tuple[Column, ...], precise: bool) -> Rows:
    fields = [(each.key, "f8" if precise and each.is_float else each.dtype, each.shape) for each in schema]
    row = np.zeros(1, np.dtype([*fields, (SIGNALS, "f4", (signals.SIZE,))], align=True))
    for key in (SIGNALS, *(each.key for each in schema if each.is_float and not each.zero_without_face)):
        row[key] = np.nan
    return row
