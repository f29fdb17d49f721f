"""Learning a whole model from labelled faces."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from aomtrack.errors import AomtrackError
from aomtrack.limits import MAX_TRAINING_FACES, MIN_TRAINING_FACES
from aomtrack.model.model import APPEARANCE_DENSITIES, Model
from aomtrack.model.shape import as_points
from aomtrack.training.appearance import learn_appearance
from aomtrack.training.cascade import FOLDS, learn_stages
from aomtrack.training.detector import learn_detector
from aomtrack.training.examples import augment, load_examples
from aomtrack.training.head import learn_head
from aomtrack.training.labels import LabelledFace
from aomtrack.training.scenes import face_free_scenes
from aomtrack.training.shapes import learn_shape_model
from aomtrack.training.verifier import blank_verifier, learn_verifier
from aomtrack.training.warping import Warper

COPIES = 6


def train(
    faces: Sequence[LabelledFace], *, seed: int = 0, progress: Callable[[str, float], None] | None = None
) -> Model:
    """Learn every part of a model. `progress` hears the name of each step, and the share of it that is done."""
    if not MIN_TRAINING_FACES <= len(faces) <= MAX_TRAINING_FACES:
        raise AomtrackError(
            f"Training takes {MIN_TRAINING_FACES} to {MAX_TRAINING_FACES:,} faces, not {len(faces):,}."
        )
    random = np.random.default_rng(seed)

    def begin(step: str) -> Callable[[float], None]:
        def report(share: float) -> None:
            if progress:
                progress(step, share)

        report(0)
        return report

    begin("Reading and varying the photos")
    originals = load_examples(faces)
    labels = np.array([example.shape for example in originals])
    head = learn_head(as_points(labels))
    copies = augment(originals, Warper(learn_shape_model(labels), head.depth), COPIES, random)
    varied = [*originals, *copies]

    begin("Shape and appearance")
    shape = learn_shape_model(
        np.array([example.shape for example in originals * 2 + copies[: 2 * len(originals)]])
    )
    appearances = tuple(
        learn_appearance(shape, originals, density, random) for density in APPEARANCE_DENSITIES
    )

    examples = originals + varied
    folds = np.arange(len(examples)) % len(originals) // 2 % FOLDS
    stages = learn_stages(shape, examples, folds, random, begin("Descent matrices"))

    report = begin("Detector")
    scenes = face_free_scenes(originals, random)
    detector = learn_detector(shape, examples, scenes, random, report)

    model = Model(shape, appearances, stages, detector, blank_verifier(), head)
    return dataclasses.replace(
        model, verifier=learn_verifier(model, varied, scenes, random, begin("Verifier"))
    )
