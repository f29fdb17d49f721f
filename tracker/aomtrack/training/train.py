"""Learning a whole model from labelled faces."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import as_points
from aomtrack.limits import MAX_TRAINING_FACES, MIN_TRAINING_FACES
from aomtrack.model.model import APPEARANCE_DENSITIES, Model
from aomtrack.training.appearance import learn_appearance
from aomtrack.training.cascade import learn_cascades
from aomtrack.training.detector import learn_detector
from aomtrack.training.examples import augment, load_examples
from aomtrack.training.head import learn_head
from aomtrack.training.labels import LabelledFace
from aomtrack.training.shapes import learn_shape_model
from aomtrack.training.verifier import blank_verifier, learn_verifier
from aomtrack.training.warping import Warper

_COPIES = 7  # Of each face and of its mirror image,
_COPY_LIMITS = (1_400, 42_000)  # but enough to learn from, and few enough to hold in memory.


def train(
    faces: Sequence[LabelledFace], *, seed: int = 0, progress: Callable[[str, float], None] | None = None
) -> Model:
    """Learn every part of a model. `progress` hears each step's name, and the share of it that is done."""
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
    head, labelled_shapes = learn_head(as_points(labels)), learn_shape_model(labels)
    warper = Warper(labelled_shapes, head.depth)
    count = int(np.clip(_COPIES * len(originals), *_COPY_LIMITS))
    spoiled, warped = augment(originals, labelled_shapes, warper, count, random)

    begin("Shape and appearance")
    shape = learn_shape_model(np.array([example.shape for example in originals + warped]))
    appearances, grey_appearances = (
        tuple(
            learn_appearance(shape, originals, density, random, grey=grey) for density in APPEARANCE_DENSITIES
        )
        for grey in (False, True)
    )

    # An example that is listed twice gets two starts.
    plain = [originals[index] for index in np.resize(random.permutation(len(originals)), count // _COPIES)]
    model = Model(
        shape=shape,
        appearances=appearances,
        grey_appearances=grey_appearances,
        head=head,
        **learn_cascades(shape, plain * 2 + warped, spoiled, random, begin)._asdict(),
        detector=learn_detector(
            shape, plain * 2 + spoiled[: 4 * len(plain)] + warped, plain, random, begin("Detector")
        ),
        verifier=blank_verifier(),
    )
    verifier = learn_verifier(model, plain + spoiled[: 6 * len(plain)], plain, random, begin("Verifier"))
    return dataclasses.replace(model, verifier=verifier)
