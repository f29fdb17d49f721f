import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from importlib.metadata import version
from types import SimpleNamespace

import pytest
import wakepy
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QLabel, QMessageBox

from aomtrack.sources.base import State
from aomtrack_gui.controls.help import Manual
from aomtrack_gui.controls.key_list import KeyList
from aomtrack_gui.session import tracker_setup
from aomtrack_gui.session.series import POSE


def test_the_stage_is_full_screen_and_bare(launch):
    app = launch("demo").tracking()
    stage = app.window.presentation
    app.press("?")
    app.press("F5")
    assert stage.isFullScreen() and stage.cursor().shape() == Qt.CursorShape.BlankCursor
    for keys in ("Ctrl+O", "Ctrl+E", "Ctrl+,"):
        app.press(keys)
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == [stage]
    app.press("Esc")
    assert app.window.isVisible() and not stage.isVisible()


def test_one_key_swaps_a_failed_camera_for_the_standby_clip(launch, cameras, clip, tmp_path):
    cameras[0].fault = State.BUSY
    app = launch(None, present=True)
    app.session.settings.standby_clip.set(str(clip))
    app.until(lambda: "Press B" in app.notice)
    app.press("B")
    assert app.tracking().session.player.pipeline.value.loop
    assert app.session.player.source.value.paths == (clip,)

    cameras[0].fault = None
    app.press("B")
    assert app.tracking().session.player.live

    app.session.settings.standby_clip.set(str(tmp_path / "moved.mp4"))
    app.press("B")
    assert app.tracking().session.player.location.value == "demo"
    assert "moved.mp4" in app.message


def test_the_stage_keeps_the_screen_awake_and_ends_with_its_display(launch, monkeypatch):
    awake = threading.Event()

    @contextmanager
    def presenting(**_):
        awake.set()
        yield SimpleNamespace(active=True)
        awake.clear()

    monkeypatch.setattr(wakepy.keep, "presenting", presenting)
    app = launch("demo", present=True)
    app.until(awake.is_set)
    app.window.presentation._on_screen_removed(app.window.presentation.screen())
    assert app.window.isVisible() and "unplugged" in app.message
    app.until(lambda: not awake.is_set())


def test_the_picture_is_up_while_the_kernels_compile(launch, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(
        tracker_setup, "ensure_compiled", lambda notify: (notify("Compiling"), compiled.wait())
    )
    app = launch("demo")
    app.until(lambda: app.display_frame and app.session.setup.progress.value == "Compiling")
    app.wait(0.1)
    assert app.index == 0
    compiled.set()
    app.until(lambda: app.index > 1)
    assert app.session.feed.history.timeline[0] > 0


def test_every_figure_has_a_unit_and_hidden_panels_do_no_work(launch, monkeypatch):
    app = launch("demo").tracking()
    speed, *_ = panels = app.window.panels
    app.until(
        lambda: all(re.fullmatch(r"[\d.,]+ (fps|ms|frames?)", f.text()) for f in speed.figures.values())
    )
    app.press("Space")
    app.settle()
    app.wait(0.1)
    assert [panel.watched for panel in panels] == [True, True, True, True, False]
    mouth = app.panel("Eyes and mouth").plot
    app.until(lambda: mouth.curves[2].y[-1] == pytest.approx(app.display_frame.face.expression.mouth_opening))

    app.press("H")
    for panel in panels:
        monkeypatch.setattr(panel, "refresh", lambda: pytest.fail("a hidden panel was refreshed"))
    trace, start = app.session.feed.history.trace(POSE), app.index
    before = len(trace.read()[0])
    app.press("Space")
    app.until(lambda: app.index > start + 9)
    assert len(trace.read()[0]) == before > 0
    monkeypatch.undo()
    app.press("H")
    assert [panel.watched for panel in panels] == [True, True, True, True, False]


def test_no_frame_is_made_ready_while_no_window_is_seen(launch):
    app = launch("demo").tracking()
    app.window.showMinimized()
    app.until(lambda: not app.session.seen.value)
    app.settle()
    last, processor = app.display_frame, app.session.feed.processor
    app.until(lambda: processor.frame.index > last.result.frame.index + 3)
    assert app.display_frame is last
    app.session.settings.output_window.set(True)
    app.until(lambda: app.display_frame is not last)


def test_a_newcomer_meets_six_menus_and_help_has_the_manual_and_the_terms(launch):
    app = launch("demo").tracking()
    assert sum(entry.isVisible() for entry in app.window.menuBar().actions()) == 6
    app.choose(app.window.menus.help, "Manual")
    assert "OBS" in app.window.findChild(Manual).browser.toPlainText()
    app.choose(app.window.menus.help, "About")
    about = app.window.findChild(QMessageBox)
    assert version("aomtrack") in about.text() and "non-commercial" in about.informativeText()


def test_the_key_list_has_every_key_and_no_key_does_two_things(launch):
    app = launch("demo")
    keys = [key.toString() for action in app.window.actions() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    app.press("?")
    listed = {label.text() for label in app.window.findChild(KeyList).findChildren(QLabel)}
    assert {action.text().rstrip("…") for action in app.window.actions() if action.shortcuts()} <= listed


def test_settings_and_layout_are_remembered_and_reset(launch):
    app = launch("demo")
    app.press("W")
    app.choose(app.window.menus.panels, "Head pose")
    app.quit()
    app = launch("demo")
    assert app.session.settings.mesh.value and app.panel("Head pose").isHidden()
    app.choose(app.window.menus.view, "Reset")
    assert not app.session.settings.mesh.value and not app.panel("Head pose").isHidden()


def test_it_fits_a_small_display(launch):
    window = launch("demo").tracking().window
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 660


@pytest.mark.skipif(sys.platform != "linux", reason="moves the settings by XDG_CONFIG_HOME")
def test_ctrl_c_quits_cleanly(application, tmp_path):
    script = (
        "from aomtrack_gui import app; from aomtrack_gui.session.session import Session;"
        "start = Session.start; Session.start = lambda *args: (start(*args), print(flush=True));"
        "raise SystemExit(app.run('demo'))"
    )
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 0
    assert json.loads((tmp_path / "aomtrack" / "window.json").read_text())["version"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Wayland is Linux's")
def test_a_stale_wayland_display_is_an_error_and_not_an_abort(tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")
    }
    environment |= {"XDG_RUNTIME_DIR": str(tmp_path), "WAYLAND_DISPLAY": "gone"}
    command = [sys.executable, "-c", "from aomtrack_gui import app; app.application()"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 1 and "WAYLAND_DISPLAY=gone" in done.stderr.splitlines()[-1]


def test_the_session_has_no_qt_and_the_window_does_not_wait_for_numba():
    script = (
        "import sys, aomtrack_gui.session.session; assert 'PyQt6' not in sys.modules;"
        "import aomtrack_gui.app; assert not {'numba', 'av', 'scipy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
