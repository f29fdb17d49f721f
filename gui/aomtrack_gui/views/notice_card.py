"""The card in the middle of the picture area that says what is wrong, and offers a way on."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QFont
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import plain_label
from aomtrack_gui.session.notices import Notice, NoticeAction
from aomtrack_gui.views.painter import breakable

_WIDTH = 480
_PADDING = 24


class NoticeCard(QFrame):
    accepted = pyqtSignal(NoticeAction)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("notice")
        self.title, self.detail = plain_label(), plain_label(muted=True)
        self._column = QVBoxLayout(self)
        for label in (self.title, self.detail):
            label.setWordWrap(True)
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._column.addWidget(label)
        self.buttons = {offer: QPushButton(offer.value) for offer in NoticeAction}
        row = QHBoxLayout()
        row.setSpacing(8)
        row.addStretch()
        for offer, button in self.buttons.items():
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(lambda _, offer=offer: self.accepted.emit(offer))
            row.addWidget(button)
        row.addStretch()
        self._column.addLayout(row)

    def present(self, notice: Notice | None) -> None:
        parent = self.parentWidget()
        self.setVisible(notice is not None)
        if notice is None or parent is None:
            return
        self.title.setText(notice.title)
        self.title.setStyleSheet(f"color: {theme.WARNING if notice.is_error else theme.TEXT}")
        self.detail.setText(breakable(notice.detail))
        self.detail.setVisible(bool(notice.detail))
        for label, size in ((self.title, 20), (self.detail, 14)):
            font = QFont(self.font())
            font.setPixelSize(size)
            font.setBold(label is self.title)
            label.setFont(font)
        for offer, button in self.buttons.items():
            button.setVisible(offer in notice.offers)
        self._column.setContentsMargins(*[_PADDING] * 4)
        self._column.setSpacing(_PADDING * 2 // 3)
        width = min(_WIDTH, parent.width())
        height = self._column.totalHeightForWidth(width)
        self.setGeometry((parent.width() - width) // 2, (parent.height() - height) // 2, width, height)
