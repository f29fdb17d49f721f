"""Every dependency has a wheel on each supported system, so nothing is compiled when a user installs."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aomtrack_bench.installs.steps import ROOT, UV, Failed, Outcome, in_turn, run

OLDEST_MACOS = {"x86_64-apple-darwin": "13.0", "aarch64-apple-darwin": "14.0"}
SHOWN = ("numba", "opencv-python", "av", "pyqt6", "jaxlib")


class Target(NamedTuple):
    platform: str
    """As uv names it."""
    pythons: tuple[str, ...] = ("3.11", "3.12", "3.13", "3.14")
    training: bool = True
    """Whether the `train` extra has wheels too."""


TARGETS = {
    "Windows x86-64": Target("x86_64-pc-windows-msvc"),
    "Windows Arm": Target("aarch64-pc-windows-msvc", ("3.12", "3.13", "3.14"), training=False),
    "Linux x86-64": Target("x86_64-manylinux_2_34"),
    "Linux Arm": Target("aarch64-manylinux_2_34"),
    "macOS Intel": Target("x86_64-apple-darwin", ("3.11", "3.12", "3.13")),
    "macOS Apple silicon": Target("aarch64-apple-darwin"),
}


def check(scratch: Path) -> Iterator[Outcome]:
    for name, target in TARGETS.items():
        for python in target.pythons:
            steps = {"wheels": partial(_require_wheels, target.platform, python)}
            if target.training:
                steps["with training"] = partial(_require_wheels, target.platform, python, "--extra=train")
            yield from in_turn(f"{name}, Python {python}", steps)


def _require_wheels(platform: str, python: str, *options: str) -> str:
    """Wheels must be what an installer picks unasked: pip prefers a newer release that it has to compile."""
    with_wheels = _resolve(platform, python, *options, "--only-binary=:all:")
    unasked = _resolve(platform, python, *options)
    if compiled := unasked.items() - with_wheels.items():
        raise Failed(f"no wheel for {', '.join(' '.join(pin) for pin in sorted(compiled))}")
    return ", ".join(f"{name} {with_wheels[name]}" for name in SHOWN if name in with_wheels)


def _resolve(platform: str, python: str, *options: str) -> dict[str, str]:
    printed = run(
        *(*UV, "pip", "compile", ROOT / "pyproject.toml", *options),
        *("--python-platform", platform, "--python-version", python),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS.get(platform, "")},
    )
    return dict(re.findall(r"^([\w.-]+)==(\S+)", printed, re.MULTILINE))
