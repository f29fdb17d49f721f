"""Cumulative error curves, drawn with OpenCV so that no plotting library is needed."""

import itertools
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.sources.base import Image

_WIDTH, _HEIGHT = 1000, 680
_LEFT, _RIGHT, _TOP, _BOTTOM = 100, 960, 70, 590
_GRID_LINES = 10
_SUBPIXEL_BITS = 4
_FONT, _FONT_SCALE, _LINE_HEIGHT = cv2.FONT_HERSHEY_SIMPLEX, 0.6, 28
_INK, _GRID, _PAPER = (40, 40, 40), (225, 225, 225), (255, 255, 255)
# Okabe and Ito's colour-blind-safe palette, as BGR.
_COLOURS = ((178, 114, 0), (0, 94, 213), (115, 158, 0), (167, 121, 204), (0, 159, 230), (233, 180, 86), _INK)


def cumulative_share(errors: ArrayLike, thresholds: ArrayLike) -> NDArray[np.float64]:
    """The share of `errors` at or under each threshold. NaN, a face not found, is never under."""
    ordered = np.sort(np.ravel(errors))
    return np.searchsorted(ordered, thresholds, side="right") / max(ordered.size, 1)


def draw_error_curves(
    curves: Mapping[str, ArrayLike],
    *,
    limit: float = 10.0,
    label: str = "NME (% of the outer eye corners' distance)",
    title: str = "Cumulative error",
) -> Image:
    """A BGR plot with a curve for each named set of errors, from 0 to `limit`. Text must be ASCII."""
    plot = np.full((_HEIGHT, _WIDTH, 3), _PAPER, dtype=np.uint8)
    for share in np.linspace(0, 1, _GRID_LINES + 1):
        x, y = np.rint(_place(share, share)).astype(int).tolist()
        cv2.line(plot, (x, _TOP), (x, _BOTTOM), _GRID)
        cv2.line(plot, (_LEFT, y), (_RIGHT, y), _GRID)
        _write(plot, f"{share * limit:.3g}", x, _BOTTOM + _LINE_HEIGHT, align=0.5)
        _write(plot, f"{share:.0%}", _LEFT - 12, y + 6, align=1)
    _write(plot, label, (_LEFT + _RIGHT) // 2, _BOTTOM + 64, align=0.5)
    _write(plot, title, (_LEFT + _RIGHT) // 2, _TOP - _LINE_HEIGHT, align=0.5)
    _write(plot, "Faces", _LEFT - 12, _TOP - _LINE_HEIGHT, align=1)

    steps = np.linspace(0, 1, _RIGHT - _LEFT)
    for row, ((name, errors), colour) in enumerate(zip(curves.items(), itertools.cycle(_COLOURS))):
        line = _place(steps, cumulative_share(errors, steps * limit)) * 2**_SUBPIXEL_BITS
        cv2.polylines(plot, [line.astype(np.int32)], False, colour, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
        y = _BOTTOM - _LINE_HEIGHT * (len(curves) - row)
        cv2.line(plot, (_RIGHT - 56, y), (_RIGHT - 16, y), colour, 3, cv2.LINE_AA)
        _write(plot, name, _RIGHT - 68, y + 6, align=1)
    return plot


def save_png(path: Path, plot: Image) -> None:
    """`cv2.imwrite` hides why it failed, and cannot open every path on Windows."""
    path.write_bytes(cv2.imencode(".png", plot)[1].tobytes())


def _place(across: ArrayLike, up: ArrayLike) -> NDArray[np.float64]:
    return np.stack([across, up], axis=-1) * (_RIGHT - _LEFT, _TOP - _BOTTOM) + (_LEFT, _BOTTOM)


def _write(plot: Image, text: str, x: int, baseline: int, *, align: float) -> None:
    (width, _), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    cv2.putText(plot, text, (x - round(align * width), baseline), _FONT, _FONT_SCALE, _INK, 1, cv2.LINE_AA)
