"""The Windows wheels under Wine: the command, a batch, the camera list and the window."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aomtrack_bench.installs.steps import (
    FOLDER_NAME,
    GUEST,
    ROOT,
    Failed,
    Outcome,
    check_faces,
    expect,
    in_turn,
    install_for,
    run,
)

# Later releases need parts of Windows that Wine 8 lacks: VariantToString, ICU and bcryptprimitives.
PYTHON = "3.11"
HELD_BACK = ("PyQt6<6.10", "pydantic<2.7")
SCREENSHOT = ROOT / "build" / "wine.png"


class Wine:
    def __init__(self, scratch: Path) -> None:
        self._python, self._folder = scratch / "python", scratch / FOLDER_NAME
        self._environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(scratch / "prefix"),
            "WINEDEBUG": "-all",
            # No installers or debugger, which wait for a click. NumPy needs Microsoft's own C library.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b",
        }

    def install(self) -> None:
        self._folder.mkdir()
        run(
            *("micromamba", "create", "--yes", "--no-pyc", "--prefix", self._python),
            *("--platform", "win-64", "--channel", "conda-forge", f"python={PYTHON}"),
        )
        install_for("x86_64-pc-windows-msvc", PYTHON, self._python / "Lib" / "site-packages", *HELD_BACK)
        run("wine", "winecfg", "-v", "win10", env=self._environment)

    def track(self) -> str:
        self._run(GUEST, "write_clip", "José.mp4")
        self._run("-m", "aomtrack_cli", "track", "José.mp4", "-o", "résultat.csv", "--video", "drawn.mp4")
        return check_faces(self._folder / "résultat.csv")

    def batch(self) -> str:
        shutil.copy(self._folder / "José.mp4", self._folder / "copy.mp4")
        self._run("-m", "aomtrack_cli", "track", "José.mp4", "copy.mp4", "-o", "results", "--jobs", "2")
        return check_faces(self._folder / "results" / "copy.csv")

    def missing_camera(self) -> None:
        try:
            printed = self._run("-m", "aomtrack_cli", "track", "99")
        except Failed as fault:
            printed = str(fault)
        expect("Camera 99 was not found", printed)

    def window(self) -> str:
        SCREENSHOT.parent.mkdir(exist_ok=True)
        printed = self._run(GUEST, "show_window", SCREENSHOT, wrapper=("xvfb-run", "--auto-servernum"))
        expect("a face on Qt's windows platform", printed)
        return f"see {SCREENSHOT.relative_to(ROOT)}"

    def stop(self) -> None:
        """End whatever still runs in this check's own Wine prefix."""
        with suppress(Failed):
            run("wineserver", "--kill", env=self._environment)

    def _run(self, *arguments: object, wrapper: tuple[str, ...] = ()) -> str:
        self.stop()  # A server that started with no display would keep to that.
        python = self._python / "python.exe"
        return run(*wrapper, "wine", python, *arguments, cwd=self._folder, env=self._environment)


def check(scratch: Path) -> Iterator[Outcome]:
    wine = Wine(scratch)
    steps = {
        "install": wine.install,
        "track": wine.track,
        "batch": wine.batch,
        "missing camera": wine.missing_camera,
        "window": wine.window,
    }
    try:
        yield from in_turn(f"Wine, Python {PYTHON}", steps)
    finally:
        wine.stop()
