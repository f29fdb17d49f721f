"""A column's numbers as CSV cells. Many rows are formatted at once, which is what keeps wide tables fast."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from aomtrack.outputs.columns import Column

MAX_CELLS_FOR_PRINTF = 6
"""Longer arrays are formatted by orjson, which is several times as fast."""


def format_cells(column: Column, values: Sequence[Any], missing: bytes) -> list[bytes]:
    """The comma-separated cells of each value. A NaN is written as `missing`."""
    count = len(column.cells)
    if not values:
        return []
    if column.is_float and (count > MAX_CELLS_FOR_PRINTF or len(column.shape) > 1):
        table = np.ascontiguousarray(np.reshape(values, (-1, count), order=column.order)).round(
            column.decimals
        )
        text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        return (text.replace(b"null", missing) if np.isnan(table).any() else text).split(b"],[")
    template = b",".join([b"%%.%df" % column.decimals if column.is_float else b"%d"] * count)
    rows = map(template.__mod__, map(tuple, values) if column.shape else values)
    return b"\n".join(rows).replace(b"nan", missing).split(b"\n")
