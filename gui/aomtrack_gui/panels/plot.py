"""A panel with a plot on fixed axes, which is several times cheaper to paint than one whose axes move."""

from collections.abc import Sequence

import pyqtgraph as pg
from psygnal import SignalInstance
from PyQt6.QtCore import QSize
from PyQt6.QtGui import QFont
from PyQt6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import plain_label
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.session.session import Session

REFRESH_INTERVAL = 1 / 15

Ticks = dict[float, str]


class _Plot(pg.PlotWidget):
    def sizeHint(self) -> QSize:
        return QSize(300, 90)

    def minimumSizeHint(self) -> QSize:
        return QSize(220, 48)


class PlotPanel(Panel):
    """One curve and one readout for each colour."""

    def __init__(
        self, title: str, tip: str, session: Session, colours: Sequence[str], *signals: SignalInstance
    ) -> None:
        super().__init__(title, tip, session, REFRESH_INTERVAL, session.feed.display_frame, *signals)
        self.plot = _Plot(background=theme.PANEL, enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.getPlotItem().setContentsMargins(0, 4, 16, 0)
        self.curves = [self.add_curve(colour) for colour in colours]
        self.readouts = [_readout(colour) for colour in colours]
        row = QHBoxLayout()
        row.setSpacing(0)
        for readout in self.readouts:
            row.addWidget(readout)
        column = self._column = QVBoxLayout(self.body)
        column.setContentsMargins(0, 0, 0, 2)
        column.setSpacing(0)
        column.addLayout(row)
        column.addWidget(self.plot)

    def no_face_text(self) -> str:
        shown = self.session.feed.display_frame.value
        return "Primary face hidden" if shown and shown.result.faces and not shown.face else "No face"

    def add_curve(self, colour: str) -> pg.PlotCurveItem:
        curve = pg.PlotCurveItem(pen=pg.mkPen(colour), antialias=True)
        self.plot.addItem(curve)
        return curve

    def add_line(self) -> QLabel:
        """One more line of figures, over the plot."""
        line = _readout(theme.MUTED)
        self._column.insertWidget(self._column.count() - 1, line)
        return line

    def set_axis(self, side: str, low: float, high: float, ticks: Ticks) -> None:
        font = QFont(self.font())
        font.setPixelSize(10)
        axis = self.plot.getAxis(side)
        axis.setTicks([list(ticks.items()), []])
        axis.setPen(theme.LINE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(tickFont=font, hideOverlappingLabels=False)
        if side == "left":
            axis.setWidth(48)
            self.plot.setYRange(low, high, padding=0.04)
        else:
            axis.setHeight(16)
            self.plot.setXRange(low, high, padding=0.01)


def _readout(colour: str) -> QLabel:
    label = plain_label()
    label.setIndent(8)
    label.setStyleSheet(f"color: {colour}; font-size: 11px")
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return label
