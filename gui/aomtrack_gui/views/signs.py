"""The signs over every view: what is being recorded or sent, and passing messages."""

import time

from PyQt6.QtCore import QRectF

from aomtrack.sources.base import State
from aomtrack.sources.names import DEMO
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shot import View
from aomtrack_gui.views.ink import Align, Ink, breakable

_MESSAGE_SIDE = 0.22
"""The share of the width at each side that messages leave to the signs."""


def draw_signs(ink: Ink, area: QRectF, session: Session) -> None:
    room, side = ink.inset(area), area.width() * _MESSAGE_SIDE
    if session.view.value in (View.TRACK, View.COMPARE):
        _stack(ink, room, Align.AlignRight | Align.AlignTop, _standing_signs(session))
    else:  # The right is taken by the model's images, so they go under the tracker's state.
        under_state = ink.inset(room, 0.6).adjusted(0, 2.6 * ink.margin, 0, 0)
        _stack(ink, under_state, Align.AlignLeft | Align.AlignTop, _standing_signs(session))
    _stack(ink, room.adjusted(side, 0, -side, 0), Align.AlignTop, _messages(session))


def _stack(ink: Ink, room: QRectF, align: Align, signs: list[tuple[str, str]]) -> None:
    for words, colour in signs:
        room = QRectF(room)
        room.setTop(ink.pill(room, align, breakable(words), colour).bottom() + ink.margin / 2)


def _messages(session: Session) -> list[tuple[str, str]]:
    lines = [(session.fitting.progress.value, theme.ACCENT)]
    if message := session.messages.current.value:
        lines.append((message.text, theme.BAD if message.is_fault else theme.GOOD))
    return [(words, colour) for words, colour in lines if words]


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
