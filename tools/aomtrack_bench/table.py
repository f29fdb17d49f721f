"""Results as Markdown tables, and their places in the manual."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aomtrack.errors import AomtrackError

OURS = "aomtrack"
_COUNT = re.compile(r"(?:of|on the|on) [\d,]+")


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


def refreshed(page: str, name: str, rows: Sequence[Row]) -> str:
    """The page, with new figures in the table that follows the comment `<!-- name -->`, if it has one.

    That table keeps its own choice of rows and columns.
    """
    if not (found := re.search(rf"<!-- {name} -->\n((?:\|.*\n)+)", page)):
        return page
    (_, *columns), _, *lines = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in found[1].splitlines()
    )
    later, chosen = iter(rows), []
    for measure, *_ in lines:  # In order, since rows such as "· error" repeat.
        if not (match := next((each for each in later if _is_like(each.measure, measure)), None)):
            raise AomtrackError(f"the page's {name} table has a row that was not measured: {measure}")
        chosen.append([match.measure, *(match.cells.get(column, "") for column in columns)])
    return f"{page[: found.start(1)]}{markdown(['Measure', *columns], chosen)}\n{page[found.end(1) :]}"


def _is_like(one: str, other: str) -> bool:
    """A row's name may count the faces that it covers, and that count may change."""
    return _COUNT.sub("", one) == _COUNT.sub("", other)
