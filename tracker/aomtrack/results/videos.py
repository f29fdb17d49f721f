"""Which video a results file was made from."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import aomtrack
from aomtrack.errors import AomtrackError
from aomtrack.results.provenance import Provenance
from aomtrack.results.refitting import distance_between
from aomtrack.results.table import Results
from aomtrack.sources import Source, open_source
from aomtrack.sources.names import VIDEO_SUFFIXES

_SAMPLED_FACES = 5
_SAME_POINTS = 0.1
"""In radii: a fit from a row's points stays this close to them on the row's own picture."""


def likely_videos(path: Path, input: str) -> Iterator[Path]:
    """The files that the name `input` could mean, and then any video named like the results at `path`."""
    name = Path(input)
    # The name may be relative to any folder above, and the two may have been moved.
    folders = [Path(), *path.absolute().parents]
    places = [folder / each for each in (name, name.name) for folder in folders]
    return filter(
        os.path.isfile, dict.fromkeys([*places, *(path.with_suffix(suffix) for suffix in VIDEO_SUFFIXES)])
    )


def find_video(path: Path, results: Results) -> Path | None:
    """The first of the `likely_videos` that `check_video` takes."""
    for video in likely_videos(path, str(results.provenance["input"].get("name", ""))):
        with suppress(OSError, ValueError, AomtrackError):
            check_video(video, results)
            return video
    return None


def check_video(video: Path, results: Results) -> None:
    """Raise unless it is the file that the provenance describes, or its faces are where the rows say."""
    provenance, record = Provenance(video.name, [video], None), results.provenance
    if provenance.is_untouched_since(record):
        return
    with open_source(video) as source:
        count = source.frame_count or 0
        if results.frame_count > count or (results.frame_count < count and not len(results.faces)):
            fault = f"it has {count:,} frames, and they have {results.frame_count:,}"
        elif len(results.faces) and _typical_distance(source, results) > _SAME_POINTS:
            fault = "their points do not lie on its faces"
        else:
            return
    if not provenance.has_input_of(record):  # Last, since it reads the whole file.
        raise AomtrackError(f"{video.name} is not the video of these results: {fault}")


def _typical_distance(source: Source, results: Results) -> float:
    """Over the surest face of each part of the recording."""
    parts = np.array_split(results.faces, min(_SAMPLED_FACES, len(results.faces)))
    distances = []
    for row in results.rows(np.array([part[part["confidence"].argmax()] for part in parts])):
        source.seek(int(row["frame"]) - 1)
        points, frame = row["points"].astype(np.float64), source.read()
        fit = aomtrack.fit(frame.pixels, points) if frame else None
        distances.append(
            distance_between(points, fit.points) if fit and fit.convergence.converged else np.inf
        )
    return float(np.median(distances))
