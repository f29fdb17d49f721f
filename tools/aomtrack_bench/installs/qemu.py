"""The Arm wheels under qemu, in Debian 12: they must find the same points as this machine."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aomtrack_bench.installs.guest import FRAMES
from aomtrack_bench.installs.steps import GUEST, Failed, Outcome, in_turn, install_for, run
from aomtrack_cli.system import QT_LIBRARIES

DEBIAN, PYTHON = "bookworm", "3.11"
MAX_DIFFERENCE = 0.1
"""Pixels. Sums are added in another order on another processor."""


class Qemu:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._system, self._packages = scratch / "debian", scratch / "packages"

    def install(self) -> None:
        packages = ",".join([f"python{PYTHON}", "libstdc++6", *QT_LIBRARIES.values()])
        run("mmdebstrap", "--variant=extract", "--arch=arm64", f"--include={packages}", DEBIAN, self._system)
        install_for("aarch64-manylinux_2_36", PYTHON, self._packages)

    def import_window(self) -> None:
        self._run("-c", "import aomtrack_gui.app")

    def track(self) -> str:
        clip, on_arm, here = (self._scratch / name for name in ("clip.mp4", "arm.json", "here.json"))
        self._run(GUEST, "write_clip", clip)
        self._run(GUEST, "write_points", clip, on_arm)
        run(sys.executable, GUEST, "write_points", clip, here)
        found, expected = (np.array(json.loads(path.read_text())) for path in (on_arm, here))
        if not len(found) == len(expected) == FRAMES:
            raise Failed(f"{len(found)} faces on Arm and {len(expected)} here, in {FRAMES} frames")
        difference = np.linalg.norm(found - expected, axis=-1).max()
        remark = f"points differ from this machine's by at most {difference:.4f} px in {FRAMES} frames"
        if not difference <= MAX_DIFFERENCE:
            raise Failed(remark)
        return remark

    def _run(self, *arguments: object) -> None:
        python = self._system / "usr" / "bin" / f"python{PYTHON}"
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._scratch), "LANG": "C.UTF-8"}
        run(
            *("qemu-aarch64", "-cpu", "cortex-a72", "-L", self._system, python, *arguments),
            env=environment | {"PYTHONPATH": str(self._packages)},
        )


def check(scratch: Path) -> Iterator[Outcome]:
    qemu = Qemu(scratch)
    steps = {"install": qemu.install, "window's imports": qemu.import_window, "track": qemu.track}
    return in_turn(f"qemu, Python {PYTHON}", steps)
