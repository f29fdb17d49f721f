"""Filling the kernel cache. Compiling holds the GIL, so a child process does it."""

import importlib
import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Callable

from aomtrack.cores import core_count
from aomtrack.errors import AomtrackError
from aomtrack.kernels.cache import FOLDER_VARIABLE, cache_folder, is_complete, mark_complete

_lock = threading.Lock()


def ensure_compiled(notify: Callable[[str], None] | None = None) -> None:
    """Return once the tracker's kernels are cached, telling `notify` first if that means a wait."""
    with _lock:
        if is_complete():
            return
        if notify:
            notify("Compiling the tracker for this computer. This happens once, and takes about 20 seconds.")
        environment = os.environ | {FOLDER_VARIABLE: str(cache_folder())}
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            raise AomtrackError(f"Compiling the tracker failed: {cause}")
        mark_complete()


def _compile_beside_the_fit() -> None:
    """The fit is half of the work. Whatever else is cached by its end need not be compiled again."""
    from aomtrack.detection import proposer_for
    from aomtrack.model.file import load_model
    from aomtrack.tracking.estimator import Filter

    proposer_for(load_model(), None)
    Filter(load_model().cascade.shape, 1.0)
    for name in ("change", "pose"):  # These compile on import.
        importlib.import_module(f"aomtrack.kernels.{name}")


def _compile() -> None:
    from aomtrack.fitting import cascade_for
    from aomtrack.model.file import load_model

    importlib.import_module("aomtrack.kernels.compiler")  # If Numba cannot be used, only one process says so.
    if core_count() > 1:
        multiprocessing.get_context("spawn").Process(target=_compile_beside_the_fit).start()
    cascade_for(load_model())
    _run_every_kernel()


def _run_every_kernel() -> None:
    from aomtrack.config import FITTER_NAMES
    from aomtrack.fitting.inspection import fit
    from aomtrack.sources.demo import DemoSource
    from aomtrack.tracking.tracker import Tracker

    tracker, image = Tracker(), DemoSource().render(0)
    for face in tracker.update(image) + tracker.update(image, 1.0):
        _ = face.points_3d
        _ = face.expression
        for name in FITTER_NAMES:
            fit(image, face.points, fitter=name)


if __name__ == "__main__":
    try:
        _compile()
    except AomtrackError as error:
        sys.exit(str(error))  # The parent quotes the last line.
