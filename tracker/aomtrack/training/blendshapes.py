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
from aomtrack.training.networks import Architecture, Floats, GatedNetwork
from aomtrack.training.symmetry import DESCRIPTOR

_BATCH, _EPOCHS = 256, 24
_RATE, _DECAY = 0.04, 0.05
_EMPHASIS = 0.5
_HELD_OUT = 8  # One portrait in so many.
_AT_ZERO = 0.8  # The share of a shape's resting samples that are to read exactly 0.
_FALSELY_SHUT = 0.018  # Of the eyes that are labelled open, in degraded photos. Some of those are shut.
_SMILE_BIAS = 0.18  # Added to the root, since regression shrinks a faint smile.
_DROPOUT = 0.1
_PORTRAITS_AT_ONCE = 300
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
    """how far it is to lie above its labels,"""
    is_shape: NDArray[np.bool_]
    """and whether it is a blendshape's."""
    active: float
    """The output from which a shape counts as active."""
    most_gain: float
    """Of calibration, which stretches noise and leaks too."""


_STEADY = [0, 16, *landmarks.NOSE_BRIDGE, *landmarks.NOSE_BASE, 42, 45]
_SMILES = ("mouthSmileLeft", "mouthSmileRight")
_IS_SMILE = np.isin(signals.MOUTH_SHAPES, _SMILES)
# fmt: off
_EYE = _Part(
    Architecture((*landmarks.LEFT_EYE, *landmarks.LEFT_BROW, 22, 27, 28, 29, 31), (44.0,), 8, 64),
    [*landmarks.LEFT_EYE, *landmarks.LEFT_BROW, 48, 54, *_STEADY],
    np.array([*[0.2] * len(signals.EYE_SHAPES), 4, 0.03, 0.03, 0.2, 0.2]),
    np.array([3, *[1] * (len(signals.EYE_SHAPES) - 1), 12, 1.5, 1.5, 1.5, 1.5]),
    np.zeros(signals.EYE_SIZE),
    np.arange(signals.EYE_SIZE) < signals.SHUT,
    0.3,
    1.3,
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
    np.where(_IS_SMILE, _SMILE_BIAS, 0.0),
    np.full(len(signals.MOUTH_SHAPES), True),
    0.3**0.5,
    2.0**0.5,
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
        crops, shapes, targets, exact = zip(*seen, strict=True)
        descriptors, parameters = self.network.inputs(crops, np.array(shapes))
        wanted = np.array([each[index] for each in targets], np.float32)
        descriptors16 = descriptors.swapaxes(0, 1).astype(np.float16, order="C")
        self.chunks.append((descriptors16, parameters, wanted, np.array(exact)))

    def learn(self, random: np.random.Generator) -> Regressor:
        """The first chunks are held out, and the outputs are calibrated on them."""
        held_out = sum(len(chunk[0]) for chunk in self.chunks[: len(self.chunks) // _HELD_OUT])
        descriptors, parameters, targets, exact = map(np.concatenate, zip(*self.chunks, strict=True))
        self.chunks.clear()
        # Regression shrinks a shape that is seldom active, so its active samples count for more.
        activity = np.nan_to_num(targets ** (2 if self.part is _MOUTH else 1)) * self.part.is_shape
        emphasis = (1 + _EMPHASIS * activity / np.sqrt(activity.mean(axis=0) + 1e-3)) * self.part.importances
        emphasis = (emphasis * np.isfinite(targets)).astype(np.float32)
        optimiser = optax.adamw(_RATE, b2=0.99, weight_decay=_DECAY)
        learner = Learner(self.network.initial_weights(random), self._loss, optimiser)
        steps = _EPOCHS * (len(targets) - held_out) // _BATCH
        for step in range(steps):
            rows = random.integers(held_out, len(targets), size=_BATCH)
            kept = (random.random((descriptors.shape[1], _BATCH, 1), np.float32) > _DROPOUT) / (1 - _DROPOUT)
            batch = descriptors[rows], parameters[rows], np.float32(kept), targets[rows], emphasis[rows]
            learner.step(step / steps, *batch, exact[rows])
        weights, held = learner.weights, slice(held_out)
        outputs = np.asarray(self._outputs(weights, descriptors[held], parameters[held]))
        gains, offsets = _calibration(self.part, outputs, targets[held], exact[held])
        weights |= {name: weights[name] * gains for name in ("linear", "second", "biases")}
        weights["biases"] += offsets / self.part.scales
        return Regressor(self.shape.packed(), self.network.export(weights))

    def _outputs(self, weights: Weights, descriptors: Any, parameters: Any, kept: Any = 1) -> Any:
        return self.network(weights, descriptors.astype(jnp.float32).swapaxes(0, 1), parameters, kept)

    def _loss(
        self,
        weights: Weights,
        descriptors: Any,
        parameters: Any,
        kept: Any,
        targets: Any,
        emphasis: Any,
        exact: Any,
    ) -> Any:
        outputs, targets = self._outputs(weights, descriptors, parameters, kept), jnp.nan_to_num(targets)
        # Weights are clipped when they are read, so going past a target of 0 or 1 is no error.
        errors = outputs - targets
        beyond = self.part.is_shape & (((targets <= 0) & (errors < 0)) | ((targets >= 1) & (errors > 0)))
        errors = jnp.where(beyond, 0, errors)
        if self.part is _MOUTH:  # A photo's labels make every smile two-sided, so only their mean counts.
            mean = errors[:, _IS_SMILE].mean(axis=1, keepdims=True)
            errors = jnp.where(_IS_SMILE & ~exact[:, None], mean, errors)
        scaled = errors / self.part.scales
        losses = optax.huber_loss(scaled, delta=np.where(self.part.is_shape, 2, 1))
        if self.part is _EYE:
            entropies = optax.sigmoid_binary_cross_entropy(outputs, targets)
            losses = jnp.where(np.arange(signals.EYE_SIZE) == signals.SHUT, entropies, losses)
        return (losses * emphasis).sum(axis=1).mean(), 0


def _calibration(
    part: _Part, outputs: Floats, targets: Floats, exact: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Each output's gain and offset, from samples that were not trained on.

    A shape is stretched until it is at 0 where it is at rest, and as high as its labels where it is active.
    The shut flag's threshold goes where it is wrong for a set share of the open eyes in real photos.
    """
    gains, offsets = np.ones(len(part.scales), np.float32), part.biases.astype(np.float32)
    for index in np.flatnonzero(part.is_shape):
        found, wanted = outputs[:, index], targets[:, index]
        if (active := wanted > part.active).any() and (resting := wanted == 0).any():
            rest = max(np.quantile(found[resting], _AT_ZERO), 0)
            gains[index] = np.clip(wanted[active].mean() / (found[active].mean() - rest), 1, part.most_gain)
            offsets[index] -= gains[index] * rest
    if part is _EYE:
        logits = outputs[~exact & (targets[:, signals.SHUT] == 0), signals.SHUT]
        offsets[signals.SHUT] = -np.quantile(logits, 1 - _FALSELY_SHUT)
    return gains, offsets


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
