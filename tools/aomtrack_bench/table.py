"""Results as Markdown tables, and their places in the manual."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aomtrack.errors import AomtrackError

OURS = "aomtrack"


class Row(NamedTuple):
    measure: str
    cells: Mapping[str, str]
    """The text under each column's title."""


def text(value: float, form: str) -> str:
    """Infinity is a wait that never ended, and NaN is a figure with nothing to measure it on."""
    return "never" if math.isinf(value) else "none" if math.isnan(value) else form.format(value)


def row(measure: str, values: Mapping[str, float], form: str) -> Row:
    return Row(measure, {column: text(value, form) for column, value in values.items()})


def single(measure: str, value: float, form: str, note: str = "") -> Row:
    """A row with our figure alone."""
    return Row(measure, {OURS: text(value, form) + (f" ({note})" if note else "")})


def markdown(columns: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *lines))


def table(rows: Sequence[Row]) -> str:
    """It has every column that any row fills."""
    columns = list(dict.fromkeys(column for each in rows for column in each.cells))
    lines = ([each.measure, *(each.cells.get(column, "") for column in columns)] for each in rows)
    return markdown(["Measure", *columns], lines)


def with_block(page: str, name: str, block: str) -> str:
    """The page with `block` in place of what lies between the comments `<!-- name -->` and `<!-- end -->`."""
    start, end = f"<!-- {name} -->", "<!-- end -->"
    found = re.search(f"{re.escape(start)}((?!<!--).)*{end}", page, re.DOTALL)
    if not found:
        raise AomtrackError(f"the page has no {start} followed by {end}")
    return f"{page[: found.start()]}{start}\n{block}\n{end}{page[found.end() :]}"
