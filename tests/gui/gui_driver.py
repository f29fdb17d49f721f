"""Works the window as a user does: by keys, clicks and menus."""

import threading
import time

import numpy as np
from PyQt6.QtCore import QEvent, QPoint, Qt
from PyQt6.QtGui import QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QAbstractButton, QApplication, QDialog, QLineEdit

from aomtrack.sources.demo import DemoSource
from aomtrack.sources.live import Unavailable
from aomtrack_gui.views.indicators import list_indicators, stage_warning

CLIP_FRAMES = 60
LOST_FRAMES = range(30, 40)
PATIENCE = 20.0
LEFT = Qt.MouseButton.LeftButton


def pixels(widget):
    image = widget.grab().toImage()
    bits = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(bits, np.uint8).reshape(image.height(), -1, 4)


class FakeCamera:
    """Stands in for `cv2.VideoCapture`, and fails on request."""

    def __init__(self, name):
        self.name = name
        self.fault = self.crash = None
        self.black = self.held = False
        self.interval = 1 / 60
        self.flowing = threading.Event()
        self.flowing.set()
        self._index = 0

    def connect(self, resolution):
        if self.fault:
            raise Unavailable(self.fault)
        self._demo, self.held = DemoSource(resolution or (320, 240)), True
        return self

    def read(self):
        self.flowing.wait()
        if self.crash:
            raise self.crash
        time.sleep(self.interval)
        self._index += 1
        return not self.fault, self._demo.render(self._index % 100) * (not self.black)

    def release(self):
        self.held = False


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self._open = True

    @property
    def front(self):
        return self.window.presentation if self.session.presenting.value else self.window

    @property
    def display_frame(self):
        return self.session.feed.display_frame.value

    @property
    def view(self):
        return self.window.views.current

    def panel(self, title):
        (panel,) = [panel for panel in self.window.panels if panel.windowTitle() == title]
        return panel

    def figures(self, title):
        return [words for line in self.panel(title).plot.figures for words, _ in line]

    @property
    def index(self):
        return self.display_frame and self.display_frame.result.frame.index

    @property
    def message(self):
        message = self.session.messages.current.value
        return message.text if message else ""

    @property
    def indicators(self):
        return [words for words, _ in list_indicators(self.session)]

    @property
    def notice(self):
        """The words on the card in the picture area, or in the heading of a stage that is alone."""
        if self.session.presenting.value and not self.window.isVisible():
            return (stage_warning(self.session) or [""])[0]
        card = self.window.picture_area.card
        return f"{card.title.text()}\n{card.detail.text()}".replace("\u200b", "") if card.isVisible() else ""

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"notice {self.notice!r}, message {self.message!r}"
            self.wait(0.005)

    def wait(self, seconds):
        self.qtbot.wait(round(seconds * 1000))

    def tracking(self):
        self.until(lambda: self.display_frame and self.display_frame.face)
        return self

    def paused_on(self, index):
        """Rewinds a playing file, and steps to a frame."""
        self.tracking()
        self.session.player.set_paused(True)
        self.settle()
        self.press("Home")
        self.settle()
        for _ in range(index):
            self.press("Right")
        self.settle()
        assert self.index == index
        return self

    def settle(self):
        """Waits until the pipeline has done all that was asked, and the window has shown it."""
        for _ in range(3):
            done = threading.Event()
            self.session.player.pipeline.value.call(done.set)
            self.until(done.is_set)
            self.wait(0.005)

    def press(self, keys):
        self.front.activateWindow()
        self.until(lambda: QApplication.activeWindow() is self.front)
        QTest.keySequence(self.front, QKeySequence(keys))

    def click(self, text):
        buttons = self.window.findChildren(QAbstractButton)
        (button,) = [button for button in buttons if button.text() == text and button.isVisible()]
        QTest.mouseClick(button, LEFT)

    def choose(self, menu, text):
        menu.popup(self.window.mapToGlobal(QPoint(0, 0)))
        (entry,) = [action for action in menu.actions() if action.text().startswith(text)]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())

    def answer(self, text):
        """Types into the open dialog, and accepts it."""
        (dialog,) = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        field = dialog.findChild(QLineEdit, "fileNameEdit") or dialog.findChild(QLineEdit)
        field.setText(str(text))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def on_screen(self, image_point):
        self.window.picture_area.repaint()
        return QPoint(*map(round, self.window.picture_area.viewport.to_widget(image_point)))

    def quit(self):
        if self._open:
            self._open = False
            self.window.close()
            self.session.close()
            self.window.presentation.deleteLater()
            self.window.output_window.deleteLater()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
