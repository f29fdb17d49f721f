"""What the checks share: running programs, and reporting each step."""

import csv
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[3]
UV = (sys.executable, "-m", "uv", "--no-python-downloads")
GUEST = Path(__file__).with_name("guest.py")
TIME_LIMIT = 3600
"""Seconds for one program. Compiling the kernels under emulation takes many minutes."""
FOLDER_NAME = "Zoë 顔 100%"
MIN_SHARE_WITH_FACE = 0.9


class Failed(Exception):
    pass


class Outcome(NamedTuple):
    setup: str
    step: str
    result: str
    passed: bool = True


def run(*command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """What the command printed. If it fails, `Failed` holds the last lines of that."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env=env,
            input="",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired as error:
        raise Failed(f"{words[0]} did not finish in {TIME_LIMIT} s") from error
    except OSError as error:
        raise Failed(f"cannot run {words[0]}: {error.strerror}") from error
    printed = done.stdout + done.stderr
    if done.returncode:
        raise Failed(" ".join(printed.strip().splitlines()[-8:]) or f"exit status {done.returncode}")
    return printed


def in_turn(setup: str, steps: Mapping[str, Callable[[], str | None]]) -> Iterator[Outcome]:
    """The outcome of each step, up to the first that fails. A step may return a remark."""
    for name, step in steps.items():
        try:
            remark = step()
        except Failed as fault:
            yield Outcome(setup, name, str(fault), passed=False)
            return
        yield Outcome(setup, name, f"ok: {remark}" if remark else "ok")


def works(*command: object) -> bool:
    try:
        run(*command)
    except Failed:
        return False
    return True


def require_python(version: str) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    for python in (f"python{version}", *map(str, pyenv.glob(f"{version}.*/bin/python"))):
        if works(python, "-V"):
            return python
    raise Failed(f"Python {version} is not on the PATH, or in pyenv")


def build_wheel(folder: Path) -> Path:
    run(*UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def install_for(platform: str, python: str, target: Path, *requirements: str) -> None:
    """Unpack aomtrack's wheel, and another system's wheels of its dependencies, into `target`."""
    run(
        *(*UV, "pip", "install", "--only-binary=:all:", "--target", target),
        *("--python-platform", platform, "--python-version", python),
        *(build_wheel(target.parent / "dist"), *requirements),
    )


def expect(words: str, printed: str) -> None:
    if words not in printed:
        raise Failed(f"expected {words!r} in {printed!r}")


def check_faces(table: Path) -> str:
    with table.open(encoding="utf-8") as file:
        found = [row["success"] == "1" for row in csv.DictReader(file)]
    remark = f"a face in {sum(found)} of {len(found)} rows"
    if not found or sum(found) < MIN_SHARE_WITH_FACE * len(found):
        raise Failed(remark)
    return remark
