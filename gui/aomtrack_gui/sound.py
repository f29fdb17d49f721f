"""A video's sound, kept in step with its picture."""

import time
from typing import TYPE_CHECKING

from PyQt6.QtCore import QLoggingCategory, QObject, QTimer, QUrl

from aomtrack.sources.base import Source
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all

if TYPE_CHECKING:
    from PyQt6.QtMultimedia import QMediaPlayer

MAX_DRIFT = 0.12
"""Seconds. Further from the picture than this, the sound jumps to it."""
_CHECK_MS = 100


class Sound(QObject):
    """It is silent at any speed but the file's own, and for the standby clip, which is spoken over."""

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session, player = session, session.player
        self.media: QMediaPlayer | None = None
        self._timer = QTimer(self)
        self._timer.setInterval(_CHECK_MS)
        self._timer.timeout.connect(self._follow)
        player.source.connect(self._close)
        connect_all(
            self._update,
            player.source,
            player.paused,
            player.speed,
            player.waiting_for_tracker,
            session.settings.muted,
        )

    def _update(self) -> None:
        session, player = self._session, self._session.player
        silenced = (
            player.paused,
            player.waiting_for_tracker,
            session.settings.muted,
            session.sources.standing_by,
        )
        wanted = player.speed.value == 1 and not any(each.value for each in silenced)
        if wanted and player.source.value and player.source.value.sound_offset is not None:
            self._timer.start()
        else:
            self._timer.stop()
            if self.media:
                self.media.pause()

    def _follow(self) -> None:
        processor, source = self._session.feed.processor, self._session.player.source.value
        if not (processor and source and (frame := processor.frame)):
            return
        if self.media is None:
            self._open(source)
            return
        due = (source.sound_offset or 0) + frame.timestamp + time.perf_counter() - frame.arrival
        if due * 1000 < self.media.duration():  # The sound may end before the picture.
            if abs(self.media.position() / 1000 - due) > MAX_DRIFT or not self.media.isPlaying():
                self.media.setPosition(round(due * 1000))
            self.media.play()

    def _open(self, source: Source) -> None:
        QLoggingCategory.setFilterRules("qt.multimedia*=false")  # It would list its libraries.
        try:
            from PyQt6.QtMultimedia import QAudioOutput, QMediaDevices, QMediaPlayer
        except ImportError as error:  # On Linux it needs libpulse, which nothing else does.
            self._give_up(str(error))
            return
        if not QMediaDevices.audioOutputs():
            self._timer.stop()
            return
        self.media = QMediaPlayer(self)
        self.media.setAudioOutput(QAudioOutput(self.media))
        self.media.errorOccurred.connect(lambda _, cause: self._give_up(cause))
        self.media.setSource(QUrl.fromLocalFile(str(source.paths[0].absolute())))

    def _give_up(self, cause: str) -> None:
        self._timer.stop()
        self._session.messages.error(f"The sound cannot be played: {cause}")

    def _close(self) -> None:
        if self.media:
            self.media.stop()
            self.media.deleteLater()
        self.media = None
