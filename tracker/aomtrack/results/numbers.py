"""A column's numbers as CSV cells or JSON values. Taking many rows at once is what keeps wide tables fast."""

from collections.abc import Container
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.results.columns import Column

MAX_CELLS_FOR_PRINTF = 6
"""Longer arrays are formatted by orjson, which is several times as fast."""


def as_cells(column: Column, values: NDArray[Any]) -> NDArray[Any]:
    """(n, *column.shape) -> (n, cells), in the order of the column's headers."""
    return np.ascontiguousarray(values.reshape(len(values), len(column.cells), order=column.order))


def cells_by_header(column: Column, values: NDArray[Any], wanted: Container[str]) -> dict[str, NDArray[Any]]:
    """An array for each of the column's headers that is `wanted`, with the numbers that a CSV would show."""
    places = [place for place, header in enumerate(column.cells) if header in wanted]
    cells = as_cells(column, values)[:, places]
    if cells.dtype == np.float32:
        cells = cells.astype(np.float64).round(column.decimals)
    cells = cells if column.is_float else cells.astype(np.int64)
    return {column.cells[place]: each for place, each in zip(places, cells.T, strict=True)}


def format_cells(column: Column, values: NDArray[Any]) -> list[bytes]:
    """The comma-separated cells of each row. NaN is an empty cell, and no digit is lost."""
    table, count = as_cells(column, values), len(column.cells)
    if column.is_float:
        is_long = count > MAX_CELLS_FOR_PRINTF or len(column.shape) > 1
        if is_long or (abs(table.round(column.decimals) - table) > 0).any():
            return _dumped(table, b"")
    template = b",".join([b"%%.%df" % column.decimals if column.is_float else b"%d"] * count)
    return [(template % tuple(row)).replace(b"nan", b"") for row in table.tolist()]


def json_values(column: Column, values: NDArray[Any]) -> list[Any]:
    """What orjson is given for each row."""
    if not (column.json_object and len(values)):
        return list(np.ascontiguousarray(values))
    template = orjson.dumps(dict.fromkeys(column.cells, orjson.Fragment("%b")))
    rows = _dumped(as_cells(column, values), b"null")
    return [orjson.Fragment(template % tuple(row.split(b","))) for row in rows]


def _dumped(table: NDArray[np.floating], missing: bytes) -> list[bytes]:
    """The comma-separated numbers of each row."""
    text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    return (text.replace(b"null", missing) if np.isnan(table).any() else text).split(b"],[")
