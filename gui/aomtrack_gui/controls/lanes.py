"""A lane for each person, under the timeline and in line with it."""

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPoint, QRectF, Qt
from PyQt6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from aomtrack.analysis.events.people import Kind
from aomtrack.outputs.drawing import face_colour
from aomtrack.results.index import DOUBTFUL
from aomtrack_gui import theme
from aomtrack_gui.controls.timeline import Timeline
from aomtrack_gui.session.review.course import Course, column_starts
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.painter import Align, qimage

LANE_HEIGHT, KEY_HEIGHT = 28, 16
MAX_LANES_IN_VIEW = 5
_MARGIN = 10
_STRIP_HEIGHT, _EVENT_HEIGHT = 6, 4
_EVENT_STYLES: dict[Kind, tuple[int | slice, str]] = {
    Kind.HIDDEN: (slice(0, 4), theme.DISABLED),
    Kind.EYES_CLOSED: (0, theme.TIMELINE),
    Kind.BLINK: (0, theme.TEXT),
    Kind.SMILE: (1, theme.YELLOW),
    Kind.TALKING: (2, theme.GOOD),
    Kind.NOD: (3, theme.PINK),
    Kind.SHAKE: (3, theme.BAD),
}
"""The rows that each is drawn in, and its colour. Later ones go on top."""
_EVENT_ROWS = 4
_TIP = (
    "Each person's frames: dim where some are missing, with a white mark for a doubtful fit."
    " Below that are their events."
    " Click a name to make that person primary, and right-click to correct them."
)


def lane_strip(confidence: NDArray[np.float32], width: int, colour: QColor) -> NDArray[np.uint8]:
    """(3, width, 4) BGRA. One missing or doubtful frame shows in its column."""
    starts, present = column_starts(len(confidence), width), confidence > 0
    some, every = np.logical_or.reduceat(present, starts), np.logical_and.reduceat(present, starts)
    colours = np.array([each.rgb() for each in (QColor(theme.RAISED), colour.darker(220), colour)], np.uint32)
    strip = np.tile(colours[some.astype(int) + every], (3, 1))
    strip[-1, np.logical_or.reduceat(present & (confidence < DOUBTFUL), starts)] = QColor(theme.TEXT).rgb()
    return strip.view(np.uint8).reshape(3, width, 4)


def event_strip(events: Mapping[Kind, NDArray[np.intp]], frame_count: int, width: int) -> NDArray[np.uint8]:
    """(rows, width, 4) BGRA. The shortest event still fills a column."""
    strip = np.full((_EVENT_ROWS, width), QColor(theme.RAISED).rgb(), np.uint32)
    for kind, (rows, colour) in _EVENT_STYLES.items():
        for first, last in (events[kind] * width // frame_count).tolist():
            strip[rows, first : max(last, first + 1)] = QColor(colour).rgb()
    return strip.view(np.uint8).reshape(_EVENT_ROWS, width, 4)


class Lanes(QWidget):
    def __init__(
        self, session: Session, timeline: Timeline, show_menu: Callable[[int, QPoint], object]
    ) -> None:
        super().__init__()
        self._session, self._timeline, self._show_menu = session, timeline, show_menu
        self._persons: list[int] = []
        self._strip = lru_cache(4 * MAX_LANES_IN_VIEW)(self._draw_strip)
        self.setToolTip(_TIP)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        connect_all(self._list_people, session.review.people, session.review.events)
        session.feed.pinned.connect(lambda: self.update())
        timeline.moved.connect(self.update)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        people = self._session.review.people.value
        if people is None or event is None:
            return
        left, width, area = self._left, self._timeline.width(), event.rect()
        with QPainter(self) as qt:
            for lane in range(
                area.top() // LANE_HEIGHT, min(area.bottom() // LANE_HEIGHT + 1, len(self._persons))
            ):
                person, row = self._persons[lane], QRectF(0, lane * LANE_HEIGHT, self.width(), LANE_HEIGHT)
                if person == self._session.feed.pinned.value:
                    qt.fillRect(row, QColor(theme.LINE))
                strip = self._strip(person, width)
                qt.drawImage(QRectF(left, row.top() + 3, width, len(strip)), qimage(strip))
                name = self.fontMetrics().elidedText(
                    people.label(person), Qt.TextElideMode.ElideRight, left - 2 * _MARGIN
                )
                qt.setPen(QColor(theme.TEXT))
                qt.drawText(row.adjusted(_MARGIN, 0, 0, 0), Align.AlignVCenter, name)
                share = people.frames_of[person] / people.results.frame_count
                words = f"id {person} · in {share:.0%} of frames" + " · primary" * (person == people.subject)
                qt.setPen(QColor(theme.MUTED))
                qt.drawText(row.adjusted(left + width + _MARGIN, 0, 0, 0), Align.AlignVCenter, words)
            place = left + self._timeline.playhead
            qt.setPen(QColor(theme.TEXT))
            qt.drawLine(QLineF(place, 0, place, self.height()))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if 0 <= (x := event.position().x() - self._left) <= self._timeline.width():
            self._timeline.hold(x)
        elif (person := self._person_at(event.pos())) is not None:
            self._session.toggle_pin(person)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._timeline.drag(event.position().x() - self._left)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._timeline.let_go()

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and (person := self._person_at(event.pos())) is not None:
            self._show_menu(person, event.globalPos())

    @property
    def _left(self) -> int:
        return self.mapFromGlobal(self._timeline.mapToGlobal(QPoint())).x()

    def _person_at(self, point: QPoint) -> int | None:
        lane = point.y() // LANE_HEIGHT
        return self._persons[lane] if 0 <= lane < len(self._persons) else None

    def _list_people(self) -> None:
        people = self._session.review.people.value
        self._persons = list(people.frames_of) if people else []
        self._strip.cache_clear()
        self.setFixedHeight(LANE_HEIGHT * len(self._persons))
        self.update()

    def _draw_strip(self, person: int, width: int) -> NDArray[np.uint8]:
        people = self._session.review.people.value
        assert people
        course = Course(people, person, self._session.player.frame_count)
        presence = lane_strip(course.confidence, width, QColor(*face_colour(person)))
        events = (self._session.review.events.value or {}).get(person) or dict.fromkeys(
            Kind, np.empty((0, 2), np.intp)
        )
        below = event_strip(events, course.frame_count, width).repeat(_EVENT_HEIGHT, axis=0)
        return np.vstack([presence.repeat(_STRIP_HEIGHT // len(presence), axis=0), below])


class LaneArea(QScrollArea):
    """Its height changes only while a file is tracked or corrected."""

    def __init__(
        self, session: Session, timeline: Timeline, show_menu: Callable[[int, QPoint], object]
    ) -> None:
        super().__init__()
        self._review = session.review
        self.lanes = Lanes(session, timeline, show_menu)
        self.setWidget(self.lanes)
        self.setWidgetResizable(True)
        self.key = QLabel(" &nbsp; ".join(_key_entry(kind) for kind in Kind), self)
        self.key.setObjectName("muted")
        self.key.setFont(self.lanes.font())
        self.key.setAlignment(Align.AlignCenter)
        self.setViewportMargins(0, 0, 0, KEY_HEIGHT)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        connect_all(self._fit, session.review.people)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.key.setGeometry(0, self.height() - KEY_HEIGHT, self.width(), KEY_HEIGHT)

    def _fit(self) -> None:
        people = self._review.people.value
        count = min(max(len(people.frames_of), 1), MAX_LANES_IN_VIEW) if people else 0
        self.setFixedHeight(LANE_HEIGHT * count + KEY_HEIGHT * bool(count))


def _key_entry(kind: Kind) -> str:
    return f'<span style="color: {_EVENT_STYLES[kind][1]}">■</span> {kind.replace("_", " ")}'
