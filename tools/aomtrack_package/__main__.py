"""Build the self-contained app for this system, into dist/. See docs/install.md."""

import importlib
import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from aomtrack_package.baseline import BASELINE, SHIPPED_KERNELS

_HERE = Path(__file__).parent
_ROOT = _HERE.parents[1]
_WORK = _ROOT / "build" / "package"
_SYSTEMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}
_ICON = "aomtrack.png"


def compile_kernels() -> None:
    from aomtrack.compilation import ensure_compiled
    from aomtrack.kernels.cache import cache_folder, mark_complete

    ensure_compiled(print)
    importlib.import_module("aomtrack_gui.raster")  # The window's own kernels compile on import.
    mark_complete()
    shutil.copytree(cache_folder(), _WORK / SHIPPED_KERNELS)


def draw_icon() -> None:
    from PyQt6.QtGui import QGuiApplication

    from aomtrack_gui.controls.icons import draw

    _application = QGuiApplication(["aomtrack", "-platform", "offscreen"])
    draw("app", pixels=512).save(str(_WORK / _ICON))


def freeze() -> Path:
    """The folder that users get."""
    command = [sys.executable, "-m", "PyInstaller", "--log-level=WARN", str(_HERE / "aomtrack.spec")]
    subprocess.run(command, cwd=_WORK, check=True)
    folder = _WORK / "dist" / "aomtrack"
    if sys.platform == "darwin":  # The bundle holds a copy of the folder.
        shutil.rmtree(folder)
        folder.mkdir()
        folder.with_suffix(".app").rename(folder / "aomtrack.app")
    if sys.platform == "linux":
        shutil.copy(_WORK / _ICON, folder)
        shutil.copy(_HERE / "add-to-menu", folder)
    (_WORK / "licences").rename(folder / "licences")
    return folder


def main() -> None:
    os.environ.update(BASELINE, NUMBA_CACHE_DIR=str(_ROOT / "build" / "kernels"))
    shutil.rmtree(_WORK, ignore_errors=True)
    _WORK.mkdir(parents=True)
    draw_icon()
    compile_kernels()
    folder = freeze()
    name = f"aomtrack-{version('aomtrack')}-{_SYSTEMS[sys.platform]}-{platform.machine().lower()}"
    kind = "zip" if sys.platform == "win32" else "gztar"  # A zip would lose the links and the permissions.
    archive = Path(shutil.make_archive(str(_ROOT / "dist" / name), kind, folder.parent, folder.name))
    unpacked = sum(path.lstat().st_size for path in folder.rglob("*"))
    print(f"Wrote {archive}: {archive.stat().st_size / 1e6:.0f} MB, and {unpacked / 1e6:.0f} MB unpacked.")


if __name__ == "__main__":
    main()
