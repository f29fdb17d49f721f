"""A gated `Network` as JAX trains it, and its conversion to the form that the kernels run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from aomtrack.kernels.networks import describe_at
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network
from aomtrack.model.layout import DESCRIPTOR_SIZE, EVEN, LANES
from aomtrack.model.quantising import quantise
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.learner import Weights
from aomtrack.training.symmetry import DESCRIPTOR, Symmetry

Floats = NDArray[np.float32]
Shapes = NDArray[np.complex128]

# fmt: off
SPARSE = (0, 3, 6, 10, 13, 16, 19, 24, 27, 30, 36, 45, 48, 51, 54, 57)
MEDIUM = (0, 2, 4, 6, 8, 10, 12, 14, 16, 17, 19, 21, 22, 24, 26, 27,
          30, 31, 33, 35, 36, 39, 42, 45, 48, 50, 52, 54, 56, 58, 62, 66)
# fmt: on
DENSE = tuple(point for point in range(POINT_COUNT) if point not in (28, 33, 60, 64))

_WHITENING = 0.25  # The power of the descriptors' variances by which they are divided. Full whitening is 0.5.
_LEAST_DEVIATION = 0.1
_RATE = 0.035  # For weights of unit size: each layer is divided by the root of its inputs.


class Architecture(NamedTuple):
    anchors: tuple[int, ...]
    resolutions: tuple[float, ...]
    """Samples per rms: one for all the patches, or one for each 16."""
    rank: int
    gates: int
    parities: int = EVEN


def optimiser(decay: float) -> optax.GradientTransformation:
    return optax.adamw(_RATE, b2=0.99, weight_decay=decay)


class GatedNetwork:
    """`crops` and `shapes` are samples from which it learns the descriptors' mean and spread.

    One that is `symmetric` must be a stage, with one patch on each of a symmetric set of landmarks.
    """

    def __init__(
        self,
        model: ShapeModel,
        architecture: Architecture,
        output_scales: NDArray[np.float64],
        crops: Sequence[CropPyramid],
        shapes: Shapes,
        *,
        symmetric: bool = False,
    ) -> None:
        self._model, self._output_scales = model, output_scales.astype(np.float32)
        anchors, resolutions, self._rank, self._gates, self._parities = architecture
        self._anchors = np.array(anchors)
        self._resolutions = np.broadcast_to(np.array(resolutions, float), len(self._anchors) // LANES)
        gains = 1 / np.maximum(model.deviations, _LEAST_DEVIATION)
        self._gains = (gains * (np.arange(len(gains)) >= SIMILARITY_MODES)).astype(np.float32)
        self._width = len(gains) + len(self._anchors) * self._rank
        descriptors = self.inputs(crops, shapes)[0].reshape(-1, DESCRIPTOR_SIZE)
        self._symmetry = Symmetry(model, self._anchors, self._rank, self._gates) if symmetric else None
        if symmetric:
            descriptors = np.r_[descriptors, DESCRIPTOR.along(1, descriptors)]
        self._mean = descriptors.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(descriptors.T))
        # Rounding decides their signs, and a run that resumes on other threads needs the same ones.
        directions *= np.sign(np.cos(np.arange(DESCRIPTOR_SIZE) ** 2) @ directions)
        variances = np.maximum(variances, 1e-9)
        scales = (variances + 1e-3 * variances[-1]) ** -_WHITENING
        self._whitening = (directions * scales / np.sqrt(variances @ scales**2)).astype(np.float32)

    def initial_weights(self, random: np.random.Generator) -> Weights:
        patches, outputs = len(self._anchors), len(self._output_scales)
        return {
            "projections": 0.5 * random.standard_normal((patches, DESCRIPTOR_SIZE, self._rank), np.float32),
            "projection_biases": np.zeros((patches, 1, self._rank), np.float32),
            "gated": 0.7 * random.standard_normal((self._width, 2 * self._gates), np.float32),
            "gated_biases": np.zeros(2 * self._gates, np.float32),
            "linear": np.zeros((self._width, outputs), np.float32),
            "second": np.zeros((self._gates, outputs), np.float32),
            "biases": np.zeros(outputs, np.float32),
        }

    def inputs(self, crops: Sequence[CropPyramid], shapes: Shapes) -> tuple[Floats, Floats]:
        """The (patches, n, 144) descriptors and the (n, modes) parameters of n shapes."""
        descriptors = np.empty((len(self._anchors), len(shapes), DESCRIPTOR_SIZE), np.float32)
        centres, axes = (
            np.ascontiguousarray(shapes[:, self._anchors]),
            self._model.placement(shapes)[1] / self._resolutions,
        )
        for row, crop in enumerate(crops):
            describe_at(crop, centres[row], axes[row], self._parities, descriptors, row)
        return descriptors, self._model.parameters(shapes).astype(np.float32)

    def _in_use(self, weights: Weights) -> Weights:
        plain = weights | {"projections": self._whitening @ weights["projections"]}
        return self._symmetry.tied(plain) if self._symmetry else plain

    def __call__(self, weights: Weights, descriptors: Any, parameters: Any, kept: Any = 1) -> Any:
        """The (n, outputs) outputs. `kept`, (patches, n, 1), scales each patch, as dropout does."""
        weights = self._in_use(weights)
        projections = weights["projections"]
        projected = descriptors @ projections + (
            weights["projection_biases"] - (self._mean @ projections)[:, None]
        )
        projected *= (1 + projected[..., :1]).clip(0, 2) * kept
        patches = projected.swapaxes(0, 1).reshape(len(parameters), -1)
        inputs = jnp.concatenate([parameters * self._gains, patches], axis=1) * self._width**-0.5
        values, gates = jnp.split(inputs @ weights["gated"] + weights["gated_biases"], 2, axis=1)
        gated = (values * gates.clip(-1, 1)) @ weights["second"] * self._gates**-0.5
        return (inputs @ weights["linear"] + gated + weights["biases"]) * self._output_scales

    def export(self, weights: Weights) -> Network:
        """In int8, with the descriptors' mean moved into the biases after rounding, so it cancels."""
        groups, modes, weights = len(self._resolutions), len(self._gains), self._in_use(weights)
        projections = weights["projections"].reshape(groups, LANES, DESCRIPTOR_SIZE, -1)
        codes, scales = quantise(projections.transpose(0, 3, 1, 2))  # (groups, rank, lanes, 144)
        matrix = np.hstack([weights["linear"] * self._output_scales, weights["gated"]]) * self._width**-0.5
        by_lane = (
            matrix[modes:]
            .reshape(groups, LANES, self._rank, -1)
            .swapaxes(1, 2)
            .reshape(self._width - modes, -1)
        )
        first, first_scales = quantise(np.vstack([matrix[:modes], by_lane]).T)
        offsets = (
            weights["projection_biases"].reshape(groups, LANES, -1).swapaxes(1, 2)
            - codes @ self._mean * scales
        )
        biases = np.r_[weights["biases"] * self._output_scales, weights["gated_biases"]]
        return Network(
            self._anchors.reshape(groups, LANES).astype(np.int32),
            self._resolutions.copy(),
            self._parities,
            np.ascontiguousarray(codes.swapaxes(2, 3)),
            np.ascontiguousarray(scales),
            np.ascontiguousarray(offsets),
            1.0,
            self._gains,
            first,
            first_scales,
            biases.astype(np.float32),
            *quantise((weights["second"] * self._output_scales * self._gates**-0.5).T),
        )
