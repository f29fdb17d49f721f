"""Running an example as a reader would: in a shell, with a display, a camera, and a finger on Ctrl-C."""

import os
import re
import select
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import psutil

from aomtrack_bench.virtual_screen import shows_a_tracked_face
from media import wait_until

PATIENCE = 40
LOOK_EVERY = 0.1
CAMERA_FRAMES = 10
INTERRUPTED = (0, 130, -signal.SIGINT)
LOCAL = "127.0.0.1"


class Outcome(NamedTuple):
    seen: str
    """Why the run was ended: "face", "camera" or "stream". It is empty if it ended by itself."""
    camera_was_on: bool


class Terminal:
    """`folder` is the working folder, and `home` takes the settings and the logs."""

    def __init__(self, folder, home, screen, camera):
        self.folder, self._home, self._screen = folder, home, screen
        self._camera_mode = Path(camera["MOCK_V4L2"], "mode")
        hidden = ("QT_", "WAYLAND_", "PYTHONPATH")
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(hidden)},
            **camera,
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "DISPLAY": screen.name,
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # The tester's own desktop is left alone.
            "WAKEPY_FAKE_SUCCESS": "1",
            "XDG_CONFIG_HOME": str(home),
            "PYTHONUNBUFFERED": "1",
            "SLURM_ARRAY_TASK_ID": "0",
        }

    def run(self, language, code):
        """Until it ends, or shows that it works. Anything that shows a window must show a tracked face."""
        self._camera_mode.unlink(missing_ok=True)
        wait_until(lambda: not self._screen.picture().any())
        with ExitStack() as stack:
            receivers = [stack.enter_context(_receiver(port)) for port in _ports(code)]
            process, log = stack.enter_context(self._started(language, code))
            seen, deadline, has_window = "", time.monotonic() + PATIENCE, False
            while not (seen or _ends_within(process, LOOK_EVERY)):
                if (picture := self._screen.picture())[::8, ::8].any():
                    has_window = True
                    cv2.imwrite(str(self._home / "screen.bmp"), picture)
                    seen = "face" if shows_a_tracked_face(picture) else ""
                elif receivers:
                    seen = "stream" if _all_have_data(receivers) else ""
                elif self._camera_mode.exists() and log.stat().st_mtime > self._camera_mode.stat().st_mtime:
                    seen = "camera"
                    self._let_frames_pass()
                assert time.monotonic() < deadline, f"nothing came of it: see {self._home}\n{log.read_text()}"
            said = _finish(process, log, interrupt=bool(seen))
            assert seen == "face" or not has_window, f"the window showed no tracked face\n{said}"
            assert _all_have_data(receivers), f"nothing was sent\n{said}"
        return Outcome(seen, self._camera_mode.exists())

    def listen(self, code, command):
        """Python that listens on a port must print something while the command runs."""
        with self._started("python", code) as (listener, heard):
            wait_until(lambda: listener.poll() is not None or psutil.Process(listener.pid).net_connections())
            assert listener.poll() is None, heard.read_text()
            bound = {each.laddr.port for each in psutil.Process(listener.pid).net_connections()}
            assert _ports(command) == bound
            with self._started("sh", command) as (sender, log):
                wait_until(lambda: heard.stat().st_size or sender.poll() is not None, PATIENCE)
                _finish(sender, log, interrupt=True)
            assert heard.stat().st_size
            _finish(listener, heard, interrupt=True)

    def _let_frames_pass(self):
        """The mock deletes `next` when it has sent it."""
        device = self._camera_mode.parent
        size = self._camera_mode.read_text().split()[1]
        for _ in range(CAMERA_FRAMES):
            (device / "next").hardlink_to(device / f"{size}.jpg")
            wait_until(lambda: not (device / "next").exists())

    @contextmanager
    def _started(self, language, code):
        arguments = [sys.executable, "-c", code] if language == "python" else ["bash", "-ec", code]
        with (
            tempfile.NamedTemporaryFile(dir=self._home, suffix=".log", delete=False) as log,
            subprocess.Popen(
                ["env", "--default-signal=INT", *arguments],  # A background job would ignore Ctrl-C.
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            ) as process,
        ):
            try:
                yield process, Path(log.name)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)


def _ports(code):
    """Those that an example sends to. One that names any other computer is not started."""
    addresses = re.findall(r"(?<=[ =])([a-z0-9.-]+\.[a-z0-9]+|localhost):([0-9]+)\b", code)
    elsewhere = "://" in re.sub(r"#.*", "", code) or any(host != LOCAL for host, _ in addresses)
    assert not elsewhere, f"an example may only send to {LOCAL}: mark any other as not run"
    return {int(port) for _, port in addresses}


@contextmanager
def _receiver(port):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind((LOCAL, port))  # If a real program has the port, this fails, and nothing is sent to it.
        yield receiver


def _all_have_data(receivers):
    return len(select.select(receivers, [], [], 0)[0]) == len(receivers)


def _ends_within(process, seconds):
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def _finish(process, log, interrupt):
    if interrupt and process.poll() is None:
        os.killpg(process.pid, signal.SIGINT)
    status, said = process.wait(PATIENCE), log.read_text()
    assert status in (INTERRUPTED if interrupt else (0,)), said
    # The window reports a fault and goes on, and Python reports Ctrl-C in the same form.
    assert said.count("Traceback") == said.count("KeyboardInterrupt"), said
    assert ", 0 with a face" not in said, said
    return said
