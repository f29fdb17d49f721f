"""Learning the convolutional detector."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from aomtrack.model.detector import FILTER_SIDE, Layer, NetworkDetector
from aomtrack.model.layout import CONTRAST_FLOOR, DETECTOR_OUTPUTS, LANES
from aomtrack.model.shape import ShapeModel
from aomtrack.training.crops import Crops, make_crops
from aomtrack.training.examples import Example, Image
from aomtrack.training.learner import Learner, Weights

BATCH = 128
_LAYERS = ((3, 16), (3, 32), (3, 32), (3, 32), (1, 48))  # The side and the channels of each, before the last.
_PADDING = ((1, 0), (0, 1), (1, 1))  # For the two strided layers, and the residual ones.
_RATE, _DECAY = 0.02, 0.01
_TARGET_WEIGHTS = np.array([0.7, 0.7, 1.5, 1.0, 1.0, 0.5], np.float32)
_REPLAYED = 12  # Of a batch: crops that had a false face, seen again.
_YAWS, _YAW_BLUR = np.radians(np.linspace(-90, 90, 13)), np.radians(7)


class DetectorTrainer:
    def __init__(self, model: ShapeModel, random: np.random.Generator) -> None:
        def normal(inputs: int, outputs: int, gain: float) -> np.ndarray:
            return random.standard_normal((inputs, outputs), np.float32) * np.float32(
                gain * (2 / inputs) ** 0.5
            )

        layers, channels = [], LANES
        for index, (side, outputs) in enumerate(_LAYERS):
            gain = 0.5 if side == 3 and index >= 2 else 1
            layers.append((normal(side**2 * channels, outputs, gain), np.zeros(outputs, np.float32)))
            channels = outputs
        # Muon takes the matrices. The first and the last layer have a third axis, which leaves them to Adam.
        weights = {
            "filters": normal(FILTER_SIDE**2, LANES, 2)[None],
            "layers": layers,
            "last": normal(channels, DETECTOR_OUTPUTS, 0.1)[None],
            "biases": -4 * np.eye(1, DETECTOR_OUTPUTS, dtype=np.float32)[0],
        }
        self._model, self.learner = (
            model,
            Learner(weights, _loss, optax.contrib.muon(_RATE, weight_decay=_DECAY)),
        )

    def train(
        self,
        copies: Sequence[Example],
        scenes: Sequence[Image],
        shares: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """One step at each of these shares of the phase."""
        make = functools.partial(
            make_crops, self._model, copies, scenes, BATCH - _REPLAYED, random.spawn(1)[0]
        )
        hard = _hardest(make(), np.zeros(BATCH))
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(make)
            for share in shares:
                fresh, coming = coming.result(), thread.submit(make)
                replayed = [
                    _flipped(hard[index], random) for index in random.integers(len(hard), size=_REPLAYED)
                ]
                crops = Crops(*map(np.concatenate, zip(fresh, *replayed, strict=True)))
                hard += _hardest(fresh, self.learner.step(share, crops))

    def export(self, examples: Sequence[Example]) -> NetworkDetector:
        weights, spare = self.learner.weights, LANES - DETECTOR_OUTPUTS
        layers = [
            Layer(matrix.reshape(side, side, -1, channels), biases)
            for (matrix, biases), (side, channels) in zip(weights["layers"], _LAYERS, strict=True)
        ]
        last = Layer(
            np.pad(weights["last"][None], ((0, 0), (0, 0), (0, 0), (0, spare))),
            np.pad(weights["biases"], (0, spare)),
        )
        shapes, yaws = (
            np.array([example.shape for example in examples]),
            np.array([example.yaw for example in examples]),
        )
        origins, axes = self._model.placement(shapes)
        nearness = np.exp(-abs(_YAWS[:, None] - yaws) / _YAW_BLUR)
        starts = nearness @ ((shapes - origins) / axes) / nearness.sum(axis=1, keepdims=True)
        return NetworkDetector(_zero_mean(weights["filters"]), (*layers, last), starts)


def _hardest(crops: Crops, false_logits: Any) -> list[Crops]:
    """The two crops with no face in which the detector most nearly saw one."""
    logits = np.where(crops.positive.any(axis=(1, 2)), -np.inf, np.asarray(false_logits)[: len(crops.images)])
    return [Crops(*(part[[index]] for part in crops)) for index in np.argsort(logits)[-2:]]


def _flipped(crop: Crops, random: np.random.Generator) -> Crops:
    return crop._replace(images=crop.images[:, :, :: random.choice([1, -1])])


def _zero_mean(filters: Any) -> Any:
    return (filters - filters.mean(axis=1, keepdims=True)).reshape(FILTER_SIDE, FILTER_SIDE, 1, LANES)


def _convolve(maps: Any, weights: Any, stride: int, padding: tuple[int, int]) -> Any:
    return jax.lax.conv_general_dilated(
        maps, weights, (stride, stride), [padding] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def detect(weights: Weights, images: Any) -> Any:
    """What `kernels.convolution.run_detector` computes, for (n, side, side) images."""
    padded = jnp.pad(images, ((0, 0), (1, 1), (1, 1)), constant_values=jnp.nan)[..., None]
    outside = jax.lax.reduce_window(
        jnp.isnan(padded), False, jax.lax.bitwise_or, (1, FILTER_SIDE, FILTER_SIDE, 1), (1, 2, 2, 1), "VALID"
    )
    maps = _convolve(jnp.nan_to_num(padded), _zero_mean(weights["filters"]), 2, (0, 0))
    maps = jnp.where(
        outside, 0, jax.nn.relu(maps * jax.lax.rsqrt((maps**2).mean(axis=-1, keepdims=True) + CONTRAST_FLOOR))
    )
    for index, ((matrix, biases), (side, channels)) in enumerate(
        zip(weights["layers"], _LAYERS, strict=True)
    ):
        padding = _PADDING[min(index, 2)] if side == 3 else (0, 0)
        found = jax.nn.relu(
            _convolve(maps, matrix.reshape(side, side, -1, channels), 1 + (index < 2), padding) + biases
        )
        maps = maps + found if side == 3 and index >= 2 else found
    return maps @ weights["last"][0] + weights["biases"]


def _loss(weights: Weights, crops: Crops) -> Any:
    """It returns each crop's highest false logit too."""
    outputs = detect(weights, crops.images)
    logits, counts = outputs[..., 0], crops.positive.sum(axis=(1, 2), keepdims=True)
    best = jnp.where(crops.positive > 0, logits, -30).max(axis=(1, 2), keepdims=True)
    misses = jnp.sqrt((outputs[..., 1:] - crops.targets) ** 2 + 0.01) @ _TARGET_WEIGHTS
    on_faces = (
        crops.positive / jnp.maximum(counts, 1) * (jax.nn.softplus(-logits) + jax.nn.softplus(-best) + misses)
    )
    loss = (on_faces + crops.negative * jax.nn.softplus(logits)).sum() / len(logits)
    return loss, jnp.where(crops.negative > 0, logits, -30).max(axis=(1, 2))
