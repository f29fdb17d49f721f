"""The videos of the open folder, as a list."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDockWidget, QListWidget

from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all


class VideoList(QDockWidget):
    def __init__(self, session: Session) -> None:
        super().__init__("Videos")
        self.setObjectName("Videos")
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self._sources, self._player = session.sources, session.player
        self.list = QListWidget()
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Or it would take the window's keys.
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setUniformItemSizes(True)
        self.list.setMaximumWidth(190)
        self.list.clicked.connect(lambda index: self._sources.open_listed(index.row()))
        self.setWidget(self.list)
        session.sources.listed.connect(self.refresh)
        connect_all(self._mark_the_open_one, session.player.location)

    def refresh(self) -> None:
        self.list.clear()
        self.list.addItems(self._sources.listed.value.values())
        self.setVisible(bool(self._sources.listed.value))
        self._mark_the_open_one()

    def _mark_the_open_one(self) -> None:
        self.list.setCurrentRow(self._sources.listed_number)
