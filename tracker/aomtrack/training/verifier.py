"""Learning the verifier from the cascade's own fits: good, bad, and with no face under them."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.judge import Judge
from aomtrack.detection.templates import Effort, TemplateProposer
from aomtrack.fitting.cascade import Cascade
from aomtrack.frames import face_window
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.stages import describe_shape
from aomtrack.landmarks import as_complex
from aomtrack.model.detector import Verifier
from aomtrack.model.layout import DESCRIPTOR_SIZE, LANES
from aomtrack.model.model import Model
from aomtrack.model.quantising import quantise
from aomtrack.training.cascade import MEDIUM, SPARSE, rough_starts
from aomtrack.training.classifier import learn_classifiers
from aomtrack.training.parallel import each_random
from aomtrack.training.scenes import Image, face_free_scene
from aomtrack.training.warping import Example

_ANCHORS = np.array([*SPARSE, *MEDIUM], np.int32).reshape(-1, LANES)
_DENSITIES = np.array([10.0, 20.0, 20.0])
_GOOD, _BAD = 0.17, 0.4  # A fit's mean error in rms. Those between are neither.
_ON_THIS_HEAD = 1.3  # In rms. A fit further off may have found someone else, whom nobody labelled.
_PROPOSALS = 8
_KEPT = 2  # Of each scene's fits, the most face-like.
_RIDGE = 2e-4
_ROUNDS = 3

_Rows = list[tuple[NDArray[np.float16], float, float]]
"""Descriptors, the turn t, and 1 for a face or -1."""


def blank_verifier() -> Verifier:
    return Verifier(
        _ANCHORS,
        _DENSITIES,
        *quantise(np.zeros((3, _ANCHORS.size * DESCRIPTOR_SIZE))),
        np.zeros(3, np.float32),
    )


def learn_verifier(
    model: Model,
    examples: Sequence[Example],
    originals: Sequence[Example],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Verifier:
    """`model` has every other part, and a blank verifier. Each round adds the fits that fooled the last."""
    collector = _Collector(model, examples, originals, random)
    scenes = len(originals)
    on_faces, rows = _collect(collector.on_face, len(examples), random), _Rows()
    for done in range(_ROUNDS):
        rows += (
            on_faces[done::_ROUNDS]
            + _collect(collector.off_face, scenes, random)
            + _collect(collector.in_scene, scenes * (1 + done) * 2 // 3, random)
        )
        descriptors, turns, labels = (np.array(column, np.float32) for column in zip(*rows, strict=True))
        gates = np.stack([np.ones_like(turns), turns, abs(turns)], axis=1)
        weights, biases = learn_classifiers(descriptors, labels[:, None], _RIDGE, gates)
        del descriptors
        verifier = Verifier(_ANCHORS, _DENSITIES, *quantise(weights.T), biases)
        collector.judge = Judge(dataclasses.replace(model, verifier=verifier))
        report((done + 1) / _ROUNDS)
    return verifier


def _collect(
    job: Callable[[int, np.random.Generator], _Rows], count: int, random: np.random.Generator
) -> _Rows:
    return [row for rows in each_random(job, count, random) for row in rows]


class _Collector:
    def __init__(
        self,
        model: Model,
        examples: Sequence[Example],
        originals: Sequence[Example],
        random: np.random.Generator,
    ) -> None:
        self.judge, self._cascade, self._proposer = (
            Judge(model),
            Cascade(model),
            TemplateProposer(model.detector, Effort(-np.inf, 0)),
        )
        self._examples, self._originals, self._shape = examples, originals, model.shape
        self._starts = rough_starts(model.shape, np.array([example.shape for example in examples]), random)
        self._modes = model.shape.packed()

    def on_face(self, index: int, random: np.random.Generator) -> _Rows:
        example = self._examples[index]
        return self._labelled(
            example, self._fit(example.frame, self._starts[index], int(random.random() < 0.85))
        )

    def off_face(self, _: int, random: np.random.Generator) -> _Rows:
        """Starts at the wrong place or size, which may catch on an ear, a mouth or half of the face."""
        example = self._examples[int(random.integers(len(self._examples)))]
        offsets = random.uniform(0.4, 1.7, 3) * np.exp(2j * np.pi * random.random(3))
        scales = np.exp(random.uniform(-1.2, 0.2, 3) + 0.3j * random.normal(size=3))
        origin, axis = self._shape.placement(example.shape)
        starts = origin + axis * (offsets[:, None] + scales[:, None] * as_complex(self._shape.mean))
        fits = [self._fit(example.frame, start, int(random.integers(3))) for start in starts]
        wrong = [shape for shape in fits if _is_wrong(example, shape)]
        return [
            (*self._describe(example.frame, shape), -1)
            for shape in self._most_face_like(example.frame, wrong)[:1]
        ]

    def in_scene(self, _: int, random: np.random.Generator) -> _Rows:
        frame = face_free_scene(self._originals, random)
        starts = itertools.islice(
            self._proposer.propose(frame, min(frame.shape[:2]) / random.uniform(4, 9)), _PROPOSALS
        )
        rough = self._most_face_like(frame, [self._fit(frame, start, 0) for start in starts])[:_KEPT]
        return [
            (*self._describe(frame, self._fit(frame, shape, int(random.integers(4)))), -1) for shape in rough
        ]

    def _fit(self, frame: Image, shape: Shape, passes: int) -> Shape:
        shape = self.judge.screen(frame, shape)[0]
        for _ in range(passes):
            shape = self._cascade.fit(
                face_window(frame, shape), self.judge.warm_start(shape), near=True
            ).shapes[-1]
        return shape

    def _most_face_like(self, frame: Image, shapes: list[Shape]) -> list[Shape]:
        return sorted(shapes, key=lambda shape: -self.judge.evidence(face_window(frame, shape), shape))

    def _labelled(self, example: Example, shape: Shape) -> _Rows:
        label = 1 if _error(example, shape) < _GOOD else -1 if _is_wrong(example, shape) else 0
        return [(*self._describe(example.frame, shape), label)] if label else []

    def _describe(self, frame: Image, shape: Shape) -> tuple[NDArray[np.float16], float]:
        descriptors, (turn, _) = describe_shape(
            face_window(frame, shape), self._modes, shape, _ANCHORS, _DENSITIES
        )
        return descriptors.ravel().astype(np.float16), turn


def _error(example: Example, shape: Shape) -> float:
    return float(abs(shape - example.shape).mean() / example.shape.std())


def _is_wrong(example: Example, shape: Shape) -> bool:
    return (
        _error(example, shape) > _BAD
        and abs(shape.mean() - example.shape.mean()) < _ON_THIS_HEAD * example.shape.std()
    )
