"""The Windows wheels under Wine: the command, a batch, the camera list, the window and the packaged app."""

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
            "WINEPATH": str(self._python / "Library" / "bin"),  # PyInstaller finds conda's libraries there.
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
        install_for(
            "x86_64-pc-windows-msvc",
            PYTHON,
            self._python / "Lib" / "site-packages",
            *HELD_BACK,
            "pyinstaller",
        )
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

    def package(self) -> str:
        printed = self._run("-m", "aomtrack_package", env={"PYTHONPATH": str(ROOT / "tools")})
        shutil.unpack_archive(next((ROOT / "dist").glob("*-windows-*.zip")), self._folder)
        return printed.rpartition(".zip: ")[2].splitlines()[0]

    def packaged_batch(self) -> str:
        program = self._folder / "aomtrack" / "aomtrack.exe"
        shutil.copy(self._python / "ucrtbase.dll", program.parent)  # Windows has its own. Wine's lacks parts.
        printed = self._run("track", "José.mp4", "copy.mp4", "-o", "packaged", "--jobs", "2", program=program)
        if "Compiling" in printed:
            raise Failed("it did not use the kernels that it ships")
        return check_faces(self._folder / "packaged" / "copy.csv")

    def stop(self) -> None:
        """End whatever still runs in this check's own Wine prefix."""
        with suppress(Failed):
            run("wineserver", "--kill", env=self._environment)

    def _run(
        self,
        *arguments: object,
        wrapper: tuple[str, ...] = (),
        program: Path | None = None,
        env: dict[str, str] | None = None,
    ) -> str:
        self.stop()  # A server that started with no display would keep to that.
        program, env = program or self._python / "python.exe", self._environment | (env or {})
        return run(*wrapper, "wine", program, *arguments, cwd=self._folder, env=env)


def check(scratch: Path) -> Iterator[Outcome]:
    wine = Wine(scratch)
    steps = {
        "install": wine.install,
        "track": wine.track,
        "batch": wine.batch,
        "missing camera": wine.missing_camera,
        "window": wine.window,
        "package": wine.package,
        "packaged batch": wine.packaged_batch,
    }
    try:
        yield from in_turn(f"Wine, Python {PYTHON}", steps)
    finally:
        wine.stop()
