"""What the packaged app runs first."""

import multiprocessing
import os
import runpy
import shutil
import sys
from pathlib import Path

from aomtrack_package.baseline import BASELINE, SHIPPED_KERNELS, runs_here


def use_shipped_kernels() -> None:
    """Put them in the user's cache. An older processor compiles its own, as it does without the package."""
    if "NUMBA_CPU_NAME" in os.environ or not runs_here():
        return
    os.environ.update(BASELINE)
    from aomtrack.files import safe_output
    from aomtrack.kernels.cache import cache_folder, is_complete

    if not is_complete():
        for kernel in (Path(__file__).parent / SHIPPED_KERNELS).iterdir():
            with safe_output(cache_folder() / kernel.name, force=True) as partial:
                shutil.copyfile(kernel, partial)


def main() -> None:
    multiprocessing.freeze_support()  # A batch's worker stops here.
    if sys.argv[1:3] == ["-P", "-m"]:  # `ensure_compiled` takes the app for Python.
        runpy.run_module(sys.argv[3], run_name="__main__", alter_sys=True)
        return
    use_shipped_kernels()
    from aomtrack_cli.main import main

    main()


if __name__ == "__main__":
    main()
