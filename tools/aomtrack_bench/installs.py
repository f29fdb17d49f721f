"""Install a wheel and a git URL in new environments outside the checkout, and use each as a user would."""

import argparse
import csv
import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSIONS = ("3.11", "3.13")
FOLDER_NAME = "Zoë 顔 100%"
# A namespace with no network, whose user is not root and so cannot write to a read-only folder.
_CONFINED = ("unshare", "--user", "--map-user=1000", "--net")


class Failed(Exception):
    pass


def _run(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        raise Failed(done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}")
    return done.stdout + done.stderr


def _works(*command: object) -> bool:
    try:
        _run(*command)
    except (Failed, OSError):
        return False
    return True


@cache
def _confinement() -> tuple[str, ...]:
    return _CONFINED if _works(*_CONFINED, "true") else ()


def _find_python(version: str) -> str | None:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    candidates = [version, f"python{version}", *map(str, pyenv.glob(f"{version}.*/bin/python"))]
    return next((python for python in candidates if _works(python, "-V")), None)


def _set_writable(folder: Path, writable: bool) -> None:
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR if writable else path.stat().st_mode & ~0o222)


class Installation:
    """An environment in a read-only folder, which is also the working folder."""

    def __init__(self, scratch: Path, python: str, requirement: str) -> None:
        self._folder, self._home = scratch / FOLDER_NAME, scratch / "home"
        self._bin = self._folder / "environment" / "bin"
        self._python, self._requirement = python, requirement
        self._video = self._home / ".cache" / "aomtrack" / "demo.mp4"

    def steps(self) -> dict[str, Callable[[], None]]:
        return {
            "install": self._install,
            "demo": self._demo,
            "track": self._track,
            "window's imports": lambda: self._expect("", "python", "-c", "import aomtrack_gui.app"),
            "read-only home": lambda: self._track(self._folder),
            "edit recompiles": self._edit,
        }

    def _install(self) -> None:
        self._home.mkdir()
        _run(self._python, "-m", "venv", self._bin.parent)
        _run(self._bin / "python", "-m", "pip", "install", self._requirement)
        _set_writable(self._folder, False)

    def _use(self, program: str, *arguments: object, home: Path | None = None) -> str:
        environment = {"HOME": str(home or self._home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        return _run(*_confinement(), self._bin / program, *arguments, cwd=self._folder, env=environment)

    def _expect(self, words: str, program: str, *arguments: object) -> None:
        if words not in (said := self._use(program, *arguments)):
            raise Failed(f"expected {words!r} in {said!r}")

    def _demo(self) -> None:
        self._expect("Wrote", "aomtrack", "demo", "--video", self._video)

    def _track(self, home: Path | None = None) -> None:
        table = self._home / "résultat.csv"
        self._use("aomtrack", "track", self._video, "-o", table, "--force", home=home)
        with table.open() as file:
            found = [row["success"] == "1" for row in csv.DictReader(file)]
        if sum(found) < 0.9 * len(found) or not found:
            raise Failed(f"a face in only {sum(found)} of {len(found)} rows")

    def _edit(self) -> None:
        """Change a kernel that others call, which Numba alone would miss."""
        (callee,) = self._folder.glob("environment/lib/*/site-packages/aomtrack/kernels/lanes.py")
        callee.chmod(0o644)
        callee.write_bytes(callee.read_bytes() + b"\n")
        self._expect("Compiling", "aomtrack", "track", self._video)


def _check(python: str, requirement: str) -> Iterator[tuple[str, str]]:
    """Each step with its fault, if any, up to the first that fails."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, step in Installation(Path(scratch), python, requirement).steps().items():
            try:
                step()
            except Failed as fault:
                yield name, str(fault)
                break
            yield name, ""
        _set_writable(Path(scratch), True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check-installs", description=__doc__)
    parser.add_argument("pythons", nargs="*", default=VERSIONS, metavar="PYTHON", help="versions or paths")
    failures = 0
    with tempfile.TemporaryDirectory() as built:
        versions = parser.parse_args().pythons
        _run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", built, ROOT)
        kinds = {
            "wheel": str(next(Path(built).glob("*.whl"))),
            "git URL (last commit)": f"git+{ROOT.as_uri()}",
        }
        if not _confinement():
            print("`unshare` does not work here, so the network stays on, and root can still write.\n")
        print("| Python | From | Step | Result |\n|---|---|---|---|")
        for version in versions:
            python = _find_python(version)
            for kind, requirement in kinds.items():
                for step, fault in _check(python, requirement) if python else [("find", "no such Python")]:
                    print(f"| {version} | {kind} | {step} | {fault or 'ok'} |", flush=True)
                    failures += bool(fault)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
