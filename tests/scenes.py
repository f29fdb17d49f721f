"""Scenes made of the demo's one face, and of strangers made from it."""

import cv2
import numpy as np

from aomtrack.sources.demo import DemoSource

DEMO = DemoSource()
PORTRAIT, POINTS = DEMO.render(0), DEMO.truth(0)
EMPTY = np.full((480, 640, 3), 90, np.uint8)
_HEAD_BOX = np.s_[60:400, 170:470]


def stranger(image, points, seed=3, bend=0.027):
    """The same picture bent until its features are someone else's."""
    size, (height, width) = np.ptp(points[:, 0]), image.shape[:2]
    field = cv2.GaussianBlur(
        np.random.default_rng(seed).standard_normal((height, width, 2), np.float32), (0, 0), size / 15
    )
    places = np.dstack(np.mgrid[:height, :width][::-1]) + field / field.std() * bend * size
    return cv2.remap(image, places.astype(np.float32), None, cv2.INTER_LINEAR)


HEADS = [PORTRAIT[_HEAD_BOX], *(stranger(PORTRAIT, POINTS, seed)[_HEAD_BOX] for seed in (2, 3))]
HEADS[2] = (HEADS[2] * (0.7, 0.8, 0.9)).astype(np.uint8)  # In the same colours, it is a doubtful case.
FACE_WIDTH = np.ptp(POINTS[:, 0])


def paste(frame, x, y, scale, person=0):
    matrix = np.array([[scale, 0, x - 150 * scale], [0, scale, y - 170 * scale]], float)
    head = cv2.GaussianBlur(HEADS[person], (0, 0), 0.3 / scale)
    cv2.warpAffine(head, matrix, frame.shape[1::-1], frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def scene(*heads):
    """Heads at (x, scale) or (x, scale, person), later ones in front."""
    frame = EMPTY.copy()
    for x, *rest in heads:
        paste(frame, x, 240, *rest)
    return frame


def places(faces):
    return {face.id: face.points[:, 0].mean() for face in faces}


def watch(tracker, frame, count):
    """The faces in the last of `count` frames that all show this picture."""
    return [tracker.update(frame) for _ in range(count)][-1]
