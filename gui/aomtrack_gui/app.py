"""Starts the app, and ends it cleanly."""

import os
import signal
import socket
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from PyQt6 import sip
from PyQt6.QtCore import QMessageLogContext, QSocketNotifier, QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.streams import StreamRequest
from aomtrack_gui import theme
from aomtrack_gui.controls.icons import icon
from aomtrack_gui.scheduler import QtScheduler
from aomtrack_gui.session.memory import share_one_heap
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.settings import Settings, default_path
from aomtrack_gui.window import MainWindow

SWITCH_INTERVAL = 0.001
"""Seconds. A paint takes the interpreter's lock many times, and by default may wait 5 ms for each."""
_DISPLAY_VARIABLES = ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY")


def run(
    source: str | None,
    *,
    config: TrackerConfig | None = None,
    given: Collection[str] = (),
    present: bool = False,
    fps: float | None = None,
    streams: Sequence[StreamRequest] = (),
) -> int:
    """Show `source` (None is the camera) until the user quits.

    `given` names the fields of `config` that win over remembered settings even at their default value.
    """
    app = application()
    window = open_window(
        source, default_path(), config=config, given=given, present=present, fps=fps, streams=streams
    )
    if fault := window.session.settings.load_error:
        print(f"aomtrack: {fault}", file=sys.stderr)
    window.closed.connect(lambda: app.exit())
    with _closing_on_signals(window), _reporting_faults(window.session):
        app.exec()
    try:
        window.session.close()
    except AomtrackError as error:
        print(f"aomtrack: the window's settings were not saved: {error}", file=sys.stderr)
    return 0


def application() -> QApplication:
    # Importing OpenCV points these at its own copy of Qt, whose plug-ins do not load in this one.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]
    sys.setswitchinterval(SWITCH_INTERVAL)
    share_one_heap()
    threadpool_limits(1, "blas")  # The products are small, and idle BLAS threads spin.
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        qInstallMessageHandler(_exit_if_no_display)
        app = QApplication(["aomtrack"])
        qInstallMessageHandler(None)
    app.setQuitOnLastWindowClosed(False)  # Stage mode hides the main window.
    app.setWindowIcon(icon("app"))
    theme.apply(app)
    return app


def open_window(
    source: str | None,
    settings: Path,
    *,
    config: TrackerConfig | None = None,
    given: Collection[str] = (),
    present: bool = False,
    fps: float | None = None,
    streams: Sequence[StreamRequest] = (),
) -> MainWindow:
    """Show the window and start its source. The caller closes its session."""
    session = Session(QtScheduler(), Settings(settings), config or TrackerConfig(), given)
    if fps:
        session.settings.fps.set(fps)
    window = MainWindow(session)
    for sender in session.streams:
        sender.start_if_in(streams)
    if present:
        session.presenting.set(True)
    else:
        window.show()
    session.jobs.later(0, lambda: session.start(source))  # The first paint goes before the heavy imports.
    return window


def _exit_if_no_display(kind: QtMsgType, context: QMessageLogContext, message: str | None) -> None:
    """Qt tries each display in turn. If none opens, it aborts the process when this handler returns."""
    if kind != QtMsgType.QtFatalMsg:
        print(message, file=sys.stderr)
        return
    tried = ", ".join(f"{name}={value}" for name in _DISPLAY_VARIABLES if (value := os.environ.get(name)))
    fault = f"cannot open a window on this display ({tried or 'none is set'}). `aomtrack track` needs none"
    print(f"aomtrack: {fault}", file=sys.stderr, flush=True)
    os._exit(1)  # An exception cannot pass through Qt's constructor.


@contextmanager
def _closing_on_signals(window: MainWindow) -> Iterator[None]:
    """Python handles a signal only while it runs, so a socket wakes it. Polling would cost when idle."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        notifier = QSocketNotifier(sip.voidptr(reader.fileno()), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(64))
        earlier_socket = signal.set_wakeup_fd(writer.fileno())
        earlier = {
            number: signal.signal(number, lambda *_: window.session.jobs.later(0, window.close))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(earlier_socket)
            for number, handler in earlier.items():
                signal.signal(number, handler)


@contextmanager
def _reporting_faults(session: Session) -> Iterator[None]:
    """Report uncaught exceptions and go on. By default PyQt aborts the process, even during a talk."""
    earlier = sys.excepthook
    reported: set[str] = set()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if repr(error) not in reported:  # A fault in a paint comes again with every frame.
            reported.add(repr(error))
            earlier(kind, error, trace)
            session.messages.error(f"unexpected fault: {error!r}")

    sys.excepthook = report
    try:
        yield
    finally:
        sys.excepthook = earlier
