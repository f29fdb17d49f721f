"""From rows back to faces, to draw them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.convergence import Convergence
from aomtrack.face import Expression, Face, Geometry, Mesh
from aomtrack.landmarks import Points, as_complex
from aomtrack.model.file import load_model
from aomtrack.pose import Camera, Pose
from aomtrack.results.rows import SIGNALS, Rows, put_faces


class StoredGeometry(NamedTuple):
    """Gives a row's own pose and expression. `base` measures what the row does not hold."""

    base: Geometry
    row: np.void

    @property
    def camera(self) -> Camera:
        return self.base.camera

    def pose(self, points: Points, visibility: NDArray[np.float32]) -> Pose:
        measured = self.base.pose(points, visibility)
        stored = Pose.from_angles(self.row["rotation"].tolist(), self.row["position"].tolist()).matrix
        return Pose.corrected(stored, measured.fitted_matrix) if np.isfinite(stored).all() else measured

    def expression(self, points: Points, pose: Pose) -> Expression:
        stored = self.row["expression"]
        return Expression(*np.where(np.isnan(stored), self.base.expression(points, pose), stored).tolist())

    def points_3d(self, points: Points, pose: Pose) -> NDArray[np.float64]:
        return self.base.points_3d(points, pose)

    def mesh(self, points: Points, visibility: NDArray[np.float32], pose: Pose) -> Mesh:
        return self.base.mesh(points, visibility, pose)

    def frontal_points(self, points: Points, pose: Pose) -> Points:
        return self.base.frontal_points(points, pose)

    def pose_axes(self, points: Points, pose: Pose) -> Points:
        return self.base.pose_axes(points, pose)


class FaceMaker(NamedTuple):
    geometry: Geometry
    calibration: Calibration | None

    @classmethod
    def of(cls, config: TrackerConfig, size: tuple[int, int]) -> "FaceMaker":
        camera = Camera.for_frame(*size, config.fov)
        return cls(HeadGeometry.average(load_model(config.model), camera), config.calibration)

    def face(self, row: np.void, fitted: Face | None = None) -> Face:
        """`fitted` is a fresh fit of the same face. It lends its steps, its head and missing signals."""
        points, primary = row["points"].astype(np.float64), bool(row["primary"])
        learned = fitted and fitted.camera == self.geometry.camera and fitted.geometry
        face = Face(
            int(row["id"]),
            points,
            float(row["confidence"]),
            fitted.convergence if fitted else Convergence(as_complex(points)[None], 0.0, False),
            np.nan_to_num(row["visibility"], nan=1).astype(np.float32),
            primary,
            StoredGeometry(learned or self.geometry, row),
            row[SIGNALS].copy(),
            self.calibration if primary else None,
        )
        return replace(face, signals=fitted.signals) if fitted and np.isnan(face.signals).all() else face

    def recalibrate(self, rows: Rows, changed: NDArray[np.bool_]) -> None:
        """The calibration goes with the primary face, so it follows a change of which one that is."""
        if self.calibration and changed.any():
            put_faces(rows, changed, [self.face(row) for row in rows[changed]], only_calibrated=True)
