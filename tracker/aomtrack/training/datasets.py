"""What training takes: labelled faces, partly labelled ones, and folders of photos with no labels."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.sources.media import Kind, find_media, kind_of
from aomtrack.training.labels import LabelError, LabelledFace, check_on_image, read_faces

PARTIAL_LABELS = "labels.npz"
_COVERED, _VISIBLE = 1, 2  # Values of its `state`.
_FEWEST_POINTS = 20


class PartlyLabelledFace(NamedTuple):
    image: Path
    points: Points
    """(68, 2), counting from 0, and NaN where there is no label."""
    uncovered: NDArray[np.float32]
    """(68,) 1 for a point in plain view, 0 for one behind a hand or the like, and NaN if it is not said."""


AnyFace = LabelledFace | PartlyLabelledFace


class Labels(NamedTuple):
    """The fields of n `PartlyLabelledFace`, stacked."""

    images: list[Path]
    points: Points
    uncovered: NDArray[np.float32]

    @classmethod
    def of(cls, faces: Sequence[AnyFace]) -> "Labels":
        unsaid = np.full(POINT_COUNT, np.nan, np.float32)
        return cls(
            [face.image for face in faces],
            np.array([face.points for face in faces], np.float64),
            np.array([face.uncovered if isinstance(face, PartlyLabelledFace) else unsaid for face in faces]),
        )


def read_labelled(path: Path | str) -> Sequence[AnyFace]:
    """The faces that `read_faces` reads, or those of a folder with a labels.npz."""
    labels = Path(path) / PARTIAL_LABELS
    return _read_partial(labels) if labels.is_file() else read_faces(path)


def find_photos(paths: Sequence[Path]) -> list[Path]:
    """Each of `paths` that is a photo, and all the photos under each that is a folder."""
    photos = []
    for path in paths:
        found = (
            find_media(path).photos
            if path.is_dir()
            else [path] * (path.is_file() and kind_of(path) is Kind.PHOTO)
        )
        if not found:
            raise LabelError(f"{path}: expected a photo, or a folder with photos in it")
        photos += sorted(found)
    return photos


def _read_partial(path: Path) -> list[PartlyLabelledFace]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            names, points = arrays["names"].tolist(), arrays["points"].astype(np.float64)
            states = arrays["state"] if "state" in arrays else np.zeros(points.shape[:2])
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise LabelError(f"{path}: expected an .npz with `names` and `points`: {error}") from error
    if points.shape != (len(names), POINT_COUNT, 2) or states.shape != points.shape[:2]:
        raise LabelError(f"{path}: expected {POINT_COUNT} points and states for each of {len(names)} names")
    points[~np.isfinite(points).all(axis=2)] = np.nan
    uncovered = np.select([states == _COVERED, states == _VISIBLE], [0, 1], np.nan).astype(np.float32)
    images = {image.stem: image for image in sorted(path.parent.iterdir()) if kind_of(image) is Kind.PHOTO}
    for name, labels in zip(names, points, strict=True):
        if name not in images:
            raise LabelError(f"{path}: there is no image named {name!r} beside it")
        check_on_image(LabelledFace(images[name], labels), f"{path}: {name!r}")
        if (count := np.isfinite(labels[:, 0]).sum()) < _FEWEST_POINTS:
            raise LabelError(f"{path}: {name!r} has {count} labelled points, of {_FEWEST_POINTS} needed")
    return list(map(PartlyLabelledFace, (images[name] for name in names), points, uncovered))
