"""Printing tables and saving curves."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from aomtrack.training.error_plot import draw_error_curves, save_png
from aomtrack_bench.table import Row, heading
from aomtrack_cli.console import say


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(cells)} |", flush=True)


def print_targets(rows: Iterable[Row]) -> None:
    print(heading("Targets"), *(row.markdown() for row in rows), sep="\n", flush=True)


def save_curves(path: Path, curves: Mapping[str, ArrayLike], **options: Any) -> None:
    save_png(path, draw_error_curves(curves, **options))
    say(f"Wrote {path}")
