"""Faces in a still image."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.finder import DetectorLike, Finder, Place, checked_face_count
from aomtrack.fitting import fitter_for
from aomtrack.frames import checked_frame
from aomtrack.model.file import ModelLike, load_model
from aomtrack.tracking.face import Face
from aomtrack.tracking.pose import Camera

_PATIENCE = 24


def find_faces(
    image: NDArray[np.uint8],
    *,
    max_faces: int | None = None,
    fitter: str = "cascade",
    model: ModelLike = None,
    detector: DetectorLike = None,
    min_face: float | None = None,
    fov: float | None = None,
) -> list[Face]:
    """The faces in a uint8 BGR, BGRA or grey image, largest first. The settings are the same as `Tracker`'s."""
    frame, loaded = checked_frame(image), load_model(model)
    count = None if max_faces is None else checked_face_count(max_faces)
    finder, chosen = Finder(loaded, detector, min_face), fitter_for(fitter, loaded)
    camera = Camera.for_frame(frame.shape[1], frame.shape[0], fov)
    found = finder.confirm(frame, finder.proposer.propose(frame, finder.min_face(frame)), (), _PATIENCE)
    faces = []
    for number, sighting in enumerate(
        sorted(found, key=lambda sighting: -Place.of(sighting.shape).radius)[:count]
    ):
        final = finder.judge.fit(chosen, frame, finder.judge.warm_start(sighting.shape))
        faces.append(Face.of(number, final.shape, final.confidence, final.convergence, camera, loaded.head))
    return faces
