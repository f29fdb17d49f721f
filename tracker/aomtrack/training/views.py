"""Learning an AOM for each view of the face."""

from collections.abc import Sequence

import numpy as np

from aomtrack.landmarks import JAW
from aomtrack.model.model import APPEARANCE_RESOLUTIONS, View
from aomtrack.model.shape import ShapeModel
from aomtrack.training.appearance import learn_appearance, make_reference_frame
from aomtrack.training.examples import Example, facing_camera
from aomtrack.training.shapes import learn_shape_model

FRONTAL_YAW = np.radians(35)
_SIDE_YAWS = np.radians([(28, 62), (-62, -28), (58, 90), (-90, -58)])
_FRONTAL_COMPONENTS, _SIDE_COMPONENTS = (64, 48), (32, 16)  # Of orientations, and of grey levels.
_FEWEST_FACES, _MOST_FACES = 100, 6000
_LEAST_SEEN = 0.8  # Of the points that face the camera.


def learn_views(
    frontal: ShapeModel, examples: Sequence[Example], random: np.random.Generator
) -> tuple[View, ...]:
    """The frontal view, and each side view that enough of the examples show."""
    clear = [
        each for each in examples if np.nansum(each.visibility) > _LEAST_SEEN * facing_camera(each.yaw).sum()
    ]
    ahead = [each for each in clear if abs(each.yaw) < FRONTAL_YAW]
    views = [_learn_view(frontal, ahead or examples, 0.0, _FRONTAL_COMPONENTS, random)]
    for low, high in _SIDE_YAWS:
        if len(chosen := [each for each in clear if low <= each.yaw <= high]) >= _FEWEST_FACES:
            shape = learn_shape_model(np.array([each.shape for each in chosen]))
            yaw = float(np.mean([each.yaw for each in chosen]))
            views.append(_learn_view(shape, chosen, yaw, _SIDE_COMPONENTS, random))
    return tuple(views)


def _learn_view(
    shape: ShapeModel,
    examples: Sequence[Example],
    yaw: float,
    counts: tuple[int, int],
    random: np.random.Generator,
) -> View:
    chosen, seen = (
        [examples[index] for index in random.permutation(len(examples))[:_MOST_FACES]],
        facing_camera(yaw) > 0.5,
    )
    seen[JAW] = True  # The far jaw lies on the silhouette.
    frames = [make_reference_frame(shape, resolution, seen) for resolution in APPEARANCE_RESOLUTIONS]
    oriented, grey = (
        tuple(learn_appearance(shape, frame, chosen, channels, count, random) for frame in frames)
        for channels, count in zip((2, 1), counts, strict=True)
    )
    return View(shape, oriented, grey)
