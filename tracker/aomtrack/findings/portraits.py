"""A picture of each person, for a report that is asked to show faces."""

from pathlib import Path

import cv2
import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.crops import crop
from aomtrack.results.faces import FaceMaker
from aomtrack.results.provenance import config_in
from aomtrack.results.reading import read_results
from aomtrack.results.table import Results
from aomtrack.results.videos import find_video
from aomtrack.sources import Source, open_source


def portraits_of(path: Path) -> tuple[Path, dict[int, bytes]]:
    """The video of a results file, and its `portraits`."""
    results = read_results(path)
    if (video := find_video(path, results)) is None:
        raise AomtrackError(
            f"the video of {path} was not found: put it beside that file, or leave out --faces"
        )
    with open_source(video) as source:
        return video, portraits(results, source)


def portraits(results: Results, source: Source) -> dict[int, bytes]:
    """A JPEG for each face id, from a frame in which the fit is sure and the person faces the camera."""
    faces, config, found = results.faces, config_in(results.provenance, TrackerConfig()), {}
    merits = (
        faces["confidence"]
        - abs(np.nan_to_num(faces["angles"][:, :2])).sum(axis=1)
        - faces["eyes_closed"].any(axis=1)
    )
    faces = faces[np.argsort(-merits, kind="stable")]
    for row in results.rows(faces[np.unique(faces["id"], return_index=True)[1]]):
        source.seek(int(row["frame"]) - 1)
        if frame := source.read():
            picture = crop(frame.image, FaceMaker.of(config, frame.size).face(row))
            found[int(row["id"])] = cv2.imencode(".jpg", picture)[1].tobytes()
    return found
