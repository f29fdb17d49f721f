"""Check that aomtrack installs and runs on other systems and versions. See docs/install.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from aomtrack_bench.installs import app, lowest, native, qemu, wheels, wine

CHECKS = {
    "wheels": wheels.check,
    "native": native.check,
    "app": app.check,
    "lowest": lowest.check,
    "wine": wine.check,
    "qemu": qemu.check,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check-installs", description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"{', '.join(CHECKS)}; by default, all")
    names = parser.parse_args().checks or list(CHECKS)
    if unknown := [name for name in names if name not in CHECKS]:
        parser.error(f"no check is called {unknown[0]}")
    failures = 0
    print("| Set-up | Step | Result |\n|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory(prefix=f"aomtrack-{name}-") as scratch:
            for setup, step, result, passed in CHECKS[name](Path(scratch)):
                print(f"| {setup} | {step} | {'' if passed else 'FAILED: '}{result} |", flush=True)
                failures += not passed
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
