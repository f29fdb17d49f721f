"""A photo that nods, talks and blinks at known times, by warping it with its own 3D points."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

import aomtrack
from aomtrack.face import Face
from aomtrack.landmarks import INNER_LIPS, JAW_DROP, as_complex
from aomtrack.model.head import STEADY_POINTS
from aomtrack.model.reference import with_ring
from aomtrack.pose import rotation_of
from aomtrack.sources.base import Image
from aomtrack_bench.footage.deformation import warped

RATE = 25
_RING = 1.6  # In the face's sizes: how far the hair and neck follow it.
_NECK = np.array([0, 60, 90])  # In mm, in the head's axes: what it turns about.
_UPPER_LIDS, _LOWER_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
_INSIDE_THE_MOUTH = (35, 30, 60)
_REST, _NOISE = 0.8, 2.0  # Seconds between acts, and grey levels.


class Posture(NamedTuple):
    pitch: float = 0
    """Degrees."""
    yaw: float = 0
    jaw: float = 0
    """Millimetres."""
    lids: float = 0
    """1 is shut."""
    camera: tuple[float, float, float] = (0, 0, 0)
    """The picture's shift in pixels, and its roll in degrees."""


class Act(NamedTuple):
    name: str
    start: float
    end: float


def posed(image: Image, face: Face, posture: Posture) -> Image:
    pose = face.pose.fitted
    rest = (face.points_3d - pose.position) @ pose.rotation
    moved = rest + np.outer(JAW_DROP, (0, posture.jaw, 0))
    moved[_UPPER_LIDS] += 0.99 * posture.lids * (rest[_LOWER_LIDS] - rest[_UPPER_LIDS])
    turn = rotation_of(np.radians([posture.pitch, posture.yaw, 0]))
    points = as_complex(face.project((moved - _NECK) @ turn.T + _NECK))
    before = as_complex(face.points)
    image = warped(image, with_ring(before, _RING), with_ring(points, _RING), one_mesh=True)
    if posture.jaw > 0.5:
        lips = np.rint(16 * points[INNER_LIPS].view(float).reshape(-1, 2)).astype(np.int32)
        cv2.fillPoly(image, [lips], _INSIDE_THE_MOUTH, cv2.LINE_AA, 4)
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), posture.camera[2], 1)
    matrix[:, 2] += np.array(posture.camera[:2])
    return np.asarray(
        cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def script(seed: int) -> tuple[list[Posture], list[Act]]:
    """Each act once, with a rest before it."""
    random, postures, acts = np.random.default_rng(seed), list[Posture](), []
    for name, moves in _acts(random):
        postures += [Posture()] * round(_REST * RATE)
        acts.append(Act(name, len(postures) / RATE, (len(postures) + len(moves)) / RATE))
        postures += moves
    return postures + [Posture()] * round(_REST * RATE), acts


def filmed(image: Image, face: Face, postures: list[Posture]) -> Iterator[Image]:
    still = posed(image, face, Posture())
    return (still if posture == Posture() else posed(image, face, posture) for posture in postures)


def morphed(first: Image, second: Image, shares: Iterable[float]) -> Iterator[Image]:
    """From one photo of a person to another, with the head held where it is in the first."""
    start, end = (as_complex(aomtrack.find_faces(each)[0].points) for each in (first, second))
    turn, shift = np.linalg.lstsq(
        np.c_[end, np.ones(len(end))][STEADY_POINTS], start[STEADY_POINTS], rcond=None
    )[0]

    @functools.cache
    def mixed(share: float) -> Image:
        between = with_ring(start + share * (turn * end + shift - start), _RING)
        one, other = (
            warped(image, with_ring(points, _RING), between)
            for image, points in ((first, start), (second, end))
        )
        return np.asarray(cv2.addWeighted(one, 1 - share, other, share, 0), np.uint8)

    return map(mixed, shares)


def noisy(images: Iterable[Image], seed: int) -> Iterator[Image]:
    noises = None
    for number, image in enumerate(images):
        if noises is None:
            noises = np.random.default_rng(seed).normal(0, _NOISE, (7, *image.shape)).round().astype(np.int16)
        yield np.asarray(cv2.add(image, noises[number % len(noises)], dtype=cv2.CV_8U), np.uint8)


def _acts(random: np.random.Generator) -> Iterator[tuple[str, list[Posture]]]:
    def phases(cycles: float, seconds: float) -> np.ndarray:
        return np.linspace(0, 2 * np.pi * cycles, round(seconds * RATE) + 1)

    def dip(size: float, seconds: float) -> list[float]:
        return (size * (1 - np.cos(phases(1, seconds))) / 2).tolist()

    def held(size: float, seconds: float) -> list[float]:
        there_and_back = dip(size, 0.48)
        return [*there_and_back[:6], *[size] * round(seconds * RATE), *there_and_back[6:]]

    def waves() -> list[float]:
        cycles = int(random.integers(2, 4))
        return (random.uniform(3, 8) * np.sin(phases(cycles, cycles / random.uniform(1.2, 3.5)))).tolist()

    yield "nod", [Posture(pitch=each) for each in waves()]
    yield "blink", [Posture(lids=each) for each in dip(1, random.uniform(0.2, 0.4))]
    yield "shake", [Posture(yaw=each) for each in waves()]
    syllables = [dip(random.uniform(2, 12), random.uniform(0.16, 0.4))[1:] for _ in range(9)]
    yield "talking", [Posture(jaw=each) for syllable in syllables for each in syllable]
    yield "nod", [Posture(pitch=each) for each in dip(random.uniform(7, 14), random.uniform(0.4, 0.9))]
    yield "blink", [Posture(lids=each) for each in dip(0.6, random.uniform(0.2, 0.4))]
    jolts = [size * np.sin(phases(int(random.integers(3, 9)), 2)) for size in (15, 15, 3)]
    yield "shaking camera", [Posture(camera=each) for each in zip(*jolts, strict=True)]
    yield "glance down", [Posture(pitch=10 * each, lids=each / 2) for each in held(1, 0.8)]
    yield "glance aside", [Posture(yaw=each) for each in dip(12, 0.8)]
    yield "eyes_closed", [Posture(lids=each) for each in held(1, 1)]
