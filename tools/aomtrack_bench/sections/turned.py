"""Photos at every yaw.

Faces of AFLW2000 are grouped by their labelled yaw. CFP's faces, with 30 labelled points each, all count as
profiles.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import Bench
from aomtrack_bench.data import Data
from aomtrack_bench.runs import Shot
from aomtrack_bench.scores import error_rows, fitted_errors
from aomtrack_bench.table import Row

GROUPS = ("Yaw under 30°", "Yaw 30° to 60°", "Profile")


class Labels(NamedTuple):
    names: NDArray[np.str_]
    points: Points
    state: NDArray[np.int8]
    pitch_yaw_roll: NDArray[np.float64]
    """NaN for CFP's photos, which are all profiles."""

    @classmethod
    def read(cls, data: Data, *, with_angles: bool = False) -> "Labels":
        with np.load(data.folder / "turned" / "test" / "labels.npz") as saved:
            wanted = np.isfinite(saved["pitch_yaw_roll"][:, 1]) | (not with_angles)
            chosen = data.sample(np.flatnonzero(wanted).tolist())
            return cls(*(saved[name][chosen] for name in cls._fields))

    def photos(self, data: Data) -> Iterator[Shot]:
        for name, points in zip(self.names, self.points, strict=True):
            yield Shot(
                read_image(data.folder / "turned" / "test" / f"{name}.jpg"), 0, points[None].astype(float)
            )

    @property
    def groups(self) -> NDArray[np.intp]:
        """Each photo's index in GROUPS."""
        return np.digitize(np.nan_to_num(abs(self.pitch_yaw_roll[:, 1]), nan=90), (30, 60))


def rows(bench: Bench) -> Iterator[Row]:
    labels = Labels.read(bench.data)
    errors = {name: fitted_errors(run) for name, run in bench.look(labels.photos(bench.data)).items()}
    for index, title in enumerate(GROUPS):
        group = {name: each[labels.groups == index] for name, each in errors.items()}
        yield from error_rows(title, group, "fitted", "error")
