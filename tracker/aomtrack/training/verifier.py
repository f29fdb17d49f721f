"""Learning the verifier from the cascade's own fits: good ones, bad ones, and ones with no face under them."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.judge import Judge
from aomtrack.detection.templates import TemplateProposer
from aomtrack.fitting.cascade import Cascade
from aomtrack.frames import face_window
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import radius
from aomtrack.model.detector import Verifier
from aomtrack.model.layout import DESCRIPTOR_SIZE, LANES
from aomtrack.model.model import Model
from aomtrack.model.shape import as_complex, as_points
from aomtrack.training.cascade import MEDIUM, SPARSE, draw_starts
from aomtrack.training.classifier import learn_classifiers
from aomtrack.training.parallel import each_random
from aomtrack.training.scenes import Image
from aomtrack.training.warping import Example

ANCHORS = np.array([*SPARSE, *MEDIUM], np.int32).reshape(-1, LANES)
DENSITIES = np.array([10.0, 20.0, 20.0])
GOOD, BAD = 0.17, 0.4  # A fit's mean error in rms.
PROPOSALS = 6
RIDGE = 3e-4
ROUNDS = 2

Labelled = list[tuple[NDArray[np.float32], float]]


def blank_verifier() -> Verifier:
    return Verifier(ANCHORS, DENSITIES, np.zeros((len(ANCHORS), DESCRIPTOR_SIZE * LANES), np.float32), 0.0)


def learn_verifier(
    model: Model,
    examples: Sequence[Example],
    scenes: Sequence[Image],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Verifier:
    """`model` has every other part, and a blank verifier."""
    cascade, proposer, judge = Cascade(model), TemplateProposer(model.detector, -np.inf), Judge(model)
    starts = draw_starts(model.shape, np.array([example.shape for example in examples]), random)

    def fitted(frame: Image, shape: Shape, passes: int) -> Shape:
        shape = judge.screen(frame, shape)[0]
        for _ in range(passes):
            shape = cascade.fit(face_window(frame, shape), judge.warm_start(shape)).shapes[-1]
        return shape

    def labelled(example: Example, shape: Shape) -> Labelled:
        error = abs(shape - example.shape).mean() / radius(as_points(example.shape))
        label = 1.0 if error < GOOD else -1.0 if error > BAD else 0.0
        return [(judge.features(face_window(example.frame, shape), shape), label)] if label else []

    def on_face(index: int, random: np.random.Generator) -> Labelled:
        return labelled(
            examples[index], fitted(examples[index].frame, starts[index], int(random.random() < 0.8))
        )

    def off_face(index: int, random: np.random.Generator) -> Labelled:
        """A start at the wrong place or size, which may catch on an ear, a mouth or half of the face."""
        frame, truth = example = examples[random.integers(len(examples))]
        size, scale = (
            float(radius(as_points(truth))),
            np.exp(random.uniform(-1.2, 0.2) + 0.3j * random.normal()),
        )
        start = truth.mean() + size * (
            random.uniform(0.3, 1.6) * np.exp(2j * np.pi * random.random())
            + scale * as_complex(model.shape.mean)
        )
        return labelled(example, fitted(frame, start, int(random.integers(3))))

    def in_scene(index: int, random: np.random.Generator) -> Labelled:
        frame = scenes[index]
        proposals = itertools.islice(
            proposer.propose(frame, min(frame.shape[:2]) / random.uniform(4, 9)), PROPOSALS
        )
        shapes = [fitted(frame, start, int(random.integers(3))) for start in proposals]
        return [(judge.features(face_window(frame, shape), shape), -1.0) for shape in shapes]

    rows = [
        row
        for job, count in ((on_face, len(examples)), (off_face, len(scenes) * 2), (in_scene, len(scenes)))
        for rows in each_random(job, count, random)
        for row in rows
    ]
    report(0.5)
    labels = np.array([[label] for _, label in rows], np.float32)
    features = np.array([row for row, _ in rows])
    del rows
    weights, biases = learn_classifiers(features, labels, RIDGE)
    report(1)
    return model.verifier._replace(weights=weights.reshape(len(ANCHORS), -1), bias=float(biases[0]))
