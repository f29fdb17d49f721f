"""A QPainter wrapper that scales lines and text for stage mode."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import NDArray
from PyQt6 import sip
from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF, QTransform

from aomtrack_gui import theme
from aomtrack_gui.views.viewport import Viewport, letterboxed

Colour = str | QColor
Align = Qt.AlignmentFlag

TEXT_SIZE = 13
MARGIN = 12
_LEAST_PIXELS = 8
_PILL_PADDING = 9
_PILL_INDENT = 15


def qpoints(points: NDArray[np.float64]) -> list[QPointF]:
    return [QPointF(x, y) for x, y in points.tolist()]


def polygon(points: NDArray[np.float64]) -> QPolygonF:
    """Filled in place, which is many times faster than making each point."""
    result = QPolygonF()
    result.resize(len(points))
    memory = cast(sip.voidptr, result.data())
    memory.setsize(16 * len(points))
    np.frombuffer(cast(bytes, memory), np.float64)[:] = points.ravel()
    return result


def qimage(bgra: NDArray[np.uint8]) -> QImage:
    """A view of a contiguous BGRA array, valid while the array lives. Qt paints this format fastest."""
    height, width = bgra.shape[:2]
    pixels = cast(bytes, sip.voidptr(bgra.ctypes.data))  # PyQt takes a pointer, despite its stubs.
    return QImage(pixels, width, height, bgra.strides[0], QImage.Format.Format_RGB32)


def breakable(words: str) -> str:
    """Qt wraps only between words, and would clip a long file name: give that invisible places to break."""
    return re.sub(r"[^\s/]{32}", "\\g<0>\u200b", words)


def bounds(image: NDArray) -> QRectF:
    return QRectF(0, 0, image.shape[1], image.shape[0])


@lru_cache(maxsize=256)
def font_of(pixels: float, bold: bool = False) -> tuple[QFont, QFontMetricsF]:
    font = QFont()
    font.setPixelSize(max(round(pixels), 1))
    font.setBold(bold)
    return font, QFontMetricsF(font)


class Painter:
    """Every width and size given to it is multiplied by `scale`."""

    def __init__(self, qt: QPainter, scale: float = 1.0) -> None:
        self.qt = qt
        self.scale = scale
        self.margin = MARGIN * scale
        qt.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)

    def pen(self, colour: Colour, width: float = 1.0) -> None:
        """Flat ends and bevelled corners: Qt takes several times as long over round ones."""
        pen = QPen(QColor(colour), width * self.scale)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
        self.qt.setPen(pen)
        self.qt.setBrush(Qt.BrushStyle.NoBrush)

    def box(self, area: QRectF, colour: Colour, rounding: float = 6.0) -> None:
        self.fill_with(colour)
        self.qt.drawRoundedRect(area, rounding * self.scale, rounding * self.scale)

    def dots(self, centres: Sequence[QPointF], colour: Colour, radius: float) -> None:
        self.fill_with(colour)
        radius *= self.scale
        for centre in centres:
            self.qt.drawEllipse(centre, radius, radius)

    def font(self, size: float = TEXT_SIZE, *, bold: bool = False) -> QFontMetricsF:
        font, metrics = font_of(size * self.scale, bold)
        self.qt.setFont(font)
        return metrics

    def text(
        self,
        area: QRectF,
        words: str,
        colour: Colour = theme.TEXT,
        size: float = TEXT_SIZE,
        align: Align = Align.AlignCenter,
        *,
        bold: bool = False,
    ) -> None:
        self.font(size, bold=bold)
        self.qt.setPen(QColor(colour))
        self.qt.drawText(area, align.value | Qt.TextFlag.TextWordWrap.value, words)

    def line(
        self, area: QRectF, words: str, colour: Colour, size: float, align: Align, *, bold: bool = False
    ) -> float:
        """One line of text, made smaller if it would not fit. Returns its width."""
        width = self.font(size, bold=bold).horizontalAdvance(words)
        if width > area.width():
            pixels = max(int(size * self.scale * area.width() / width), _LEAST_PIXELS)
            width = self.font(pixels / self.scale, bold=bold).horizontalAdvance(words)
        self.qt.setPen(QColor(colour))
        self.qt.drawText(area, align.value, words)
        return width

    def elided(self, words: str, size: float, area: QRectF) -> str:
        return self.font(size).elidedText(words, Qt.TextElideMode.ElideRight, area.width())

    def pill_size(self, words: str, max_width: float, *, dot: bool) -> QSizeF:
        padding = (2 * _PILL_PADDING + _PILL_INDENT * dot) * self.scale
        room = QRectF(0, 0, max(max_width - padding, 1), 0)
        text_box = self.font().boundingRect(room, Qt.TextFlag.TextWordWrap.value, words)
        return QSizeF(text_box.width() + padding + 1, text_box.height() + _PILL_PADDING * self.scale)

    def pill(self, area: QRectF, align: Align, words: str, dot: Colour | None = None) -> QRectF:
        """Text on a dark background that reads over any picture, against one side or corner of `area`."""
        pad, indent = _PILL_PADDING * self.scale, (_PILL_INDENT * self.scale if dot else 0)
        pill = QRectF(QPointF(), self.pill_size(words, area.width(), dot=bool(dot)))
        pill.moveCenter(area.center())
        if align & Align.AlignLeft:
            pill.moveLeft(area.left())
        if align & Align.AlignRight:
            pill.moveRight(area.right())
        if align & Align.AlignTop:
            pill.moveTop(area.top())
        if align & Align.AlignBottom:
            pill.moveBottom(area.bottom())
        self.box(pill, theme.translucent(theme.BACKDROP, 0.88))
        if dot:
            self.dots([QPointF(pill.left() + pad + 4 * self.scale, pill.center().y())], dot, 4)
        self.text(pill.adjusted(pad + indent, 0, 0, 0), words, align=Align.AlignLeft | Align.AlignVCenter)
        return pill

    def picture(self, bgra: NDArray[np.uint8], viewport: Viewport, whole: QRectF | None = None) -> None:
        """`whole` is the picture's extent in the viewport's units, if `bgra` is a reduced copy."""
        whole = whole or bounds(bgra)
        reduction = QTransform.fromScale(bgra.shape[1] / whole.width(), bgra.shape[0] / whole.height())
        self.qt.save()
        self.qt.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.qt.setTransform(viewport.transform, combine=True)
        self.qt.drawImage(viewport.region, qimage(bgra), reduction.mapRect(viewport.region))
        self.qt.restore()

    def tile(self, area: QRectF, bgra: NDArray[np.uint8] | None, caption: str, mirrored: bool) -> None:
        """An image on a card, with a caption under it."""
        self.box(area, theme.PANEL)
        inner = self.inset(area, 0.5)
        caption_top = inner.bottom() - 1.6 * TEXT_SIZE * self.scale
        foot = QRectF(QPointF(inner.left(), caption_top), inner.bottomRight())
        self.line(foot, caption, theme.TEXT, TEXT_SIZE, Align.AlignCenter)
        inner.setBottom(caption_top)
        if bgra is not None and not inner.isEmpty():
            target = letterboxed(bgra.shape[1], bgra.shape[0], inner)
            self.picture(bgra, Viewport(bounds(bgra), target, mirrored))

    def gauge(self, area: QRectF, start: float, end: float, colour: Colour) -> None:
        """A bar, filled between two shares of its width."""
        self.box(area, theme.LINE, 3)
        start, end = sorted(min(max(each, 0), 1) * area.width() for each in (start, end))
        self.box(QRectF(area.left() + start, area.top(), end - start, area.height()), colour, 3)

    def inset(self, area: QRectF, margins: float = 1.0) -> QRectF:
        margin = self.margin * margins
        return area.adjusted(margin, margin, -margin, -margin)

    def columns(self, area: QRectF, *weights: float) -> list[QRectF]:
        return [
            QRectF(area.left() + start, area.top(), length, area.height())
            for start, length in self._divide(area.width(), weights)
        ]

    def rows(self, area: QRectF, *weights: float) -> list[QRectF]:
        return [
            QRectF(area.left(), area.top() + start, area.width(), length)
            for start, length in self._divide(area.height(), weights)
        ]

    def _divide(self, total: float, weights: Sequence[float]) -> list[tuple[float, float]]:
        gap = self.margin * 0.6
        unit = max(total - gap * (len(weights) - 1), 1) / sum(weights)
        return [(sum(weights[:i]) * unit + i * gap, weight * unit) for i, weight in enumerate(weights)]

    def fill_with(self, colour: Colour) -> None:
        self.qt.setPen(Qt.PenStyle.NoPen)
        self.qt.setBrush(QColor(colour))
