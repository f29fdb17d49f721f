"""What is recorded, sent or left out, beside the title; and brief messages, over the view."""

import time

from PyQt6.QtCore import QRectF

from aomtrack.sources.base import State
from aomtrack.sources.names import DEMO
from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import TRACK, DisplayFrame
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.painter import Align, Painter, breakable

_MESSAGE_SIDE = 0.2
"""The share of the width that messages leave free at each side."""


def draw_messages(painter: Painter, area: QRectF, session: Session) -> None:
    side = area.width() * _MESSAGE_SIDE
    room = painter.inset(area, 0.5).adjusted(side, 0, -side, 0)
    for words, colour in _messages(session):
        room.setTop(
            painter.pill(room, Align.AlignTop, breakable(words), colour).bottom() + painter.margin / 2
        )


def stage_indicators(session: Session, frozen: bool) -> list[tuple[str, str]]:
    return _about_outputs(session) + _about_source(session, frozen)


def stage_warning(session: Session) -> tuple[str, str] | None:
    """The most urgent thing that the presenter should know, and its colour."""
    lines = _messages(session)
    if notice := session.notice.value:
        lines.append((f"{notice.title.rstrip('…')}. Press B for the standby clip.", theme.WARNING))
    elif shown := session.feed.display_frame.value:
        lines += [each for each in _about_faces(shown, session.setup.max_faces) if each[1] == theme.WARNING]
    return next(iter(lines), None)


def _messages(session: Session) -> list[tuple[str, str]]:
    lines = [(session.setup.progress.value, theme.ACCENT)]
    if message := session.messages.current.value:
        lines.append((message.text, theme.BAD if message.is_error else theme.GOOD))
    return [(words, colour) for words, colour in lines if words]


def _about_faces(shown: DisplayFrame, max_faces: int) -> list[tuple[str, str]]:
    indicators = []
    if shown.pinned is not None and shown.face:
        indicators.append((f"Face {shown.pinned} stays primary", theme.ACCENT))
    elif shown.pinned is not None:
        indicators.append((f"Face {shown.pinned} stays primary, and is out of view", theme.WARNING))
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


def list_indicators(session: Session, frozen: bool = False) -> list[tuple[str, str]]:
    shown = None if session.notice.value else session.feed.display_frame.value
    about_faces = _about_faces(shown, session.setup.max_faces) if shown else []
    return _about_outputs(session) + about_faces + _about_source(session, frozen)


def _about_source(session: Session, frozen: bool) -> list[tuple[str, str]]:
    player, indicators = session.player, []
    if (percent := session.review.percent.value) is not None and not session.presenting.value:
        indicators.append((f"Tracking the whole file: {percent}%", theme.ACCENT))
    if start := session.editor.span_start.value:
        indicators.append((f"Bad from frame {start.frame + 1}: press Ctrl+B at the other end", theme.WARNING))
    if session.sources.standing_by.value:
        indicators.append(("Standby clip", theme.WARNING))
    cropped = session.view.value != TRACK or session.presenting.value
    if player.location.value == DEMO and cropped:  # Its own label is then out of view.
        indicators.append(("Synthetic demo", theme.MUTED))
    if player.paused.value and player.frame_count != 1 and not frozen and not session.notice.value:
        ended = player.status.value is not None and player.status.value.state == State.ENDED
        indicators.append(("Ended" if ended else "Paused", theme.MUTED))
    return indicators
