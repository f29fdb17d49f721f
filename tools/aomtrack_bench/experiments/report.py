"""Printing tables and saving curves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from aomtrack.training.error_plot import draw_error_curves, save_png
from aomtrack_bench.bench import Bench
from aomtrack_bench.table import Row, markdown, table
from aomtrack_cli.console import say


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n{markdown(columns, rows)}", flush=True)


def print_summary(rows: Iterable[Row]) -> None:
    print(f"\n### Summary\n\n{table(list(rows))}", flush=True)


def save_curves(bench: Bench, name: str, curves: Mapping[str, ArrayLike], **options: Any) -> None:
    if bench.pictures:
        bench.pictures.mkdir(parents=True, exist_ok=True)
        save_png(path := bench.pictures / name, draw_error_curves(curves, **options))
        say(f"Wrote {path}")
