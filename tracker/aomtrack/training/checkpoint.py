"""Saving training's progress, so that an interrupted run goes on where it stopped."""

import hashlib
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.files import safe_output

if TYPE_CHECKING:
    from aomtrack.training.learner import Learner


def fingerprint(files: Iterable[Path], *arrays: NDArray[Any]) -> str:
    """Differs if a file, an array or aomtrack's version does."""
    stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(
        repr((version("aomtrack"), stats)).encode() + b"".join(map(np.ndarray.tobytes, arrays))
    ).hexdigest()


class Checkpoint:
    """With no path it keeps nothing. A file from a run with another fingerprint is not used."""

    def __init__(self, path: Path | None, run: str, learners: Sequence["Learner"]) -> None:
        self._path, self._run, self._learners = path, run, learners

    def save(self, steps: int, model_labels: NDArray[np.float64]) -> None:
        if self._path:
            arrays: dict[str, Any] = {
                f"{number}.{index}": array
                for number, learner in enumerate(self._learners)
                for index, array in enumerate(learner.arrays())
            }
            with safe_output(self._path, force=True) as partial, partial.open("wb") as file:
                np.savez(file, run=self._run, steps=steps, model_labels=model_labels, **arrays)

    def restore(self, model_labels: NDArray[np.float64]) -> int:
        """Fill the learners and `model_labels`, and return how many steps were done."""
        if not (self._path and self._path.exists()):
            return 0
        with (
            np.load(self._path, allow_pickle=False)
            if zipfile.is_zipfile(self._path)
            else nullcontext({}) as saved
        ):
            if "run" not in saved:
                raise AomtrackError(f"{self._path} is in the way of training's checkpoint; move it")
            if saved["run"] != self._run:
                return 0
            for number, learner in enumerate(self._learners):
                learner.restore([saved[f"{number}.{index}"] for index in range(len(learner.arrays()))])
            model_labels[:] = saved["model_labels"]
            return int(saved["steps"])
