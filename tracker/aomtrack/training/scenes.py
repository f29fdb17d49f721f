"""Face-free pictures, for the detector and the verifier to learn what a face is not."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.training.parallel import each_random
from aomtrack.training.warping import Example

Image = NDArray[np.uint8]
_SIDE = 256
_FEWEST = 200


def face_free_scenes(originals: Sequence[Example], random: np.random.Generator) -> list[Image]:
    """Photos turned too far to show an upright face, and drawn clutter; each (height, width, 1)."""

    def scene(index: int, random: np.random.Generator) -> Image:
        if index % 6 == 5:
            grey = _clutter(random)
        else:
            grey = _turned(originals[random.integers(len(originals))], random)
        if random.random() < 0.3:
            noisy = grey * random.uniform(0.1, 1) + random.standard_normal(grey.shape) * random.uniform(0, 5)
            grey = np.clip(noisy, 0, 255).astype(np.uint8)
        return grey[:, :, None]

    return each_random(scene, max(len(originals), _FEWEST), random)


def _turned(example: Example, random: np.random.Generator) -> Image:
    height, width, _ = example.frame.shape
    roll = np.degrees(np.angle(example.shape[45] - example.shape[36]))
    turn = cv2.getRotationMatrix2D(
        (width / 2, height / 2), roll + random.choice([90, 180, 180, 270]) + random.normal(0, 8), 1
    )
    return np.asarray(cv2.warpAffine(example.frame, turn, (width, height)), np.uint8)


def _clutter(random: np.random.Generator) -> Image:
    """Clouds of noise under boxes, discs, lines and lettering, as in rooms and on slides."""
    clouds = sum(
        cv2.resize(
            random.standard_normal((cells, cells), np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC
        )
        * random.random() ** 2
        for cells in (3, 6, 12, 24, 48, 96)
    )
    grey = np.clip(128 + random.uniform(5, 70) * clouds, 0, 255).astype(np.uint8)
    for kind in random.choice(4, random.integers(0, 120), p=random.dirichlet(np.ones(4))):
        (x, y), (across, down) = (
            random.integers(0, _SIDE, 2).tolist(),
            np.exp(random.uniform(1, 4.3, 2)).astype(int).tolist(),
        )
        colour, thickness = (random.uniform(0, 255),), int(random.choice([-1, -1, 1, 3]))
        if kind == 0:
            cv2.rectangle(grey, (x - across, y - down), (x + across, y + down), colour, thickness)
        elif kind == 1:
            cv2.ellipse(
                grey, ((x, y), (across, down), random.uniform(0, 180)), colour, thickness, cv2.LINE_AA
            )
        elif kind == 2:
            cv2.line(grey, (x, y), random.integers(0, _SIDE, 2).tolist(), colour, abs(thickness), cv2.LINE_AA)
        else:
            text = "".join(random.choice(list(string.ascii_letters + string.digits), 8))
            cv2.putText(
                grey,
                text,
                (x - 60, y),
                cv2.FONT_HERSHEY_SIMPLEX,
                across / 30 + 0.3,
                colour,
                abs(thickness),
                cv2.LINE_AA,
            )
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), random.uniform(0.4, 2)), np.uint8)
