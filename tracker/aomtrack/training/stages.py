"""Learning the cascade's stages together, each on the results of those before it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.landmarks import LOWER_INNER_LIP, POINT_COUNT, UPPER_INNER_LIP, as_complex
from aomtrack.model.cascade import FRONTAL_MODES, Cascade, Network
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.examples import Convention, Example, whole_crop
from aomtrack.training.learner import Learner, Weights
from aomtrack.training.networks import DENSE, MEDIUM, Architecture, GatedNetwork, Shapes, optimiser
from aomtrack.training.photometric import SensorNoise
from aomtrack.training.starts import displaced, next_starts, recovered, rough_starts, turned_back
from aomtrack.training.views import FRONTAL_YAW

BATCH = 128
_ARCHITECTURES = (
    Architecture(MEDIUM, (8,), rank=12, gates=192),
    Architecture(DENSE, (17,), rank=12, gates=160),
    Architecture(DENSE, (32,), rank=12, gates=96),
    Architecture(DENSE, (44,), rank=8, gates=32),
)
_ERRORS = (0.25, 0.1, 0.045, 0.035)  # In rms: about what each stage is left with.
_COARSE, _TRACKING = (0, 0, 1), (1, 2, 3)
_ASTRAY = (1.0, 0.6, 0.3)  # In rms, after each stage of the coarse route.
_CHANCES = {Convention.COMPLETE: 1.0, Convention.PARTIAL: 0.7, Convention.MODEL_LABELLED: 0.5}
_DECAY = 0.012
_STEADINESS = (0, 0, 0.5, 1.8)  # The weight, against the error, of the gap between a copy's two fits.
# Of the way to an unrelated start. Stages that must ignore their start are easily led off by a hand.
_TWIN_SPREAD = 0.25
_GAPE_GAIN = 1.12  # Regression shrinks a mouth's opening by about this much, so the labels overstate it.
# Lids and lips move most, and expressions are read from them.
_IMPORTANCE = np.ones(POINT_COUNT, np.float32)
_IMPORTANCE[[37, 38, 40, 41, 43, 44, 46, 47, *range(55, 60)]] = 1.5
_IMPORTANCE[UPPER_INNER_LIP + LOWER_INNER_LIP] = 2
_OFFSET_SCALE = 0.003
_OFFSET_YAWS = 0.4, 0.7  # Radians over which the offsets fade, since complete labels have no profiles.


class Batch(NamedTuple):
    crops: list[CropPyramid]
    truths: Shapes
    trust: NDArray[np.float32]
    """(n, 68): each point's weight in the loss."""
    conventions: NDArray[np.float32]
    """(n, 3): how much of each learned offset the labels have."""

    @classmethod
    def of(cls, copies: Sequence[Example]) -> "Batch":
        yaws, partial = np.array([(copy.yaw, copy.convention is Convention.PARTIAL) for copy in copies]).T
        terms = np.column_stack([np.ones(len(copies)), 2 * yaws, 2 * abs(yaws)])
        return cls(
            [whole_crop(copy.frame) for copy in copies],
            np.array([copy.shape for copy in copies]),
            np.array([copy.weights for copy in copies]),
            (terms * (partial * np.interp(abs(yaws), _OFFSET_YAWS, (1, 0)))[:, None]).astype(np.float32),
        )


class StageLearner:
    """One stage, which is left with an error of about `error` rms."""

    def __init__(
        self,
        model: ShapeModel,
        architecture: Architecture,
        error: float,
        samples: Batch,
        random: np.random.Generator,
    ) -> None:
        upright, spread = (
            model.instance(model.parameters(samples.truths)),
            np.full((len(samples.crops), 1), 3 * error),
        )
        starts = displaced(model, samples.truths, upright, spread, random)
        similarity = np.array([0.4, 0.4, 1, 1]) * error * POINT_COUNT**0.5
        scales = np.r_[similarity, (model.deviations[SIMILARITY_MODES:] ** -2 + (4 * error) ** -2) ** -0.5]
        self._model, self._network = (
            model,
            GatedNetwork(model, architecture, scales, samples.crops, starts, symmetric=True),
        )
        weights = self._network.initial_weights(random)
        weights["offsets"] = np.zeros((3, 2 * POINT_COUNT), np.float32)
        self.learner = Learner(weights, _loss_of(model, self._network, error), optimiser(_DECAY))

    def learn(self, batch: Batch, shapes: Shapes, share: float, steadiness: float = 0) -> Shapes:
        """One step from these starts, this share of the way through training. Returns where they moved to."""
        origins, axes = self._model.placement(shapes)
        truths, rolls = (
            ((batch.truths - origins) / axes).astype(np.complex64),
            (axes / abs(axes)).astype(np.complex64),
        )
        labels = truths, batch.trust, batch.conventions, rolls, np.float32(steadiness)
        return origins + axes * np.asarray(
            self.learner.step(share, *self._network.inputs(batch.crops, shapes), *labels)
        )

    def export(self) -> Network:
        return self._network.export(self.learner.weights)


class StageTrainer:
    def __init__(self, model: ShapeModel, samples: Sequence[Example], random: np.random.Generator) -> None:
        self._model, self._noise, batch = model, SensorNoise(random), Batch.of(samples)
        self._stages = [
            StageLearner(model, *each, batch, random) for each in zip(_ARCHITECTURES, _ERRORS, strict=True)
        ]
        self.learners = [stage.learner for stage in self._stages]

    def train(self, copies: Sequence[Example], shares: np.ndarray, random: np.random.Generator) -> None:
        """One batch at each of these shares of the phase: from a detection to a fit, and through a frame."""
        copies = [copy._replace(shape=_gaping(copy), weights=copy.weights * _IMPORTANCE) for copy in copies]
        chances = np.array([_CHANCES[copy.convention] for copy in copies])
        batches = random.choice(len(copies), (len(shares), BATCH), p=chances / chances.sum())
        followed = np.full((len(copies), POINT_COUNT), np.nan, complex)
        for share, indices in zip(shares, batches, strict=True):
            chosen = [copies[index] for index in indices]
            batch = Batch.of(chosen)
            found = self._learn_to_find(batch, share, random)
            # A copy goes on from its last fit, so that the stages meet the mistakes that build up in a track.
            fits = np.where(np.isnan(followed[indices]), found, followed[indices])
            for half in (slice(BATCH // 2), slice(BATCH // 2, None)):
                fits[half] = self._learn_to_follow(chosen[half], fits[half], share, random)
            followed[indices] = recovered(self._model, fits, batch.truths, _ASTRAY[-1], random)

    def _learn_to_find(self, batch: Batch, share: float, random: np.random.Generator) -> Shapes:
        shapes = rough_starts(self._model, batch.truths, random)
        for stage, limit in zip(_COARSE, _ASTRAY, strict=True):
            shapes = self._stages[stage].learn(batch, shapes, share)
            shapes = recovered(self._model, shapes, batch.truths, limit, random)
        return shapes

    def _learn_to_follow(
        self, copies: list[Example], fits: Shapes, share: float, random: np.random.Generator
    ) -> Shapes:
        """Each copy is fitted twice, with other noise and a nearby start, as a face at rest is."""
        batch = Batch.of(
            [copy._replace(frame=self._noise.added_to(copy.frame, random)) for copy in copies * 2]
        )
        turned = np.array([abs(copy.yaw) > FRONTAL_YAW for copy in copies])
        fits = np.where(turned[:, None], turned_back(self._model, fits, random), fits)
        one, other = (next_starts(self._model, fits, random) for _ in range(2))
        shapes = np.r_[one, one + _TWIN_SPREAD * (other - one)]
        for stage in _TRACKING:
            shapes = self._stages[stage].learn(batch, shapes, share, _STEADINESS[stage])
        return shapes[: len(copies)]

    def export(self) -> Cascade:
        """Its refinement route is the tracking route, until `learn_refinement` has run."""
        coarse, tracking = np.array(_COARSE, np.int32), np.array(_TRACKING, np.int32)
        stages = tuple(stage.export() for stage in self._stages)
        return Cascade(self._model, stages, coarse, tracking, tracking, FRONTAL_MODES)


def _gaping(example: Example) -> Shapes:
    """Its labels with the lips further apart, unless they came from a model that already does that."""
    shape, gain = example.shape.copy(), 1 if example.convention is Convention.MODEL_LABELLED else _GAPE_GAIN
    extra = (shape[LOWER_INNER_LIP] - shape[UPPER_INNER_LIP]) * (gain - 1)
    shape[LOWER_INNER_LIP] += 0.65 * extra
    shape[UPPER_INNER_LIP] -= 0.35 * extra
    return shape


def _loss_of(model: ShapeModel, network: GatedNetwork, error: float) -> Any:
    mean = as_complex(model.mean).astype(np.complex64)
    basis = model.basis[SIMILARITY_MODES:].reshape(-1, 2 * POINT_COUNT).astype(np.float32)

    def as_shapes(flat: Any) -> Any:
        return flat[:, ::2] + 1j * flat[:, 1::2]

    def length(moves: Any) -> Any:
        return jnp.sqrt(moves.real**2 + moves.imag**2 + 1e-6)

    def loss(
        weights: Weights,
        descriptors: Any,
        parameters: Any,
        truths: Any,
        trust: Any,
        conventions: Any,
        rolls: Any,
        steadiness: Any,
    ) -> Any:
        """The logarithm lets no hopeless face outweigh the rest. It returns the moved shapes too."""
        steps = network(weights, descriptors, parameters)
        turn, shift = jnp.split(as_shapes(steps[:, :SIMILARITY_MODES]) / POINT_COUNT**0.5, 2, axis=1)
        shapes = shift + (1 + turn) * (mean + as_shapes((parameters + steps)[:, SIMILARITY_MODES:] @ basis))
        misses = shapes + as_shapes(conventions @ weights["offsets"] * _OFFSET_SCALE) - truths
        errors = (length(misses) * trust).sum(axis=1) / trust.sum(axis=1)
        jitter = length(misses * rolls - jnp.roll(misses * rolls, BATCH // 2, axis=0)).mean(axis=1)
        return jnp.log(errors + steadiness * jitter + 0.5 * error).mean(), shapes

    return loss
