"""The test suite passes with the lowest version of each dependency that pyproject.toml allows."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from aomtrack_bench.installs.steps import ROOT, UV, Outcome, in_turn, require_python, run

PYTHON = "3.11"
_COMPILE = "from aomtrack.compilation import ensure_compiled; ensure_compiled()"


def check(scratch: Path) -> Iterator[Outcome]:
    python, floors = scratch / "bin" / "python", scratch / "floors.txt"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def install() -> None:
        run(*UV, "venv", "--python", require_python(PYTHON), scratch)
        # Exact pins, because a resolver asked for the lowest would quietly raise a floor that cannot be met.
        floors.write_text("\n".join(line.replace(">=", "==") for line in project["dependencies"]))
        run(*UV, "pip", "install", "--python", python, "--constraint", floors, "--editable", f"{ROOT}[test]")

    def test() -> str:
        run(python, "-c", _COMPILE, env=environment)
        return run(python, "-m", "pytest", "-q", cwd=ROOT, env=environment).strip().splitlines()[-1]

    return in_turn(f"Lowest versions, Python {PYTHON}", {"install": install, "tests": test})
