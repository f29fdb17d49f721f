"""Learning the verifier from the cascade's own fits: close, loose, astray, and with no face under them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from aomtrack.detection.network import NetworkProposer
from aomtrack.detection.proposals import all_tiles, ranked_proposals
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.frames import face_crop
from aomtrack.kernels.fit import NO_FINISH
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LEFT_EYE, POINT_COUNT, RIGHT_EYE, as_complex
from aomtrack.model.cascade import Network
from aomtrack.model.layout import BOTH, VERIFIER_OUTPUTS
from aomtrack.model.model import Model
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.examples import Convention, Example, Image
from aomtrack.training.learner import Learner, Weights
from aomtrack.training.networks import MEDIUM, SPARSE, Architecture, GatedNetwork, optimiser
from aomtrack.training.parallel import each_random
from aomtrack.training.starts import rough_starts

_ARCHITECTURE = Architecture((*SPARSE, *MEDIUM), (10, 20, 20), rank=8, gates=64, parities=BOTH)
_BATCH, _DROPOUT, _DECAY = 256, 0.27, 0.03  # Both are strong, or it learns the face-free photos by heart.
# That shrinks the logit. These bring it back to the scale of the thresholds, which serve every model.
_LOGIT_GAIN, _LOGIT_BIAS = 1.25, 0.5
_CLOSE, _ON_FACE, _ASTRAY = 0.136, 0.22, 0.4  # A fit's mean error in rms. The first is an NME of 8.
_ON_THIS_HEAD = 1.9  # In rms. A fit further off may have found someone else, whom nobody labelled.
_LEAST_PROPOSAL, _PROPOSALS, _KEPT = -5.5, 14, 8  # In each scene. The most face-like fits are kept.
_FOREHEADS = 0.08  # Of the wrong starts.
_EPOCHS = 2, 2, 4.5  # In each round, over all the fits so far.
_LOSS_WEIGHTS = np.r_[1, 0.4, np.full(POINT_COUNT, 2 / POINT_COUNT)].astype(np.float32)
# Weights of a point's visibility: if it is known to be covered, which is rare, and by who said so.
_COVERED, _SOURCES = 3, {Convention.COMPLETE: 0.6, Convention.PARTIAL: 2, Convention.MODEL_LABELLED: 0.6}
_NO_FACE = np.r_[0, 0, np.full(POINT_COUNT, np.nan)].astype(np.float32)


class _Sample(NamedTuple):
    frame: Image
    shape: Shape
    targets: NDArray[np.float32]
    """For each of the verifier's outputs, or NaN where there is none."""
    convention: Convention = Convention.COMPLETE


class VerifierTrainer:
    def __init__(self, model: ShapeModel, samples: Sequence[Example], random: np.random.Generator) -> None:
        crops, shapes = (
            [face_crop(each.frame, each.shape) for each in samples],
            np.array([each.shape for each in samples]),
        )
        self._network = GatedNetwork(model, _ARCHITECTURE, np.full(VERIFIER_OUTPUTS, 2.0), crops, shapes)
        self.learner = Learner(self._network.initial_weights(random), self._loss, optimiser(_DECAY))

    def export(self) -> Network:
        network = self._network.export(self.learner.weights)
        is_logit = np.eye(1, len(network.biases), dtype=np.float32)[0]
        gains = 1 + (_LOGIT_GAIN - 1) * is_logit
        return network._replace(
            first_scales=network.first_scales * gains,
            biases=network.biases * gains + _LOGIT_BIAS * is_logit,
            second_scales=network.second_scales * gains[:VERIFIER_OUTPUTS],
        )

    def train(
        self,
        model: Model,
        copies: Sequence[Example],
        scenes: Sequence[Image],
        random: np.random.Generator,
        report: Callable[[float], None],
    ) -> None:
        """Each round adds fits on more copies and scenes, favouring those that fool the verifier so far."""
        samples = list[_Sample]()
        for done, epochs in enumerate(_EPOCHS):
            collector = _Collector(dataclasses.replace(model, verifier=self.export()))
            faces = copies[done :: len(_EPOCHS)]
            starts = rough_starts(model.cascade.shape, np.array([face.shape for face in faces]), random)
            for job, items in (
                (collector.on_face, list(zip(faces, starts, strict=True))),
                (collector.in_scene, scenes[done :: len(_EPOCHS)]),
            ):
                found = each_random(functools.partial(_apply, job, items), len(items), random)
                samples += [sample for some in found for sample in some]
            for share in np.linspace(0, 1, max(int(epochs * len(samples) / _BATCH), 30), endpoint=False):
                frames, shapes, targets, conventions = zip(
                    *(samples[index] for index in random.integers(len(samples), size=_BATCH)), strict=True
                )
                inputs = self._network.inputs(list(map(face_crop, frames, shapes)), np.array(shapes))
                kept = (random.random((len(inputs[0]), _BATCH, 1), np.float32) > _DROPOUT) / np.float32(
                    1 - _DROPOUT
                )
                sources = np.array([[_SOURCES[convention]] for convention in conventions], np.float32)
                self.learner.step(share, *inputs, kept, np.array(targets), sources)
                report((done + share) / len(_EPOCHS))

    def _loss(
        self, weights: Weights, descriptors: Any, parameters: Any, kept: Any, targets: Any, sources: Any
    ) -> Any:
        known = jnp.isfinite(targets)
        losses = optax.sigmoid_binary_cross_entropy(
            self._network(weights, descriptors, parameters, kept), jnp.nan_to_num(targets)
        )
        losses = losses.at[:, 2:].multiply(sources * jnp.where(targets[:, 2:] == 0, _COVERED, 1))
        return (losses * known).mean(axis=0) @ _LOSS_WEIGHTS, ()


def _apply(
    job: Callable[..., list[_Sample]], items: Sequence[Any], index: int, random: np.random.Generator
) -> list[_Sample]:
    return job(items[index], random)


class _Collector:
    def __init__(self, model: Model) -> None:
        assert model.detector
        self._cascade, self._proposer = CascadeFitter(model), NetworkProposer(model.detector, _LEAST_PROPOSAL)
        self._model, self._typical = model.cascade.shape, model.detector.starts
        self._tracking = self._cascade.tracking._replace(iterations=NO_FINISH)

    def on_face(self, item: tuple[Example, Shape], random: np.random.Generator) -> list[_Sample]:
        """A fit; the same put out of shape; and one from a wrong start, which may catch on a part."""
        face, start = item
        fit = self._fit(face.frame, start, int(random.random() < 0.8)).shape
        origin, axis = self._model.placement(face.shape)
        turn = random.uniform(-np.pi, np.pi) if random.random() < 0.5 else 0.3 * random.normal()
        offset = random.uniform(0, 1.4) * np.exp(2j * np.pi * random.random())
        wrong = origin + axis * (
            offset + np.exp(random.uniform(-1, 0.3) + 1j * turn) * random.choice(self._typical)
        )
        if random.random() < _FOREHEADS:  # Upside down with the same eyes, the forehead passes for a mask.
            eyes = face.shape[LEFT_EYE.start : RIGHT_EYE.stop].mean()
            wrong = 2 * eyes - fit - 0.2j * axis * random.random()
        shapes = [fit, self._fit(face.frame, wrong, int(random.integers(3))).shape]
        if random.random() < 0.5:
            spread = np.r_[0.25, 0.25, 0.4, 0.4, np.minimum(self._model.deviations[SIMILARITY_MODES:], 0.4)]
            bend = spread * random.standard_normal(len(spread)) * random.uniform(0.2, 1.5)
            shapes.append(fit + axis * (bend @ as_complex(self._model.basis)))
        return [sample for shape in shapes if (sample := _labelled(face, shape))]

    def in_scene(self, scene: Image, random: np.random.Generator) -> list[_Sample]:
        tiles = all_tiles(len(scene), scene.shape[1], random.uniform(17, 48))
        starts = [proposal.start for proposal in ranked_proposals(self._proposer, scene, tiles)[:_PROPOSALS]]
        # A track that has lost its face starts from anywhere, and so do these.
        places = random.random((2, 2)) @ (scene.shape[1], 1j * len(scene))
        starts += [place + 6 * 12 ** random.random() * random.choice(self._typical) for place in places]
        fits = [self._fit(scene, start, int(random.integers(4))) for start in starts]
        hardest = sorted((fit for fit in fits if _is_sane(fit.shape)), key=lambda fit: -fit.logit)
        return [_Sample(scene, fit.shape.copy(), _NO_FACE) for fit in hardest[:_KEPT] + hardest[_KEPT:][-1:]]

    def _fit(self, frame: Image, start: Shape, passes: int) -> ScoredFit:
        fit = self._cascade.run(self._cascade.screening, frame, start)
        for _ in range(passes):
            fit = self._cascade.run(self._tracking, frame, fit.shape)
        return fit


def _is_sane(shape: Shape) -> bool:
    return bool(1 < shape.std() < 1e4)


def _labelled(face: Example, shape: Shape) -> _Sample | None:
    error = np.average(abs(shape - face.shape), weights=face.weights) / face.size
    if not (_is_sane(shape) and abs(shape.mean() - face.shape.mean()) < _ON_THIS_HEAD * face.size):
        return None
    on_face = 1 if error < _ON_FACE else 0 if error > _ASTRAY else np.nan
    visibility = face.visibility if error < _ASTRAY else _NO_FACE[2:]
    targets = np.r_[on_face, error < _CLOSE, visibility].astype(np.float32)
    return _Sample(face.frame, shape.copy(), targets, face.convention)
