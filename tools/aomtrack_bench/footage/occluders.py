"""Drawn things that hide part of a face."""

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import LEFT_EYE, NOSE_TIP, RIGHT_EYE, Points, eye_span
from aomtrack.sources.base import Image
from aomtrack_bench.footage.backgrounds import clouds, leaves
from aomtrack_bench.footage.scene import Placement, Sprite

_NOSE = slice(28, 36)
_OPAQUE = 255
_SHADOW, _SHADOW_EDGE = 0.15, 0.04  # The light that is left, and the edge's width in face sizes.


def with_glasses(face: Sprite, tint: float) -> Sprite:
    """The same head in thick frames, with lenses that stop the share `tint` of the light."""
    assert face.points is not None
    span = float(eye_span(face.points))
    eyes = [np.rint(face.points[eye].mean(axis=0)).astype(int) for eye in (LEFT_EYE, RIGHT_EYE)]
    lens, rim = (round(0.29 * span), round(0.2 * span)), max(round(0.04 * span), 1)
    black = (20, 20, 20, _OPAQUE)
    shaded = face.image.copy()
    for eye in eyes:
        cv2.ellipse(shaded, eye.tolist(), lens, 0, 0, 360, black, -1, cv2.LINE_AA)
    image = np.asarray(cv2.addWeighted(shaded, tint, face.image, 1 - tint, 0), np.uint8)
    for eye in eyes:
        cv2.ellipse(image, eye.tolist(), lens, 0, 0, 360, black, rim, cv2.LINE_AA)
    inward = np.array([lens[0], 0])
    cv2.line(image, (eyes[0] + inward).tolist(), (eyes[1] - inward).tolist(), black, rim, cv2.LINE_AA)
    return face._replace(image=image)


def hand(face: Sprite) -> Sprite:
    """A palm and four fingers in the face's own colour, half as wide as the face."""
    assert face.points is not None
    skin = cv2.getRectSubPix(face.image[..., :3], (9, 9), tuple(face.points[_NOSE].mean(axis=0))).mean(
        axis=(0, 1)
    )
    image = np.zeros((400, 120, 4), np.uint8)
    strokes = [((60, 250), (60, 360), 70), ((60, 215), (60, 240), 100)]
    strokes += [((x, tip), (x, 200), 24) for x, tip in ((23, 105), (48, 80), (73, 85), (97, 120))]
    for start, end, thickness in strokes:
        for shade, inset in ((0.6, 0), (0.85, 5), (1.0, 11)):
            cv2.line(image, start, end, (*(skin * shade), _OPAQUE), thickness - inset, cv2.LINE_AA)
    mottle = 0.8 + clouds(np.random.default_rng(0), (120, 400))[..., :1] / 255 * 0.3
    image[..., :3] = np.minimum(image[..., :3] * mottle, 255)
    return Sprite(np.asarray(cv2.GaussianBlur(image, (0, 0), 1.2), np.uint8), width=200)


def face_size(points: Points) -> NDArray[np.float64]:
    """The paper's unit of error: the mean of the width and the height of the labels' box."""
    return np.ptp(points, axis=-2).mean(axis=-1)


def occluded(image: Image, truth: Points, random: np.random.Generator) -> Image:
    """With a drawn hand over one cheek and part of the mouth."""
    size, side, covered = float(face_size(truth)), random.choice([-1, 1]), image.copy()
    x, y = truth.mean(axis=0) + size * np.array(
        [side * random.uniform(0.15, 0.35), random.uniform(0.35, 0.5)]
    )
    hand(Sprite(image, size, truth)).draw(covered, Placement(x, y, size, random.uniform(-25, 25)))
    return covered


def side_lit(image: Image, truth: Points, random: np.random.Generator) -> Image:
    """With one side in deep shadow, whose edge passes near the nose."""
    (y, x), size = np.indices(image.shape[:2], np.float32), face_size(truth)
    angle = random.choice([0, np.pi]) + random.uniform(-0.5, 0.5)
    across = (x - truth[NOSE_TIP, 0]) * np.cos(angle) + (y - truth[NOSE_TIP, 1]) * np.sin(angle)
    lit = 0.5 + 0.5 * np.tanh((across / size + random.uniform(-0.15, 0.15)) / _SHADOW_EDGE)
    return (image * (_SHADOW + (1 - _SHADOW) * lit[..., None]) + 0.5).astype(np.uint8)


def arm(seed: int) -> Sprite:
    """A sleeve of any colour, 0.6 faces wide and longer than a head."""
    random = np.random.default_rng(seed)
    folds = 0.6 + 0.4 * clouds(random, (120, 800))[..., :1] / 255
    colour = (folds * random.uniform(30, 230, 3)).astype(np.uint8)
    return Sprite(np.asarray(cv2.cvtColor(colour, cv2.COLOR_BGR2BGRA), np.uint8), width=200)


def board(seed: int) -> Sprite:
    """A patterned board that hides a whole head."""
    image = cv2.cvtColor(leaves(np.random.default_rng(seed), (360, 480)), cv2.COLOR_BGR2BGRA)
    return Sprite(np.asarray(image, np.uint8), width=200)
