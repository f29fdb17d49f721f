"""The signs over every view: what is being recorded or sent, and passing messages."""

import time

from PyQt6.QtCore import QRectF

from aomtrack.sources.base import State
from aomtrack.sources.names import DEMO
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shot import View
from aomtrack_gui.views.ink import Align, Ink


def draw_signs(ink: Ink, area: QRectF, session: Session) -> None:
    room = ink.inset(area)
    for words, colour in _standing_signs(session):
        room.setTop(
            ink.pill(room, Align.AlignRight | Align.AlignTop, words, colour).bottom() + ink.margin / 2
        )


def draw_messages(ink: Ink, area: QRectF, session: Session) -> None:
    room = ink.inset(area, 2)
    message, progress = session.messages.current.value, session.fitting.progress.value
    lines = [(progress, theme.ACCENT), (session.feed.camera_note, theme.WARNING)]
    if message:
        lines.append((message.text, theme.BAD if message.is_fault else theme.GOOD))
    for words, colour in lines:
        if words:
            room.setBottom(ink.pill(room, Align.AlignBottom, words, colour).top() - ink.margin / 2)


def _standing_signs(session: Session) -> list[tuple[str, str]]:
    player, signs = session.player, []
    if session.recorder.recording.value:
        minutes, seconds = divmod(int(time.monotonic() - session.recorder.started_at), 60)
        signs.append((f"Recording {minutes}:{seconds:02}", theme.BAD))
    for stream in (session.osc, session.opentrack):
        if stream.sending.value:
            signs.append((f"{stream.name} to {stream.address.value}", theme.PINK))
    if session.sources.standing_by.value:
        signs.append(("Standby clip", theme.WARNING))
    if player.location.value == DEMO and session.view.value != View.TRACK:  # Its own label is cropped.
        signs.append(("Synthetic demo", theme.MUTED))
    if player.paused.value and player.frame_count != 1 and not session.frozen and not session.notice.value:
        ended = player.status.value is not None and player.status.value.state == State.ENDED
        signs.append(("Ended" if ended else "Paused", theme.MUTED))
    return signs
