"""Install a wheel and a git URL with pip, outside the checkout, and use each as a user would."""

import os
import stat
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from aomtrack_bench.installs.steps import (
    FOLDER_NAME,
    ROOT,
    Outcome,
    build_wheel,
    check_faces,
    expect,
    in_turn,
    require_python,
    run,
    works,
)

VERSIONS = ("3.11", "3.13")
# A namespace with no network, whose user is not root and so cannot write to a read-only folder.
_CONFINED = ("unshare", "--user", "--map-user=1000", "--net")


@cache
def _confinement() -> tuple[str, ...]:
    return _CONFINED if works(*_CONFINED, "true") else ()


def _set_writable(folder: Path, writable: bool) -> None:
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR if writable else path.stat().st_mode & ~0o222)


class Installation:
    """An environment in a read-only folder, which is also the working folder."""

    def __init__(self, scratch: Path, version: str, from_git: bool) -> None:
        self._folder, self._home = scratch / FOLDER_NAME, scratch / "home"
        self._bin = self._folder / "environment" / "bin"
        self._version, self._from_git = version, from_git
        self._video = self._home / ".cache" / "aomtrack" / "demo.mp4"

    def steps(self) -> dict[str, Callable[[], str | None]]:
        return {
            "install": self._install,
            "demo": self._demo,
            "track": self._track,
            "window's imports": lambda: self._expect("", "python", "-c", "import aomtrack_gui.app"),
            "read-only home": lambda: self._track(self._folder),
            "edit recompiles": self._edit,
        }

    def _install(self) -> None:
        self._home.mkdir(parents=True)
        run(require_python(self._version), "-m", "venv", self._bin.parent)
        requirement = f"git+{ROOT.as_uri()}" if self._from_git else build_wheel(self._home / "dist")
        run(self._bin / "python", "-m", "pip", "install", requirement)
        _set_writable(self._folder, False)

    def _use(self, program: str, *arguments: object, home: Path | None = None) -> str:
        environment = {"HOME": str(home or self._home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        return run(*_confinement(), self._bin / program, *arguments, cwd=self._folder, env=environment)

    def _expect(self, words: str, program: str, *arguments: object) -> None:
        expect(words, self._use(program, *arguments))

    def _demo(self) -> None:
        self._expect("Wrote", "aomtrack", "demo", "--video", self._video)

    def _track(self, home: Path | None = None) -> str:
        table = self._home / "résultat.csv"
        self._use("aomtrack", "track", self._video, "-o", table, "--force", home=home)
        return check_faces(table)

    def _edit(self) -> None:
        """Change a kernel that others call, which Numba alone would miss."""
        (callee,) = self._folder.glob("environment/lib/*/site-packages/aomtrack/kernels/lanes.py")
        callee.chmod(0o644)
        callee.write_bytes(callee.read_bytes() + b"\n")
        self._expect("Compiling", "aomtrack", "track", self._video)


def check(scratch: Path) -> Iterator[Outcome]:
    if not _confinement():
        yield Outcome("Linux", "`unshare`", "fails, so the network stays on, and root can still write")
    for version in VERSIONS:
        for origin, from_git in (("wheel", False), ("git URL (last commit)", True)):
            installation = Installation(scratch / f"{version}-{from_git}", version, from_git)
            yield from in_turn(f"Linux, Python {version}, {origin}", installation.steps())
            _set_writable(scratch, True)
