"""What gets in front of a face: hands, drawn or cut out of photos, and patches of other photos."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LEFT_EYE, OUTER_LIPS, RIGHT_EYE, roll_of
from aomtrack.training.examples import Image
from aomtrack.training.labels import LabelError
from aomtrack.training.occlusion import Coverage, FloatImage, blend, pixel

CutOut = NDArray[np.uint8]
"""BGRA. A hand's fingers point up."""

_SIDES = [0, 1, 2, 3, 36, 41, 45, 46, 13, 14, 15, 16]
_HANDS, _REAL_HANDS = 0.75, 0.5  # Shares of the occluders, and of the hands.
_LONGEST_SIDE = 256


class Occluders(NamedTuple):
    scenes: Sequence[Image]
    hands: Sequence[CutOut] = ()


def read_cut_out(path: Path) -> CutOut:
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None or image.dtype != np.uint8 or image.shape[2:] != (4,) or not image[..., 3].any():
        raise LabelError(f"{path}: expected a hand on a transparent background, in 8-bit colour")
    scale = min(1, _LONGEST_SIDE / max(image.shape))
    return np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)


def placed(cut_out: CutOut, anchor: complex, at: complex, step: complex, image: FloatImage) -> CutOut:
    """A layer as large as `image`, with the cut-out's point `anchor` at `at`. `step` is its x axis."""
    corner = at - step * anchor
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    return np.asarray(cv2.warpAffine(cut_out, matrix, image.shape[1::-1]), np.uint8)


def occlude(
    image: FloatImage,
    shape: Shape,
    size: float,
    other: Image,
    hands: Sequence[CutOut],
    random: np.random.Generator,
) -> Coverage:
    """Cover part of the face with a hand, or with a patch of the photo `other`."""
    # The edge of something that hides one side is easily taken for the far cheek of a turned head.
    near = shape[_SIDES] if random.random() < 0.42 else shape
    centre = random.choice(near) + size * 0.4 * complex(*random.normal(size=2))
    resized = cv2.resize(other[:, :, 0], image.shape[::-1])
    cover = np.roll(resized, random.integers(0, len(image), 2), (0, 1)).astype(np.float32)
    if random.random() < _HANDS:
        direction = np.exp(1j * random.normal(-np.pi / 2, random.choice([0.4, 1.2])))
        return _hand(image, shape, centre, direction, cover, hands, random)
    mask = _patch(image, centre, size * random.uniform(0.4, 1.7, 2), random)
    if random.random() < 0.3:
        cover = cover * 0.05 + random.uniform(0, 240)
    blend(image, cover, mask)
    return mask


def cover_mouth(
    image: FloatImage, shape: Shape, hands: Sequence[CutOut], random: np.random.Generator
) -> Coverage:
    """Lay fingers along the lips, where the gap between two of them passes for a mouth."""
    centre = shape[OUTER_LIPS].mean() + shape.std() * complex(*random.normal(0, (0.25, 0.15)))
    direction = random.choice([1, -1]) * roll_of(shape) * np.exp(1j * random.normal(0, 0.3))
    return _hand(image, shape, centre, direction, np.full_like(image, 120), hands, random)


def cover_eye(image: FloatImage, shape: Shape, random: np.random.Generator) -> Coverage:
    """Lay a patch over one eye. Most are dark, since beside a clear eye those pass for a socket."""
    size = float(shape.std())
    centre = shape[random.choice([LEFT_EYE, RIGHT_EYE])].mean() + size * complex(*random.normal(0, 0.05, 2))
    mask = _patch(image, centre, size * random.uniform(0.55, 1.1, 2), random)
    sheen = cv2.resize(random.normal(1, random.uniform(0, 0.2), (12, 12)), image.shape[::-1])
    blend(image, np.asarray(sheen * 230 * random.random() ** 3, np.float32), mask)
    return mask


def _patch(
    image: FloatImage, centre: complex, sides: NDArray[np.float64], random: np.random.Generator
) -> Coverage:
    """An ellipse or a rectangle, at any angle."""
    mask = np.zeros(image.shape, np.uint8)
    box = (centre.real, centre.imag), sides.tolist(), random.uniform(0, 180)
    if random.random() < 0.5:
        cv2.ellipse(mask, box, (255,), -1)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,))
    return mask


def _hand(
    image: FloatImage,
    shape: Shape,
    centre: complex,
    direction: complex,
    texture: FloatImage,
    hands: Sequence[CutOut],
    random: np.random.Generator,
) -> Coverage:
    """A real hand or a drawn one, about as bright as the face."""
    size, mask = float(shape.std()), np.zeros(image.shape, np.uint8)
    if hands and random.random() < _REAL_HANDS:
        hand = hands[int(random.integers(len(hands)))]
        shading, mask = _real_hand(image, hand, centre, direction * size, random)
    else:
        shading = _draw_hand(mask, centre, direction, size, random) * (0.9 + texture * np.float32(1 / 1200))
    skin = np.median(cv2.getRectSubPix(image, (9, 9), (shape[29].real, shape[29].imag)))
    cover = np.minimum(shading * np.float32(skin * random.uniform(0.7, 1.25)), 255)
    if random.random() < 0.4:
        _cast_shadow(image, mask, size, random)
    blend(image, cover, mask)
    return mask


def _real_hand(
    image: FloatImage, hand: CutOut, centre: complex, direction: complex, random: np.random.Generator
) -> tuple[FloatImage, Coverage]:
    """The shading and the outline of a hand over `centre`. `direction` is one rms towards its fingertips."""
    hand = hand[:, :: random.choice([1, -1])]
    rows, columns = np.nonzero(hand[..., 3])
    under = int(len(rows) * random.random() ** 1.5)  # More often a finger than the wrist.
    step = 1j * direction * random.uniform(3.2, 5.2) / len(hand)
    layer = placed(hand, complex(columns[under], rows[under]), centre, step, image)
    # A cut-out's rim has the colour of what was behind it.
    mask = np.where(layer[..., 3] > 250, np.uint8(255), np.uint8(0))
    grey = cv2.cvtColor(layer, cv2.COLOR_BGRA2GRAY).astype(np.float32)
    shading = cv2.pow((grey + 1) / (cv2.mean(grey, mask)[0] + 1), random.uniform(0.5, 1.1))
    return np.asarray(shading, np.float32), mask


def _draw_hand(
    mask: Coverage, centre: complex, direction: complex, size: float, random: np.random.Generator
) -> FloatImage:
    """Draw an arm, a palm and fingers that point in `direction` into `mask`. Returns their shading."""
    thickness, spread = size * random.uniform(0.24, 0.5), 0.25 * random.random() ** 2
    palm = centre - direction * size * random.uniform(0.2, 1.4)

    def finger(root: complex, angle: float, length: float) -> tuple[complex, complex, float]:
        return root, root + direction * np.exp(1j * angle) * thickness * length, thickness

    strokes = [
        finger(palm + 1j * direction * place * thickness, place * spread, random.uniform(3.4, 5.4))
        for place in np.arange(4)[: random.integers(1, 12)] - 1.5
    ]
    if random.random() < 0.5:  # A thumb.
        side = random.choice([-1, 1])
        root = palm + direction * thickness * (1.5j * side - 2.5)
        strokes.append(finger(root, side * random.uniform(0.3, 1.1), 3.5))
    wrist = palm - direction * thickness * 3
    strokes.append((wrist, wrist - direction * size * 3, thickness * random.uniform(2.6, 3.4)))
    strokes.append((palm - direction * thickness, wrist, thickness * random.uniform(3.4, 4.4)))
    shading, edge = np.ones(mask.shape, np.float32), random.uniform(0.3, 0.8)
    rim, detailed = random.uniform(0.08, 0.4), random.random() < 0.5
    for start, end, width in strokes:
        cv2.line(mask, pixel(start), pixel(end), (255,), max(1, round(width)))
        cv2.line(shading, pixel(start), pixel(end), (edge,), max(1, round(width * 1.1)))
        cv2.line(shading, pixel(start), pixel(end), (1,), max(1, round(width - rim * thickness)))
        if detailed and width == thickness:
            _draw_nail_and_creases(shading, start, end, width, random)
    return np.asarray(cv2.GaussianBlur(shading, (0, 0), thickness * random.uniform(0.03, 0.18)), np.float32)


def _draw_nail_and_creases(
    shading: FloatImage, root: complex, tip: complex, width: float, random: np.random.Generator
) -> None:
    along = (tip - root) / abs(tip - root) * width
    cv2.line(
        shading,
        pixel(tip - 0.5 * along),
        pixel(tip),
        (random.uniform(0.8, 1.35),),
        max(1, round(0.6 * width)),
    )
    for share in random.normal((0.35, 0.4, 0.7), 0.04):
        joint = root + share * (tip - root)
        cv2.line(shading, pixel(joint - 0.3j * along), pixel(joint + 0.3j * along), (random.uniform(0.6, 1),))


def _cast_shadow(image: FloatImage, mask: Coverage, size: float, random: np.random.Generator) -> None:
    shifted = np.roll(mask, np.round(random.normal(0, 0.12 * size, 2)).astype(int), (0, 1))
    blur = 1 + int(size * random.uniform(0.08, 0.35))
    image *= 1 - cv2.blur(shifted, (blur, blur)) * np.float32(random.uniform(0.1, 0.5) / 255)
