"""Learning a whole model from photos of faces."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from aomtrack.errors import AomtrackError
from aomtrack.limits import MAX_TRAINING_FACES, MIN_TRAINING_FACES
from aomtrack.model.model import Model
from aomtrack.training.datasets import AnyFace

PathLike = str | os.PathLike[str]


def train(
    faces: Sequence[AnyFace],
    *,
    unlabelled: Sequence[PathLike] = (),
    face_free: Sequence[PathLike] = (),
    hands: Sequence[PathLike] = (),
    seed: int = 0,
    progress: Callable[[str, float], None] | None = None,
    checkpoint: PathLike | None = None,
) -> Model:
    """Learn every part of a model.

    Args:
        faces: with all 68 points, or with some.
        unlabelled: photos of one large face each, which a draft of the model labels.
        face_free: photos with no face. Without them, what is not a face is learned from drawn clutter alone.
        hands: pictures of a hand on a transparent background, fingers up. Drawn hands are used too.
        progress: hears each step's name, and the share of the whole that is done.
        checkpoint: a file in which progress is kept. A run with the same inputs goes on from it.
    """
    if not MIN_TRAINING_FACES <= len(faces) <= MAX_TRAINING_FACES:
        raise AomtrackError(
            f"Training takes {MIN_TRAINING_FACES} to {MAX_TRAINING_FACES:,} faces, not {len(faces):,}."
        )
    if max(len(unlabelled), len(face_free), len(hands)) > MAX_TRAINING_FACES:
        raise AomtrackError(
            f"Training takes at most {MAX_TRAINING_FACES:,} each of unlabelled photos, scenes and hands."
        )
    if not (find_spec("jax") and find_spec("optax")):
        raise AomtrackError(
            "Training needs JAX, which is in the `train` extra: pip install 'aomtrack[train]'"
        )
    from aomtrack.training.schedule import Training

    photos, scenes, cut_outs = (list(map(Path, paths)) for paths in (unlabelled, face_free, hands))
    return Training(faces, photos, scenes, cut_outs, seed, progress or (lambda *_: None)).run(
        Path(checkpoint) if checkpoint else None
    )
