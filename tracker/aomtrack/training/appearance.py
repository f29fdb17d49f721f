"""Learning the reference frames and the appearance models."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from aomtrack.frames import face_window
from aomtrack.kernels.grid import sample_face
from aomtrack.kernels.mesh import rasterise
from aomtrack.landmarks import as_complex
from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.reference import ReferenceFrame, with_ring
from aomtrack.model.shape import ShapeModel
from aomtrack.training.parallel import each
from aomtrack.training.shapes import triangulate
from aomtrack.training.warping import Example

COMPONENTS = 64
GREY_COMPONENTS = 48
_POWER_ITERATIONS = 3


def make_reference_frame(shape: ShapeModel, density: float) -> ReferenceFrame:
    vertices = with_ring(as_complex(shape.mean)) * density
    vertices += complex(1 - vertices.real.min(), 1 - vertices.imag.min())
    triangles = triangulate(vertices)
    owners, _ = rasterise(
        vertices, vertices, triangles, int(vertices.imag.max()) + 2, int(vertices.real.max()) + 2
    )
    return ReferenceFrame(density, vertices, triangles, owners)


def learn_appearance(
    shape: ShapeModel,
    examples: Sequence[Example],
    density: float,
    random: np.random.Generator,
    *,
    grey: bool = False,
) -> AppearanceModel:
    """The model of the examples' shape-free orientations, or with `grey` that of their grey levels."""
    frame = make_reference_frame(shape, density)
    modes, grid = shape.packed(), frame.grid(1 if grey else 2)

    def describe(index: int) -> NDArray[np.float32]:
        image, truth, _ = examples[index]
        return sample_face(face_window(image, truth), modes, grid, truth)[1]

    features = np.array(each(describe, len(examples)))
    return summarise(frame, features, GREY_COMPONENTS if grey else COMPONENTS, random)


def summarise(
    frame: ReferenceFrame, features: NDArray[np.float32], count: int, random: np.random.Generator
) -> AppearanceModel:
    """The first paper's section 3.1: PCA of (faces, channels·size) unit vectors, with no mean removed."""
    components, variances = principal_components(features, count, random)
    if components[0] @ features.mean(axis=0) < 0:  # The template must match faces, not their negatives.
        components[0] *= -1
    noise = max(1 - variances.sum(), 1e-3) / features.shape[1]
    return AppearanceModel(frame, components.astype(np.float16), variances, float(noise))


def principal_components(
    rows: NDArray[np.float32], count: int, random: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The leading uncentred components of `rows`, and their mean squared coefficients, by randomised SVD."""
    span = rows @ random.standard_normal((rows.shape[1], min(2 * count, len(rows))), np.float32)
    for _ in range(_POWER_ITERATIONS):
        span = scipy.linalg.qr(rows @ (rows.T @ span), mode="economic")[0]
    _, strengths, components = scipy.linalg.svd(span.T @ rows, full_matrices=False)
    return components[:count], np.maximum(strengths[:count].astype(np.float64) ** 2 / len(rows), 1e-12)
