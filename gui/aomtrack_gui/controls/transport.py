"""The bars along the foot: play, step, the timeline and speed; and an export's progress."""

from PyQt6.QtWidgets import QProgressBar

from aomtrack_gui import theme
from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.menus import SPEED_NAMES, Menus
from aomtrack_gui.controls.timeline import Timeline
from aomtrack_gui.controls.widgets import Bar, menu_button, plain_label
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


class Transport(Bar):
    def __init__(self, session: Session, commands: Commands, menus: Menus) -> None:
        super().__init__()
        self._session = session
        self.timeline = Timeline(session)
        self.position = plain_label(muted=True)
        self.camera_note = plain_label()
        self.camera_note.setStyleSheet(f"color: {theme.WARNING}; padding-left: 8px")
        session.feed.measured.connect(lambda: self.camera_note.setText(session.feed.camera_note))
        speed = menu_button(menus.speed, "Playback speed ([ and ])")
        session.player.speed.bind(lambda value: speed.setText(SPEED_NAMES[value]))

        self.addActions([commands.back, commands.play, commands.forward, commands.stop])
        self._for_files = [self.addWidget(self.timeline)]
        self.addWidget(self.position)
        self.addWidget(self.camera_note)
        self._for_files += [self.addWidget(speed), self.add_button(commands.loop)]
        self._for_sound = self.add_button(commands.mute)
        session.feed.measured.connect(lambda: self._refresh() if self.isVisible() else None)
        connect_all(self._arrange, session.player.source, session.presenting)

    def _arrange(self) -> None:
        count, source = self._session.player.frame_count, self._session.player.source.value
        for action in filter(None, self._for_files):
            action.setVisible(count > 1)
        if self._for_sound:
            self._for_sound.setVisible(source is not None and source.sound_offset is not None)
        # A fixed width, or the timeline would shift under the pointer as the digits change.
        widest = self._words(count - 1, source.timestamp_of(count - 1)) if source and count > 1 else ""
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest + " "))
        self._refresh()

    def _refresh(self) -> None:
        shown, player = self._session.feed.display_frame.value, self._session.player
        if shown is None:
            self.position.clear()
        elif player.frame_count > 1:
            self.position.setText(self._words(shown.result.frame.index, shown.result.frame.timestamp))
            self.timeline.refresh()
        else:
            width, height = shown.result.frame.size
            self.position.setText(f"  {'Live' if player.live else 'Photo'} · {width}×{height}")

    def _words(self, index: int, timestamp: float) -> str:
        source = self._session.player.source.value
        place = f"{index + 1} of {self._session.player.frame_count}"
        return f"  Photo {place}" if source and source.stills else f"  {clock(timestamp)} · frame {place}"


class ExportBar(Bar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        export = session.export
        label = plain_label()
        self.progress = QProgressBar()
        self.progress.setFixedHeight(16)
        self.addWidget(label)
        self.addWidget(self.progress)
        self.cancel = self.add_command("Cancel", "Stop the export, and keep what is done", export.cancel)
        export.percent.bind(self.progress.setValue)
        export.path.bind(lambda path: label.setText(f"Exporting {path.name}  " if path else ""))
        export.path.bind(lambda path: self.setVisible(path is not None))
