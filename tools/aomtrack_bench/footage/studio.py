"""The studio photos: many people in one light, so that only their looks tell them apart."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from aomtrack.sources.photo import read_image
from aomtrack_bench.data import Data
from aomtrack_bench.footage.scene import Placement, Scene, Sprite

FACE_WIDTH = 118.0
_USUAL_PLACE = Placement(144, 166, FACE_WIDTH)  # Of the face in a frontal photo.
_WALL, _FEATHER = 222, 16


class Person(NamedTuple):
    neutral: Sprite
    smiling: Sprite
    front: Path
    """The neutral photo, after which the other views are named."""

    @property
    def views(self) -> list[Path]:
        return [*self.turn("left"), *self.turn("right")[1:]]

    def turn(self, side: str) -> list[Path]:
        """The photos from the front to the "left" or "right" profile."""
        views = ("front", f"{side}_3quarter", f"{side}_profile")
        return [self.front.with_name(self.front.name.replace("front", view)) for view in views]


def people(data: Data) -> list[Person]:
    """The second half by number: the first half is for training and tuning.

    The photos have no labels, so each sprite's points are an average face in the usual place.
    They serve to match reports to people, and not to measure error.
    """
    usual = np.mean([face.points_at(_USUAL_PLACE) for face in data.portraits(20)], axis=0)

    def sprite(path: Path) -> Sprite:
        image = read_image(path)
        y, x = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in image.shape[:2])
        cover = 255 * np.clip(np.minimum.outer(y, x) / _FEATHER, 0, 1)
        return Sprite(np.dstack([image, cover.astype(np.uint8)]), FACE_WIDTH, usual)

    fronts = sorted((data.folder / "studio").glob("*_neutral_front.jpg"))
    half = fronts[: len(fronts) // 2] if data.is_for_tuning else fronts[len(fronts) // 2 :]
    return [
        Person(sprite(path), sprite(path.with_name(path.name.replace("neutral", "smiling"))), path)
        for path in data.sample(half)
    ]


def studio(seed: int) -> Scene:
    """A plain wall, so that nothing but the person changes at a cut."""
    scene = Scene(seed)
    scene.background = np.full_like(scene.background, _WALL)
    return scene
