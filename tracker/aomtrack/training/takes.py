"""Filming photos as a camera might have filmed their people, for the same-person score to learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.training.occluders import placed
from aomtrack.training.photometric import smear
from aomtrack.training.warping import Warper

Colour = NDArray[np.uint8]
"""BGR, or BGRA for a hand."""

_SIDE = 6.0  # Of a frame, in rms: room for the hair.
_RESOLUTIONS = (7.0, 56.0)  # Pixels per rms.
_WARPED, _RELIT, _COVERED, _BLURRED = 0.55, 0.15, 0.15, 0.15  # Shares of the takes.
_GREY, _DARK, _COMPRESSED = 0.15, 0.2, 0.4  # Shares of the cameras.


class Photo(NamedTuple):
    image: Colour
    shape: Shape
    yaw: float
    """Radians."""


class Camera(NamedTuple):
    resolution: float
    gains: NDArray[np.float32]
    """Of blue, green and red."""
    noise: float
    is_grey: bool
    quality: int
    """JPEG's, or 0 for none."""

    @property
    def is_good(self) -> bool:
        return not self.is_grey and self.gains.mean() > 0.5

    @classmethod
    def random(cls, random: np.random.Generator) -> "Camera":
        gain = log_uniform(0.08, 0.5, random) if random.random() < _DARK else random.uniform(0.7, 1.1)
        return cls(
            log_uniform(*_RESOLUTIONS, random) ** 0.5 * random.uniform(*_RESOLUTIONS) ** 0.5,
            gain * np.exp(random.normal(0, 0.06, 3)).astype(np.float32),
            log_uniform(0.5, 6, random),
            random.random() < _GREY,
            int(random.integers(30, 90)) if random.random() < _COMPRESSED else 0,
        )


class Take(NamedTuple):
    """Two frames of one person that come one after the other."""

    frames: tuple[Colour, Colour]
    shapes: tuple[Shape, Shape]
    is_warped: bool
    is_relit: bool
    is_spoilt: bool
    """Covered or blurred."""


def log_uniform(least: float, most: float, random: np.random.Generator) -> float:
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def film(
    photo: Photo, camera: Camera, warper: Warper, hands: Sequence[Colour], random: np.random.Generator
) -> Take:
    """The person may turn, talk and blink, the light may change, and a hand or an arm may pass."""
    resolution = camera.resolution * random.uniform(0.85, 1.15)
    side, size, axis = (
        int(_SIDE * resolution),
        photo.shape.std(),
        resolution * np.exp(1j * random.normal(0, 0.1)),
    )
    centre, (rows, columns) = side * (0.5 + 0.55j), np.indices((side, side))
    source: Any = photo.image
    if size > resolution:
        source = cv2.GaussianBlur(source, (0, 0), 0.35 * size / resolution)
    rigid = photo.shape.mean() + (columns + 1j * rows - centre) * size / axis
    placed = centre + (photo.shape - photo.shape.mean()) * axis / size
    warped, moved = rigid, placed
    if is_warped := random.random() < _WARPED:
        warped, moved, _ = warper.positions(photo.shape, photo.yaw, centre, axis, side, random)
    is_relit, is_covered, is_blurred = (random.random(3) < (_RELIT, _COVERED, _BLURRED)).tolist()
    light = _light(side, random) if is_relit else np.float32(1)
    cover, change = _cover(hands, random), log_uniform(0.03, 1, random)
    place, way = (
        centre + resolution * complex(*random.normal(0, 0.9, 2)),
        np.exp(2j * np.pi * random.random()),
    )
    frames, shapes = [], []
    for share in (1 - change, 1):
        positions = (rigid + share * (warped - rigid) + complex(*random.random(2))).astype(np.complex64)
        image = cv2.remap(
            source, positions.real.copy(), positions.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        ).astype(np.float32)
        if is_covered:
            _paste(image, cover, place + (1 - share) * 1.5 * resolution * way, 4.5 * resolution * way)
        if is_blurred:
            image = smear(image, resolution * random.uniform(0.1, 0.7), random)
        frames.append(_recorded(image * (1 + share * (light - 1)), camera, random))
        shapes.append(placed + share * (moved - placed))
    return Take((frames[0], frames[1]), (shapes[0], shapes[1]), is_warped, is_relit, is_covered or is_blurred)


def _light(side: int, random: np.random.Generator) -> NDArray[np.float32]:
    """(side, side, 3) gains: brighter or darker, of another colour, and uneven."""
    field = cv2.resize(
        random.standard_normal((3, 3), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    shade = np.tanh(field * log_uniform(0.3, 8, random)) * random.uniform(0, 0.9)
    return np.exp(shade[..., None] + random.normal(-0.25, 0.35) + random.normal(0, 0.08, 3), dtype=np.float32)


def _cover(hands: Sequence[Colour], random: np.random.Generator) -> Colour:
    """A hand, or a sleeve of any colour."""
    if random.random() < 0.6:
        return hands[int(random.integers(len(hands)))]
    sleeve = np.zeros((96, 96, 4), np.uint8)
    folds = cv2.resize(random.uniform(0.7, 1, (6, 12)), (96, 96), interpolation=cv2.INTER_CUBIC)
    sleeve[..., :3] = np.clip(
        folds[..., None] * random.uniform(20, 230) * random.uniform(0.6, 1.1, 3), 0, 255
    )
    half = int(random.integers(6, 18))
    sleeve[:, 48 - half : 48 + half, 3] = 255
    return sleeve


def _paste(image: NDArray[np.float32], cover: Colour, centre: complex, across: complex) -> None:
    """`across` is the cover's longer side, as a vector in the image."""
    height, width, _ = cover.shape
    layer = placed(cover, complex(width, height) / 2, centre, across / max(height, width), image)
    image += (layer[..., :3] - image) * (layer[..., 3:] / np.float32(255))


def _recorded(image: NDArray[np.floating], camera: Camera, random: np.random.Generator) -> Colour:
    image = image * camera.gains
    if camera.is_grey:
        image = (image @ np.array([[0.11], [0.59], [0.3]], np.float32)).repeat(3, axis=2)
    grain = camera.noise * random.standard_normal((*image.shape[:2], 1), np.float32)
    frame = np.clip(image + grain + 0.5, 0, 255).astype(np.uint8)
    if camera.quality:
        coded = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, camera.quality])[1]
        return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR), np.uint8)
    return frame
