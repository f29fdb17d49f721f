"""The rates and times, as figures."""

from functools import partial

from PyQt6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from aomtrack.sources.base import Source
from aomtrack_gui.controls.widgets import plain_label
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.metrics import FIT_COUNT, milliseconds, per_second, rate_allowed
from aomtrack_gui.session.session import Session

_TIPS = {
    "Camera": "Frames that the source delivered in the last second",
    "Fit time": f"The whole of Tracker.update: the mean of the last {FIT_COUNT} frames",
    "Frame age": "From a frame's arrival to the end of its paint: the median of the last second",
    "Display": "Frames painted in the last second",
    "Fit allows": "The frame rate that this fit time would allow",
    "Dropped": "Frames that were never painted, since the source was opened",
}
_COLUMNS = 3


class SpeedPanel(Panel):
    def __init__(self, session: Session) -> None:
        body = QWidget()
        super().__init__("Speed", "Speed", body, session, session.feed.measured)
        self.figures: dict[str, QLabel] = {}
        body.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        grid = QGridLayout(body)
        grid.setContentsMargins(8, 0, 4, 6)
        grid.setSpacing(0)
        for place, (name, tip) in enumerate(_TIPS.items()):
            figure, caption = plain_label("–"), plain_label(name, muted=True)
            figure.setStyleSheet("font-size: 14px; font-weight: bold; padding-top: 3px")
            caption.setStyleSheet("font-size: 11px")
            row, column = divmod(place, _COLUMNS)
            for line, label in enumerate((figure, caption)):
                label.setToolTip(tip)
                label.setIndent(0)
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                grid.addWidget(label, 2 * row + line, column)
            self.figures[name] = figure
            if name == "Camera":
                session.player.source.bind(partial(_name_source, caption))

    def refresh(self) -> None:
        reading = self.session.feed.reading
        for name, text in {
            "Camera": per_second(reading.source_rate),
            "Display": per_second(reading.display_rate),
            "Fit time": milliseconds(reading.fit_time),
            "Fit allows": rate_allowed(reading.fit_time),
            "Frame age": milliseconds(reading.frame_age),
            "Dropped": counted(reading.dropped, "frame"),
        }.items():
            self.figures[name].setText(text)


def _name_source(caption: QLabel, source: Source | None) -> None:
    caption.setText("Camera" if source is None or source.live else "Source")
