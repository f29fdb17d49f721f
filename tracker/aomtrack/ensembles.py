"""Many pictures of one person, fitted together."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.errors import AomtrackError
from aomtrack.fitting.ensemble import FORMS, Ensemble, FaceCrop, align
from aomtrack.landmarks import Points
from aomtrack.limits import MAX_ENSEMBLE_IMAGES, MIN_ENSEMBLE_IMAGES
from aomtrack.model.file import ModelLike, load_model
from aomtrack.model.model import Model
from aomtrack.sources.given import ImageLike, frame_from
from aomtrack.stills import find_faces


def fit_ensemble(
    images: Iterable[ImageLike],
    starts: Iterable[ArrayLike] | None = None,
    *,
    form: str = "anchored",
    model: ModelLike = None,
) -> Ensemble:
    """Fit pictures of one person together, so that their appearances and their shapes have a low rank.

    Args:
        images: As `find_faces` takes them, in any order and of any sizes. Only the faces are kept in memory.
        starts: (68, 2) points for each image. The default is the largest face that `find_faces` finds.
        form: "anchored" refines good starts; "paper" and "appearance-only" may move far from them.
    """
    if not (isinstance(form, str) and form in FORMS):
        raise AomtrackError(f"There is no form {form!r}; choose from {', '.join(FORMS)}.")
    if isinstance(images, str) or not isinstance(images, Iterable):
        raise AomtrackError(f"An ensemble takes a list of images, not {type(images).__name__}.")
    if not isinstance(starts, Iterable | None):
        raise AomtrackError(f"An ensemble takes a list of starts, not {type(starts).__name__}.")
    loaded, crops = load_model(model), list[FaceCrop]()
    pairs = itertools.zip_longest(images, () if starts is None else starts)
    for number, (image, start) in enumerate(pairs):
        if number == MAX_ENSEMBLE_IMAGES:
            raise AomtrackError(f"An ensemble takes at most {MAX_ENSEMBLE_IMAGES} images.")
        if starts is not None and (image is None or start is None):
            raise AomtrackError("An ensemble needs one start for each image, and one image for each start.")
        frame = frame_from(image)
        crops.append(FaceCrop.of(frame, _largest_face(frame, number, loaded) if start is None else start))
    if len(crops) < MIN_ENSEMBLE_IMAGES:
        raise AomtrackError(f"An ensemble takes at least {MIN_ENSEMBLE_IMAGES} images, not {len(crops)}.")
    return align(crops, loaded, FORMS[form])


def _largest_face(image: NDArray[np.uint8], number: int, model: Model) -> Points:
    if not (faces := find_faces(image, max_faces=1, model=model)):
        raise AomtrackError(f"No face was found in images[{number}]; leave it out, or give starts.")
    return faces[0].points
