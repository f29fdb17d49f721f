"""A column's numbers as CSV cells or JSON values. Taking many rows at once is what keeps wide tables fast."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.outputs.columns import Column

MAX_CELLS_FOR_PRINTF = 6
"""Longer arrays are formatted by orjson, which is several times as fast."""


def format_cells(column: Column, values: Sequence[Any], missing: bytes) -> list[bytes]:
    """The comma-separated cells of each value. A NaN is written as `missing`."""
    count = len(column.cells)
    if not values:
        return []
    if column.is_float and (count > MAX_CELLS_FOR_PRINTF or len(column.shape) > 1):
        table = _rounded(column, values).reshape(-1, count, order=column.order)
        return _dumped(np.ascontiguousarray(table), missing)
    template = b",".join([b"%%.%df" % column.decimals if column.is_float else b"%d"] * count)
    rows = map(template.__mod__, map(tuple, values) if column.shape else values)
    return b"\n".join(rows).replace(b"nan", missing).split(b"\n")


def json_values(column: Column, values: Sequence[Any]) -> Sequence[Any]:
    """What orjson is given for each value."""
    if not (column.is_float and values):
        return values
    if not column.shape:
        return [round(value, column.decimals) for value in values]
    table = _rounded(column, values)
    if column.json_object:
        template = orjson.dumps(dict.fromkeys(column.cells, orjson.Fragment("%b")))
        return [orjson.Fragment(template % tuple(row.split(b","))) for row in _dumped(table)]
    return table.tolist() if len(column.cells) <= MAX_CELLS_FOR_PRINTF else list(table)


def _rounded(column: Column, values: Sequence[Any]) -> NDArray[np.floating]:
    table = np.array(values)
    return table.round(column.decimals, out=table)


def _dumped(table: NDArray[np.floating], missing: bytes = b"null") -> list[bytes]:
    """The comma-separated numbers of each row."""
    text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    return (text.replace(b"null", missing) if np.isnan(table).any() else text).split(b"],[")
