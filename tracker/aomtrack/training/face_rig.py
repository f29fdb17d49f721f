"""The front of the 3D head, ready to be laid over a photo and given expressions."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from aomtrack.analysis.head_mesh import Part, shipped_mesh
from aomtrack.analysis.morphable import EXPRESSION_DEVIATION, IDENTITY_MODES, shipped_head
from aomtrack.blendshapes import INDICES, NAMES
from aomtrack.landmarks import POINT_COUNT
from aomtrack.training.morphable import in_face

Floats = NDArray[np.float32]

_PARTED = 0.4  # The jawOpen at which landmarks are tied to vertices, so that each lip follows its own.
_SPLINE_SMOOTHING = 3.0


class FaceRig(NamedTuple):
    """In mm. The vertices are those of `MorphableHead`, and then the mesh's."""

    mean: Floats
    """(vertices, 3)"""
    shapes: Floats
    """(52, vertices, 3) each blendshape at a weight of 1."""
    triangles: NDArray[np.int32]
    parts: NDArray[np.uint8]
    """(vertices,) each one's `Part`."""
    spline: Floats
    """(vertices, 68): how each vertex follows the landmarks, by a thin-plate spline."""

    def moves(self, weights: NDArray[np.float64]) -> Floats:
        """(vertices, 3) for (52,) weights, most of which are 0."""
        active = np.flatnonzero(weights)
        return np.einsum("s,sva->va", weights[active].astype(np.float32), self.shapes[active])

    def spread(self, moves: NDArray[np.floating]) -> Floats:
        """(vertices, 3) from (68, 3) moves of the landmarks."""
        return self.spline @ moves.astype(np.float32)


@functools.cache
def face_rig() -> FaceRig:
    head, mesh = shipped_head(), shipped_mesh()
    drawn = in_face(mesh.mean, head.mean) | (mesh.parts != Part.SKIN)
    triangles = mesh.triangles[drawn[mesh.triangles].all(axis=1)]
    used = np.unique(triangles)
    mean, modes = np.vstack([head.mean, mesh.mean[used]]), np.hstack([head.modes, mesh.modes[:, used]])
    shapes = np.zeros((len(NAMES), *mean.shape), np.float32)
    np.add.at(shapes, [INDICES[name] for name in mesh.names], modes[IDENTITY_MODES:] / EXPRESSION_DEVIATION)
    parted = (mean + _PARTED * shapes[INDICES["jawOpen"]])[:, :2]
    spline = RBFInterpolator(parted[:POINT_COUNT], np.eye(POINT_COUNT), smoothing=_SPLINE_SMOOTHING)(parted)
    return FaceRig(
        mean,
        shapes,
        (np.searchsorted(used, triangles) + len(head.mean)).astype(np.int32),
        np.r_[np.full(len(head.mean), Part.SKIN, np.uint8), mesh.parts[used]],
        spline.astype(np.float32),
    )
