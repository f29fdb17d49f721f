"""Faces in a still image."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.detection.finder import DetectorLike, Finder, Place, checked_face_count
from aomtrack.detection.judge import Sighting
from aomtrack.detection.templates import FOR_STILLS
from aomtrack.face import Face
from aomtrack.fitting import fitter_for
from aomtrack.frames import checked_frame, face_window
from aomtrack.landmarks import as_points
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera

_PATIENCE = 32
_ENOUGH = 4.0  # The evidence for which a face is reported.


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
    """The faces in a uint8 BGR, BGRA or grey image, largest first. The settings are `Tracker`'s."""
    frame, loaded = checked_frame(image), load_model(model)
    count = None if max_faces is None else checked_face_count(max_faces)
    finder, chosen = Finder(loaded, detector, min_face, FOR_STILLS), fitter_for(fitter, loaded)
    camera = Camera.for_frame(frame.shape[1], frame.shape[0], fov)
    starts = finder.proposer.propose(frame, finder.min_face(frame))
    found = sorted(finder.confirm(frame, starts, (), _PATIENCE), key=lambda sighting: -sighting.evidence)
    sightings: list[Sighting] = []
    for rough in found:
        shape = finder.polisher.polish(frame, rough.shape)
        evidence, place = finder.judge.evidence(face_window(frame, shape), shape), Place.of(shape)
        # Polishing seeks evidence, and finds some even in clutter, so the rough fit has a say too.
        if (evidence + rough.evidence) / 2 > _ENOUGH and not any(
            place.overlaps(Place.of(other.shape)) for other in sightings
        ):
            shapes = np.vstack([rough.convergence.shapes, shape])
            sightings.append(Sighting(rough.convergence._replace(shapes=shapes), evidence))
    sightings = sorted(sightings, key=lambda sighting: -Place.of(sighting.shape).radius)[:count]
    if chosen is not finder.cascade:
        sightings = [
            finder.judge.fit(chosen, frame, finder.judge.warm_start(found.shape)) for found in sightings
        ]
    return [
        Face(
            number,
            as_points(sighting.shape),
            sighting.confidence,
            sighting.convergence,
            np.ones(68, np.float32),
            number == 0,
            HeadGeometry(loaded.head, camera),
        )
        for number, sighting in enumerate(sightings)
    ]
