"""The indicators over every view: what is recorded, sent, pinned or left out, and brief messages."""

import time

from PyQt6.QtCore import QRectF

from aomtrack.sources.base import State
from aomtrack.sources.names import DEMO
from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import DisplayFrame, View
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.headings import draw_warning
from aomtrack_gui.views.painter import Align, Painter, breakable

_MESSAGE_SIDE = 0.2
"""The share of the width that messages leave free at each side."""
_SHORT_MESSAGE = 0.3
"""A message narrower than this share of the width fits between the tracker's state and the indicators."""


def draw_indicators(painter: Painter, area: QRectF, session: Session) -> None:
    room, side = painter.inset(area), area.width() * _MESSAGE_SIDE
    under_state = painter.inset(room, 0.6).adjusted(0, 2.6 * painter.margin, 0, 0)
    if session.view.value in (View.TRACK, View.COMPARE, View.SHADOW):
        room.setTop(room.top() + (session.view.value != View.TRACK) * 4.3 * painter.margin)  # Under titles.
        bottom = _stack(painter, room, Align.AlignRight | Align.AlignTop, list_indicators(session))
    else:  # The right is taken by the model's images.
        bottom = _stack(painter, under_state, Align.AlignLeft | Align.AlignTop, list_indicators(session))
    messages, room = _messages(session), room.adjusted(side, 0, -side, 0)
    if any(painter.font().horizontalAdvance(words) > _SHORT_MESSAGE * area.width() for words, _ in messages):
        room.setTop(max(bottom, under_state.top()))
    _stack(painter, room, Align.AlignTop, messages)


def draw_stage_indicators(painter: Painter, heading: QRectF, session: Session) -> None:
    """Nothing goes over the slide. What is recorded, sent or synthetic is named beside its title."""
    room = heading.adjusted(
        heading.width() * 0.62, painter.margin / 2, -painter.margin, -heading.height() / 2
    )
    for words, colour in _about_outputs(session) + _about_source(session):
        if room.width() > 4 * painter.margin:
            width = painter.line(room, words, colour, 11, Align.AlignRight | Align.AlignVCenter)
            room.setRight(room.right() - width - painter.margin)
    if not session.presenter_screen.value and (warning := stage_warning(session)):
        draw_warning(painter, heading, *warning)


def stage_warning(session: Session) -> tuple[str, str] | None:
    """The most urgent thing that the presenter should know, and its colour."""
    lines = _messages(session)
    if notice := session.notice.value:
        lines.append((f"{notice.title.rstrip('…')}. Press B for the standby clip.", theme.WARNING))
    elif shown := session.feed.display_frame.value:
        lines += _about_faces(shown, session.setup.max_faces)
    return next(iter(lines), None)


def _stack(painter: Painter, room: QRectF, align: Align, lines: list[tuple[str, str]]) -> float:
    """Returns the top of the room that is left."""
    room = QRectF(room)
    for words, colour in lines:
        room.setTop(painter.pill(room, align, breakable(words), colour).bottom() + painter.margin / 2)
    return room.top()


def _messages(session: Session) -> list[tuple[str, str]]:
    lines = [(session.setup.progress.value, theme.ACCENT)]
    if message := session.messages.current.value:
        lines.append((message.text, theme.BAD if message.is_error else theme.GOOD))
    return [(words, colour) for words, colour in lines if words]


def _about_faces(shown: DisplayFrame, max_faces: int) -> list[tuple[str, str]]:
    indicators = []
    if shown.pinned is not None and shown.face:
        indicators.append((f"Face {shown.pinned} is pinned", theme.ACCENT))
    elif shown.pinned is not None:
        indicators.append((f"Face {shown.pinned} is pinned, and out of view", theme.WARNING))
    elif shown.result.faces and not shown.face:
        indicators.append(("The primary face is hidden", theme.WARNING))
    if left_out := shown.result.left_out:
        indicators.append((f"{counted(left_out, 'face')} left out: the limit is {max_faces}", theme.WARNING))
    return indicators


def _about_outputs(session: Session) -> list[tuple[str, str]]:
    indicators = []
    if session.recorder.recording.value:
        minutes, seconds = divmod(int(time.monotonic() - session.recorder.started_at), 60)
        indicators.append((f"Recording {minutes}:{seconds:02}", theme.BAD))
    for stream in session.streams:
        if stream.sending.value:
            indicators.append((f"{stream.protocol.label} to {stream.address.value}", theme.PINK))
    return indicators


def list_indicators(session: Session) -> list[tuple[str, str]]:
    shown = None if session.notice.value else session.feed.display_frame.value
    about_faces = _about_faces(shown, session.setup.max_faces) if shown else []
    return _about_outputs(session) + about_faces + _about_source(session)


def _about_source(session: Session) -> list[tuple[str, str]]:
    player, indicators = session.player, []
    if (percent := session.review.percent.value) is not None and not session.presenting.value:
        indicators.append((f"Tracking the whole file: {percent}%", theme.ACCENT))
    if start := session.editor.span_start.value:
        indicators.append((f"Bad from frame {start.frame + 1}: press Ctrl+B at the other end", theme.WARNING))
    if session.sources.standing_by.value:
        indicators.append(("Standby clip", theme.WARNING))
    cropped = session.view.value != View.TRACK or session.presenting.value
    if player.location.value == DEMO and cropped:  # Its own label is then out of view.
        indicators.append(("Synthetic demo", theme.MUTED))
    if player.paused.value and player.frame_count != 1 and not session.frozen and not session.notice.value:
        ended = player.status.value is not None and player.status.value.state == State.ENDED
        indicators.append(("Ended" if ended else "Paused", theme.MUTED))
    return indicators
