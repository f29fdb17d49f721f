"""The test data. docs/performance.md describes its folders."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from aomtrack.sources import open_source
from aomtrack.sources.photo import read_image
from aomtrack.training.labels import LabelledFace, read_faces
from aomtrack_bench.footage.scene import Sprite, portrait
from aomtrack_bench.runs import NO_FACES, Shot

Item = TypeVar("Item")

_QUICK_STEP = 4
_QUICK_CLIP_FRAMES = 360


class Data:
    def __init__(self, folder: Path, faces: Path | None = None, quick: bool = False) -> None:
        """`faces` replaces the 300-W test sets, and brings the studio's first half in place of its second.

        `quick` thins every set and shortens every clip.
        """
        self.folder, self.quick, self._faces = folder, quick, faces
        self.is_for_tuning = faces is not None
        self._portraits: dict[Path, Sprite] = {}

    def sample(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[:: _QUICK_STEP if self.quick else 1]

    @cached_property
    def face_sets(self) -> dict[str, list[LabelledFace]]:
        if self._faces:
            return {"given": read_faces(self._faces)}
        test = self.folder / "faces" / "test"
        return {
            "common": read_faces(test / "helen") + read_faces(test / "lfpw"),
            "challenging": read_faces(test / "ibug"),
        }

    def spaced_faces(self, count: int) -> list[LabelledFace]:
        """Evenly spaced faces of the first set, so that none is chosen by hand."""
        faces = next(iter(self.face_sets.values()))
        return [faces[index * len(faces) // count] for index in range(count)]

    def portraits(self, count: int) -> list[Sprite]:
        """The heads of `spaced_faces`, cut out."""
        faces = self.spaced_faces(count)
        self._portraits |= {face.image: portrait(face) for face in faces if face.image not in self._portraits}
        return [self._portraits[face.image] for face in faces]

    def clip(self, name: str, folder: str = "clips") -> Iterator[Shot]:
        """A clip's frames, with its reference track as their truth."""
        path = self.folder / folder / name
        reference = path.with_suffix(".reference.npz")
        truths = (
            np.load(reference)["points"].astype(float) if reference.exists() else itertools.repeat(NO_FACES)
        )
        with open_source(path, threads=1) as source:
            frames = itertools.islice(source, _QUICK_CLIP_FRAMES if self.quick else None)
            for frame, truth in zip(frames, truths, strict=False):
                yield Shot(frame.image, frame.timestamp, truth)


def labelled_photo(face: LabelledFace) -> Shot:
    return Shot(read_image(face.image), 0, face.points[None])
