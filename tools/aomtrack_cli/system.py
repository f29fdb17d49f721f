"""The system libraries that OpenCV's and Qt's Linux wheels need. Run it to list the missing Debian packages.

It imports only the standard library, so it works when the others do not.
"""

import ctypes
import os
import socket
import sys
from functools import cache
from pathlib import Path

OPENCV_LIBRARIES = {"libGL.so.1": "libgl1", "libglib-2.0.so.0": "libglib2.0-0", "libxcb.so.1": "libxcb1"}
QT_LIBRARIES = OPENCV_LIBRARIES | {
    "libEGL.so.1": "libegl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_XCB_PARTS = {
    **{"cursor": 0, "icccm": 4, "image": 0, "keysyms": 1, "randr": 0, "render-util": 0},
    **{"shape": 0, "shm": 0, "sync": 1, "xfixes": 0, "xkb": 1},
}
X11_LIBRARIES = QT_LIBRARIES | {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    **{f"libxcb-{part}.so.{version}": f"libxcb-{part}{version}" for part, version in _XCB_PARTS.items()},
}
WAYLAND_LIBRARIES = QT_LIBRARIES | {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}


def missing(libraries: dict[str, str]) -> dict[str, str]:
    return {
        name: package for name, package in libraries.items() if sys.platform == "linux" and not _loads(name)
    }


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_advice(libraries: dict[str, str]) -> str:
    """One line with the command that installs those that are missing, or nothing if none is."""
    absent = missing(libraries)
    if not absent:
        return ""
    return (
        f"system libraries are missing ({', '.join(absent)}). On Debian or Ubuntu, install them with:"
        f" sudo apt-get install {' '.join(absent.values())}"
    )


def qt_platform() -> str:
    """The Qt platform that a window would open on, or nothing if there is no display."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen
    if sys.platform != "linux":
        return sys.platform
    if (name := os.environ.get("WAYLAND_DISPLAY")) and _wayland_answers(name):
        return "wayland"
    return "xcb" if os.environ.get("DISPLAY") and _x_server_answers() else ""


def _wayland_answers(name: str) -> bool:
    """The variable can outlive its session, as it does in tmux. It may be an absolute path."""
    with socket.socket(socket.AF_UNIX) as client:
        try:
            client.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), name)))
        except OSError:
            return False
    return True


@cache
def _x_server_answers() -> bool:
    """Qt aborts the process if it does not, as happens when DISPLAY outlives an ssh session."""
    if not _loads("libxcb.so.1"):
        return True  # The advice on libraries comes first.
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open: a server that loses its last client restarts, and would turn Qt away.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def window_libraries() -> dict[str, str]:
    return {"xcb": X11_LIBRARIES, "wayland": WAYLAND_LIBRARIES}.get(qt_platform(), QT_LIBRARIES)


def _session_libraries() -> dict[str, str]:
    """For every display that the environment names, whether or not it answers now."""
    x11 = X11_LIBRARIES if os.environ.get("DISPLAY") else {}
    wayland = WAYLAND_LIBRARIES if os.environ.get("WAYLAND_DISPLAY") else {}
    return QT_LIBRARIES | x11 | wayland


if __name__ == "__main__":
    print(*missing(_session_libraries()).values())
