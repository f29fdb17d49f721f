"""Learning the reference frames and the appearance models."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from aomtrack.frames import face_crop
from aomtrack.kernels.grid import sample_face
from aomtrack.kernels.mesh import rasterise
from aomtrack.landmarks import OUTLINE, as_complex
from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.reference import ReferenceFrame, with_ring
from aomtrack.model.shape import ShapeModel
from aomtrack.training.examples import Example
from aomtrack.training.parallel import each
from aomtrack.training.shapes import triangulate

_POWER_ITERATIONS = 3


def make_reference_frame(shape: ShapeModel, resolution: float, seen: NDArray[np.bool_]) -> ReferenceFrame:
    """The mesh joins the landmarks that are `seen`, and their part of the ring."""
    vertices, used = (
        with_ring(as_complex(shape.mean)) * resolution,
        np.flatnonzero(np.r_[seen, seen[OUTLINE]]),
    )
    vertices += complex(1 - vertices[used].real.min(), 1 - vertices[used].imag.min())
    triangles = used[triangulate(vertices[used])].astype(np.int32)
    height, width = int(vertices[used].imag.max()) + 2, int(vertices[used].real.max()) + 2
    return ReferenceFrame(
        resolution, vertices, triangles, rasterise(vertices, vertices, triangles, height, width)[0]
    )


def learn_appearance(
    shape: ShapeModel,
    frame: ReferenceFrame,
    examples: Sequence[Example],
    channels: int,
    count: int,
    random: np.random.Generator,
) -> AppearanceModel:
    """`count` components of the shape-free orientations, or with one channel of the grey levels."""
    modes, grid = shape.packed(), frame.grid(channels)

    def describe(index: int) -> NDArray[np.float32]:
        image, truth = examples[index][:2]
        return sample_face(face_crop(image, truth), modes, grid, truth)[1]

    return summarise(frame, np.array(each(describe, len(examples))), count, random)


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
