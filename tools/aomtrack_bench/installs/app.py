"""The packaged app, in a Debian that has no Python, from a read-only folder and with no network."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from aomtrack_bench.installs.steps import (
    FOLDER_NAME,
    ROOT,
    Failed,
    Outcome,
    check_faces,
    expect,
    in_turn,
    run,
)
from aomtrack_bench.virtual_screen import shows_a_tracked_face, virtual_screen

# Every desktop has these, and they must be the system's own.
DESKTOP = "libegl1,libgl1,libxcb1,fontconfig-config,fonts-dejavu-core,dash,sed,coreutils"
_PLACE = Path("/opt") / FOLDER_NAME
_PATIENCE, _LOOK_EVERY = 60, 0.2  # Seconds.


class App:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._system, self._home = scratch, scratch / "debian", scratch / "home"

    def build(self) -> str:
        return run(ROOT / "tools" / "package").rpartition(".tar.gz: ")[2].splitlines()[0]

    def install(self) -> None:
        run("mmdebstrap", "--variant=extract", f"--include={DESKTOP}", "bookworm", self._system)
        archive = max((ROOT / "dist").glob("*-linux-*.tar.gz"), key=lambda path: path.stat().st_mtime)
        shutil.unpack_archive(archive, self._system / _PLACE.relative_to("/"))
        self._home.mkdir()

    def first_launch(self) -> str:
        with virtual_screen(self._scratch) as screen:
            started = time.monotonic()
            with subprocess.Popen(self._command("aomtrack", "demo", display=screen.name)) as window:
                try:
                    while (waited := time.monotonic() - started) < _PATIENCE and window.poll() is None:
                        if shows_a_tracked_face(screen.picture().copy()):
                            return f"a tracked face after {waited:.1f} s"
                        time.sleep(_LOOK_EVERY)
                finally:
                    window.terminate()
        raise Failed("the window showed no tracked face")

    def track(self) -> str:
        run(*self._command("aomtrack", "demo", "--video", "one.mp4"))
        run(*self._command("aomtrack", "track", "one.mp4", "-o", "résultat.csv"))
        return check_faces(self._home / "résultat.csv")

    def batch(self) -> str:
        shutil.copy(self._home / "one.mp4", self._home / "two.mp4")
        run(*self._command("aomtrack", "track", "one.mp4", "two.mp4", "-o", "results", "--jobs", "2"))
        return check_faces(self._home / "results" / "two.csv")

    def report(self) -> None:
        run(*self._command("aomtrack", "report", "results", "-o", "report"))
        expect("plotly.js", (self._home / "report" / "report.html").read_text("utf-8"))

    def other_processor(self) -> None:
        command = self._command("aomtrack", "track", "one.mp4", NUMBA_CPU_NAME="generic")
        expect("Compiling", run(*command))

    def launcher(self) -> None:
        run(*self._command("add-to-menu"))
        run("desktop-file-validate", self._home / ".local/share/applications/aomtrack.desktop")

    def _command(self, program: str, *arguments: str, display: str = "", **variables: str) -> list[str]:
        variables |= {"HOME": "/home", "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "DISPLAY": display}
        return [
            *("bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--clearenv"),
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            *("--bind", str(self._system), "/", "--bind", str(self._home), "/home", "--chdir", "/home"),
            *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
            *("--ro-bind-try", "/tmp/.X11-unix", "/tmp/.X11-unix", "--remount-ro", "/"),
            *(str(_PLACE / "aomtrack" / program), *arguments),
        ]


def check(scratch: Path) -> Iterator[Outcome]:
    app = App(scratch)
    steps = {
        "build": app.build,
        "install": app.install,
        "first launch": app.first_launch,
        "track": app.track,
        "batch": app.batch,
        "report": app.report,
        "compiles for another processor": app.other_processor,
        "launcher": app.launcher,
    }
    return in_turn("The packaged app", steps)
