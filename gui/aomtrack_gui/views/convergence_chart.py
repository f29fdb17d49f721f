"""A fit's two curves, large enough for a hall: the correlation rising, and the step falling."""

import itertools

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QPolygonF

from aomtrack_gui import theme
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.views.painter import Align, Painter, qpoints

_DECADES = (-2.0, 1.5)
_LEAST_SPAN = 0.1
"""Of the correlation's axis, so that noise does not look like progress."""
_MOST_DOTS = 16
_LEFT, _RIGHT = Align.AlignLeft | Align.AlignVCenter, Align.AlignRight | Align.AlignVCenter


def draw_convergence(painter: Painter, card: QRectF, curve: FitCurve | None, step: int | None = None) -> None:
    """Steps after `step` are grey. By default all have been taken."""
    painter.box(card, theme.PANEL)
    room = painter.inset(card)
    if curve is None or not len(curve.moves):
        painter.text(room, "No fit to show", theme.MUTED, 16)
        return
    count = len(curve.moves)
    step = count if step is None else step
    foot = QRectF(room.left(), room.bottom() - 16 * painter.scale, room.width(), 16 * painter.scale)
    upper, lower = painter.rows(room.adjusted(0, 0, 0, -foot.height()), 1, 1)
    x = np.linspace(0, 1, count + 1)

    high = np.ceil(curve.correlations.max() * 10) / 10
    low = max(min(np.floor(curve.correlations.min() * 10) / 10, high - _LEAST_SPAN), 0)
    high = max(high, _LEAST_SPAN)
    ticks = {0.0: f"{low:.1f}", 1.0: f"{high:.1f}"}
    plot = draw_axes(painter, upper, "Correlation", f"{curve.correlations[step]:.2f}", theme.GOOD, ticks)
    _mark_phases(painter, plot, curve)
    draw_curve(painter, plot, x, (curve.correlations - low) / (high - low), step + 1, theme.GOOD)

    ticks = {float(np.interp(decade, _DECADES, (0, 1))): f"{10.0**decade:g}%" for decade in (-1, 0, 1)}
    move = f"{curve.moves[step - 1]:.2f}%" if step else "–"
    plot = draw_axes(painter, lower, "Step size", move, theme.ACCENT, ticks)
    heights = np.interp(np.log10(curve.moves + 1e-9), _DECADES, (0, 1))
    spans = _mark_phases(painter, plot, curve)
    for (start, end), span, name in zip(_runs(curve), spans, curve.phases.values(), strict=True):
        # No line joins two runs, since each starts afresh.
        draw_curve(
            painter, plot, x[start + 1 : end + 1], heights[start:end], max(step - start, 0), theme.ACCENT
        )
        if painter.font(11).horizontalAdvance(name) < 1.4 * span.width():
            painter.line(
                QRectF(span.left(), foot.top(), span.width(), foot.height()),
                name,
                theme.MUTED,
                11,
                Align.AlignCenter,
            )
    if step:
        painter.dots(_places(plot, x[step], heights[step - 1]), theme.TEXT, 4)


def _runs(curve: FitCurve) -> list[tuple[int, int]]:
    return list(itertools.pairwise([*curve.phases, len(curve.moves)]))


def _mark_phases(painter: Painter, plot: QRectF, curve: FitCurve) -> list[QRectF]:
    """Shade every second run of steps. Returns each run's part of the plot."""
    width, spans = plot.width() / len(curve.moves), []
    for start, end in _runs(curve):
        left, right = (
            (start + 0.5 * bool(start)) * width,
            min((end + 0.5) * width, plot.width() + painter.margin),
        )
        spans.append(QRectF(plot.left() + left, plot.top(), right - left, plot.height()))
    for span in spans[1::2]:
        painter.qt.fillRect(span, theme.translucent(theme.MUTED, 0.13))
    return spans


def _places(plot: QRectF, x: NDArray[np.floating], y: NDArray[np.floating]) -> list[QPointF]:
    return qpoints(np.column_stack([plot.left() + x * plot.width(), plot.bottom() - y * plot.height()]))


def draw_axes(
    painter: Painter, area: QRectF, name: str, value: str, colour: str, ticks: dict[float, str]
) -> QRectF:
    """Paint a plot's name, figure and grid, and say where its curve goes. Ticks are shares of its height."""
    scale = painter.scale
    head = QRectF(area.left(), area.top(), area.width(), 24 * scale)
    painter.line(head, name, theme.TEXT, 14, _LEFT)
    painter.line(head, value, colour, 19, _RIGHT, bold=True)
    plot = area.adjusted(36 * scale, head.height() + 12 * scale, -10 * scale, -6 * scale)
    for share, words in ticks.items():
        y = plot.bottom() - share * plot.height()
        painter.qt.fillRect(QRectF(plot.left(), round(y), plot.width(), 1), theme.translucent(theme.LINE, 1))
        painter.line(
            QRectF(area.left(), y - 8 * scale, 31 * scale, 16 * scale), words, theme.MUTED, 11, _RIGHT
        )
    return plot


def draw_curve(
    painter: Painter, plot: QRectF, x: NDArray[np.floating], y: NDArray[np.floating], taken: int, colour: str
) -> None:
    corners = _places(plot, x, y)
    for part, part_colour in ((corners[max(taken - 1, 0) :], theme.DISABLED), (corners[:taken], colour)):
        painter.pen(part_colour, 2.5)
        painter.qt.drawPolyline(QPolygonF(part))
        painter.dots(part if len(corners) <= _MOST_DOTS else [], part_colour, 3)
