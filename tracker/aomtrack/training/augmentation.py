"""Varied copies of the training faces."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LOWER_LIP, UPPER_LIP
from aomtrack.training.examples import Convention, Example, facing_camera
from aomtrack.training.occluders import Occluders, cover_eye, cover_mouth, occlude
from aomtrack.training.occlusion import (
    Coverage,
    draw_beard,
    draw_glasses,
    draw_mask,
    draw_sunglasses,
    shade_lips,
)
from aomtrack.training.parallel import each_random
from aomtrack.training.photometric import degrade
from aomtrack.training.warping import Warper

_SHARES = {Convention.COMPLETE: 1.0, Convention.PARTIAL: 1.0, Convention.MODEL_LABELLED: 0.5}
_RARE_YAWS = np.radians([25, 62])  # Collections hold frontal faces and profiles, and little between.
_ONE_SIDED_SHARE = 0.6
_WIDE_MOUTH = 0.3  # In rms between the lips.
_OCCLUDED_SHARE, _SUNGLASSES_SHARE, _GLASSES_SHARE = 0.48, 0.05, 0.06
_GAP = 0.25  # In rms. Too little shows through a narrower gap, as between fingers, to count as in view.
_COVERED = 0.3  # Of a face's points, as by a mask.


def augment(
    originals: Sequence[Example],
    occluders: Occluders,
    warper: Warper,
    count: int,
    random: np.random.Generator,
    clean_share: float = 0.27,
    mask_share: float = 0.14,
    fingers_share: float = 0.0,
    eye_share: float = 0.0,
) -> list[Example]:
    """`count` copies, in a random order.

    The clean ones are only warped. Of the rest, `mask_share` get a mask, `fingers_share` a hand on the
    mouth and `eye_share` an eye patch, and `occluders` cover some others.
    """
    shares = np.cumsum([_share(example) for example in originals])
    sources = random.permutation(
        np.searchsorted(shares, (np.arange(count) + random.random()) * shares[-1] / count)
    )

    def copy(index: int, random: np.random.Generator) -> Example:
        example = warper.warp(originals[sources[index]], random)
        if random.random() > clean_share:
            example = _covered_and_degraded(example, occluders, mask_share, fingers_share, eye_share, random)
        return _cut(example, random)

    return each_random(copy, count, random)


def _share(example: Example) -> float:
    rare, one_sided = _RARE_YAWS[0] < abs(example.yaw) < _RARE_YAWS[1], example.weights.mean() < 0.52
    covered = (facing_camera(example.yaw) - example.visibility > 0.5).mean() > _COVERED
    gape = abs(example.shape[LOWER_LIP] - example.shape[UPPER_LIP]) / example.size
    wide = gape > _WIDE_MOUTH and example.convention is not Convention.MODEL_LABELLED
    share = _SHARES[example.convention] * (_ONE_SIDED_SHARE if one_sided else 1)
    return share * (4 if covered else 3 if wide else 2 if rare else 1)


def _covered_and_degraded(
    example: Example,
    occluders: Occluders,
    mask_share: float,
    fingers_share: float,
    eye_share: float,
    random: np.random.Generator,
) -> Example:
    image, shape, size = example.frame[:, :, 0].astype(np.float32), example.shape, example.size
    scene, covers = occluders.scenes[int(random.integers(len(occluders.scenes)))], []
    for draw, chance in ((shade_lips, 0.2), (draw_beard, 0.14)):
        if random.random() < chance:
            draw(image, shape, size, random)
    if (luck := random.random()) < _GLASSES_SHARE:
        draw_glasses(image, shape, size, random)
    elif luck > 1 - _SUNGLASSES_SHARE:
        covers.append(draw_sunglasses(image, shape, size, scene, random))
    if (luck := random.random()) < mask_share:
        covers.append(draw_mask(image, shape, size, scene, random))
    elif luck < mask_share + fingers_share:
        covers.append(cover_mouth(image, shape, occluders.hands, random))
    elif luck < mask_share + fingers_share + eye_share:
        covers.append(cover_eye(image, shape, random))
    elif luck > 1 - _OCCLUDED_SHARE:
        covers.append(occlude(image, shape, size, scene, occluders.hands, random))
    visibility = example.visibility
    for coverage in covers:
        visibility = np.where(_covered(coverage, shape, size), np.float32(0), visibility)
    return example._replace(frame=degrade(image, size, random), visibility=visibility)


def _covered(coverage: Coverage, shape: Shape, size: float) -> NDArray[np.bool_]:
    closed = cv2.morphologyEx(coverage, cv2.MORPH_CLOSE, np.ones((int(_GAP * size) | 1,) * 2, np.uint8))
    rows, columns = (np.round(part).astype(int).clip(0, len(closed) - 1) for part in (shape.imag, shape.real))
    return np.asarray(closed[rows, columns] > 0)


def _cut(example: Example, random: np.random.Generator) -> Example:
    """Often a tight crop, or one edge of the frame that takes up to two fifths of the face."""
    luck, shape = random.random(), example.shape
    if luck < 0.22:
        margins = random.uniform(-0.2, 0.7, 4) + random.uniform(-0.2, 0.1)
    elif luck < 0.34:
        margins = np.where(np.arange(4) == random.integers(4), random.uniform(-1.1, 0.1), 9)
    else:
        return example
    box = np.array([shape.real.min(), shape.imag.min(), shape.real.max(), shape.imag.max()])
    return example.cropped(*box + margins * (-1, -1, 1, 1) * example.size)
