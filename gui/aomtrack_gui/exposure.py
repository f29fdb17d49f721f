"""Knows whether anybody can see the app's windows, so that no frame is made ready for nobody."""

import ctypes

from PyQt6 import sip
from PyQt6.QtCore import QEvent, QObject, QSocketNotifier
from PyQt6.QtGui import QGuiApplication, QWindow
from PyQt6.QtWidgets import QWidget

from aomtrack_gui.session.value import Value

_CHANGES = (QEvent.Type.Expose, QEvent.Type.Hide, QEvent.Type.WindowStateChange)
# From xproto.h.
_EVENT_MASK, _VISIBILITY_CHANGE, _VISIBILITY_NOTIFY, _FULLY_OBSCURED = 1 << 11, 1 << 16, 15, 2


class _VisibilityEvent(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_uint8),
        ("sequence", ctypes.c_uint16),
        ("window", ctypes.c_uint32),
        ("state", ctypes.c_uint8),
    )


class Exposure(QObject):
    """Qt knows of a minimised window, and on macOS and Wayland of a covered one. X11 has to be asked."""

    def __init__(self, parent: QObject, seen: Value[bool]) -> None:
        super().__init__(parent)
        self._seen = seen
        self._windows: list[QWindow] = []
        self._covered: dict[int, bool] = {}
        self._xcb: ctypes.CDLL | None = None
        if QGuiApplication.platformName() == "xcb":
            xcb = self._xcb = ctypes.CDLL("libxcb.so.1")
            xcb.xcb_connect.restype = ctypes.c_void_p
            xcb.xcb_poll_for_event.restype = ctypes.POINTER(_VisibilityEvent)
            self._connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
            socket = sip.voidptr(xcb.xcb_get_file_descriptor(self._connection))
            QSocketNotifier(socket, QSocketNotifier.Type.Read, self).activated.connect(self._read_x11)

    def watch(self, widget: QWidget) -> None:
        number, window = int(widget.winId()), widget.windowHandle()  # Asking for the id makes the window.
        assert window
        self._windows.append(window)
        window.installEventFilter(self)
        if self._xcb:
            QGuiApplication.sync()  # The server must know the window before another connection names it.
            mask = ctypes.byref(ctypes.c_uint32(_VISIBILITY_CHANGE))
            self._xcb.xcb_change_window_attributes(self._connection, number, _EVENT_MASK, mask)
            self._xcb.xcb_flush(self._connection)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in _CHANGES:
            self._update()
        return False

    def _read_x11(self) -> None:
        while self._xcb and (event := self._xcb.xcb_poll_for_event(self._connection)):
            if event.contents.kind == _VISIBILITY_NOTIFY:
                self._covered[event.contents.window] = event.contents.state == _FULLY_OBSCURED
            ctypes.CDLL(None).free(event)
        self._update()

    def _update(self) -> None:
        self._seen.set(any(map(self._is_seen, self._windows)))

    def _is_seen(self, window: QWindow) -> bool:
        if sip.isdeleted(window) or not window.isExposed():
            return False
        return window.visibility() != QWindow.Visibility.Minimized and not self._covered.get(
            int(window.winId())
        )
