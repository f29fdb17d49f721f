"""The linear shape model: s = mean + Σ pᵢ·basisᵢ, under a similarity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT, Points, as_complex
from aomtrack.model.checks import require, require_array, require_indices

SIMILARITY_MODES = 4
_FEWEST_MODES = 48  # No analytic fitter uses more.


class ShapeModel(NamedTuple):
    mean: Points
    """(68, 2), centred, upright, with a radius of 1."""
    basis: Points
    """(modes, 68, 2), orthonormal. The first four are similarity: scale, turn, x and y.

    A shape's scale and roll are its product with the first, which is along the mean in a model of one view.
    """
    deviations: NDArray[np.float64]
    """(modes,) the standard deviation of each parameter; zero for similarity."""
    triangles: NDArray[np.int32]
    """(triangles, 3): a mesh over the 68 points."""

    def packed(self) -> NDArray[np.float32]:
        """The mean above the basis, as the kernels take them."""
        return np.vstack([self.mean[None], self.basis]).reshape(-1, 2 * POINT_COUNT).astype(np.float32)

    def placement(
        self, shapes: NDArray[np.complex128]
    ) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """The origins and axes, (..., 1) each, seen from which (..., 68) `shapes` have no similarity part."""
        gauge = as_complex(self.basis[0]).conj()
        axes = shapes @ gauge / (as_complex(self.mean) @ gauge)
        return shapes.mean(axis=-1, keepdims=True), axes[..., None]

    def project(self, offsets: NDArray[np.complex128]) -> NDArray[np.float64]:
        """(..., 68) complex offsets in the model's own frame -> (..., modes) parameters."""
        return (offsets @ as_complex(self.basis).conj().T).real

    def parameters(self, shapes: NDArray[np.complex128]) -> NDArray[np.float64]:
        """The parameters of (..., 68) complex `shapes`, each seen from its own placement."""
        origins, axes = self.placement(shapes)
        return self.project((shapes - origins) / axes - as_complex(self.mean))

    def instance(self, parameters: NDArray[np.float64]) -> NDArray[np.complex128]:
        """The (..., 68) complex shapes with these leading parameters, in the model's own frame."""
        return as_complex(self.mean) + parameters @ as_complex(self.basis[: parameters.shape[-1]])

    def check(self) -> None:
        require_array(self.mean, "mean points", np.float64, POINT_COUNT, 2)
        require_array(self.basis, "shape modes", np.float64, None, POINT_COUNT, 2)
        require_array(self.deviations, "shape deviations", np.float64, len(self.basis))
        require(_FEWEST_MODES <= len(self.basis) <= 2 * POINT_COUNT, "it has too few or too many shape modes")
        require((self.deviations[SIMILARITY_MODES:] > 0).all(), "its shape deviations are out of range")
        require_array(self.triangles, "triangles", np.int32, None, 3)
        require_indices(self.triangles, "triangles", POINT_COUNT)
