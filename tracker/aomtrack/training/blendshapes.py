"""Learning the blendshape model: one network that both eyes share, and one for the mouth."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from aomtrack import landmarks, signals
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import MIRROR, POINT_COUNT, as_complex, as_points
from aomtrack.model.blendshapes import MODES, BlendshapeModel, Regressor
from aomtrack.model.layout import EVEN, ODD
from aomtrack.model.model import Model
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.blendshape_samples import Portrait, Sample, samples_of
from aomtrack.training.learner import Learner, Weights
from aomtrack.training.networks import Architecture, GatedNetwork
from aomtrack.training.symmetry import DESCRIPTOR

_BATCH, _EPOCHS = 256, 10
_RATE, _DECAY = 0.04, 0.1  # There are few photos, so the decay is strong.
_SHUT_BIAS = 2.25  # Added to the logit, since shut eyes are rare in training.
_SMILE_BIAS = 0.05  # Added to the root, since regression shrinks a faint smile.
_DROPOUT = 0.1
_PORTRAITS_AT_ONCE = 500
_MAGNIFICATION = 2.0


class _Part(NamedTuple):
    architecture: Architecture
    points: list[int]
    """Those whose places it is told. An eye is not told of the other's lids, so that it can wink."""
    scales: NDArray[np.float64]
    """The usual size of each output,"""
    importances: NDArray[np.float64]
    """its weight in the loss,"""
    biases: NDArray[np.float64]
    """and how far it is to lie above its labels."""


_STEADY = [0, 16, *landmarks.NOSE_BRIDGE, *landmarks.NOSE_BASE, 42, 45]
_SMILES = ("mouthSmileLeft", "mouthSmileRight")
# fmt: off
_EYE = _Part(
    Architecture((*landmarks.LEFT_EYE, *landmarks.LEFT_BROW, 22, 27, 28, 29, 31), (36.0,), 8, 64),
    [*landmarks.LEFT_EYE, *landmarks.LEFT_BROW, 48, 54, *_STEADY],
    np.array([*[0.2] * len(signals.EYE_SHAPES), 4, 0.03, 0.03, 0.2, 0.2]),
    np.array([3, *[1] * (len(signals.EYE_SHAPES) - 1), 12, 1.5, 1.5, 1.5, 1.5]),
    _SHUT_BIAS * (np.arange(signals.EYE_SIZE) == signals.SHUT),
)
_MOUTH = _Part(
    Architecture(
        (*landmarks.OUTER_LIPS, 61, 63, 65, 67,
         3, 5, 7, 8, 9, 11, 13, 33, 48, 54, 51, 57, 62, 66, 30, 27),
        (40.0, 20.0), 4, 128,
    ),
    [*range(48, POINT_COUNT), 4, 6, 8, 10, 12, 36, 39, *_STEADY],
    np.full(len(signals.MOUTH_SHAPES), 0.2),
    np.array([3 if name in ("jawOpen", *_SMILES) else 1 for name in signals.MOUTH_SHAPES]),
    np.where(np.isin(signals.MOUTH_SHAPES, _SMILES), _SMILE_BIAS, 0.0),
)
# fmt: on


class _Lessons:
    """One part's network, and every sample's inputs and targets for it."""

    def __init__(self, part: _Part, face: ShapeModel, first: Sequence[Sample]) -> None:
        shapes = np.array([sample.shape for sample in first])
        self.part, self.shape = part, _local_shape_model(face, shapes, part.points)
        crops = [sample.crop for sample in first]
        self.network = GatedNetwork(self.shape, part.architecture, part.scales, crops[::4], shapes[::4])
        self.chunks: list[tuple[NDArray[Any], ...]] = []

    def add(self, samples: Sequence[Sample], index: int) -> None:
        seen = [sample for sample in samples if np.isfinite(sample.targets[index]).any()]
        crops, shapes, targets = zip(*seen, strict=True)
        descriptors, parameters = self.network.inputs(crops, np.array(shapes))
        wanted = np.array([each[index] for each in targets], np.float32)
        self.chunks.append((descriptors.swapaxes(0, 1).astype(np.float16, order="C"), parameters, wanted))

    def learn(self, random: np.random.Generator) -> Regressor:
        descriptors, parameters, targets = map(np.concatenate, zip(*self.chunks, strict=True))
        optimiser = optax.adamw(_RATE, b2=0.99, weight_decay=_DECAY)
        learner = Learner(self.network.initial_weights(random), self._loss, optimiser)
        steps = _EPOCHS * len(targets) // _BATCH
        for step in range(steps):
            rows = random.integers(len(targets), size=_BATCH)
            kept = (random.random((descriptors.shape[1], _BATCH, 1), np.float32) > _DROPOUT) / (1 - _DROPOUT)
            learner.step(step / steps, descriptors[rows], parameters[rows], np.float32(kept), targets[rows])
        return Regressor(self.shape.packed(), self.network.export(learner.weights))

    def _loss(self, weights: Weights, descriptors: Any, parameters: Any, kept: Any, targets: Any) -> Any:
        outputs = self.network(weights, descriptors.astype(jnp.float32).swapaxes(0, 1), parameters, kept)
        outputs -= self.part.biases
        known, targets = jnp.isfinite(targets), jnp.nan_to_num(targets)
        is_eye, columns = self.part is _EYE, np.arange(len(self.part.scales))
        # Weights are clipped when they are read, so going past a target of 0 or 1 is no error.
        bounded, errors = (columns < signals.SHUT) | (not is_eye), outputs - targets
        beyond = bounded & (((targets <= 0) & (errors < 0)) | ((targets >= 1) & (errors > 0)))
        losses = optax.huber_loss(jnp.where(beyond, 0, errors) / self.part.scales)
        if is_eye:
            entropies = optax.sigmoid_binary_cross_entropy(outputs, targets)
            losses = jnp.where(columns == signals.SHUT, entropies, losses)
        return (losses * known * self.part.importances).sum(axis=1).mean(), 0


def train_blendshapes(portraits: Sequence[Portrait], model: Model, seed: int = 0) -> BlendshapeModel:
    """`model` fits the copies. The result works with any face model."""
    random = np.random.default_rng(seed)
    eye, mouth = (lessons.learn(random) for lessons in _gather(portraits, model, random))
    return BlendshapeModel((eye, mirrored(eye), mouth))


def mirrored(regressor: Regressor) -> Regressor:
    """A regressor that gives for a face what this one gives for its mirror image."""
    network, basis = regressor.network, regressor.basis.reshape(-1, POINT_COUNT, 2)
    return Regressor(
        (basis[:, MIRROR] * np.array([-1, 1], np.float32)).reshape(regressor.basis.shape),
        network._replace(
            anchors=MIRROR[network.anchors].astype(np.int32),
            parities={EVEN: ODD, ODD: EVEN}.get(network.parities, network.parities),
            projections=DESCRIPTOR.along(2, network.projections),
        ),
    )


def _gather(portraits: Sequence[Portrait], model: Model, random: np.random.Generator) -> list[_Lessons]:
    """A few portraits at a time, since only their descriptors fit in memory."""
    fitter, face, lessons = cascade_for(model), _symmetric(model.cascade.shape), list[_Lessons]()
    remaining = (portraits[index] for index in random.permutation(len(portraits)))
    while chunk := list(itertools.islice(remaining, _PORTRAITS_AT_ONCE)):
        samples = [sample for portrait in chunk for sample in samples_of(portrait, fitter, face, random)]
        lessons = lessons or [_Lessons(part, face, samples) for part in (_EYE, _MOUTH)]
        for index, each in enumerate(lessons):
            each.add(samples, index)
    return lessons


def _symmetric(face: ShapeModel) -> ShapeModel:
    """Its placement alone, made the same for a face and its mirror image."""
    mean, gauge = ((points + points[MIRROR] * (-1, 1)) / 2 for points in (face.mean, face.basis[0]))
    return face._replace(mean=mean, basis=gauge[None])


def _local_shape_model(face: ShapeModel, shapes: NDArray[np.complex128], points: list[int]) -> ShapeModel:
    """The face's placement, and the principal modes of these points about their own centroid."""
    origins, axes = face.placement(shapes)
    upright = (shapes - origins) / axes
    offsets = (upright - as_complex(face.mean))[:, points]
    flat = as_points(offsets - offsets.mean(axis=1, keepdims=True)).reshape(len(shapes), -1)
    _, spreads, modes = np.linalg.svd(flat / np.sqrt(len(flat)), full_matrices=False)
    count, basis = MODES - SIMILARITY_MODES, np.zeros((MODES, POINT_COUNT, 2))
    basis[0], basis[SIMILARITY_MODES:, points] = face.basis[0], modes[:count].reshape(count, -1, 2)
    # Lids and lips move little in rms, so their modes are magnified before the network's gains level them.
    basis[SIMILARITY_MODES:] *= _MAGNIFICATION
    return face._replace(
        basis=basis, deviations=np.r_[np.zeros(SIMILARITY_MODES), spreads[:count] * _MAGNIFICATION]
    )
