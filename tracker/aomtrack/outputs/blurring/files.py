"""Blurred videos and photos, and the lists of what to check in them."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.detection.proposals import Region
from aomtrack.files import PendingFile, fit_name, safe_output
from aomtrack.landmarks import as_complex
from aomtrack.limits import MAX_FACES
from aomtrack.outputs import BLURRED_LISTING, photos_root
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.blurring.cover import Check, Cover, Sightings, doubt_disc
from aomtrack.outputs.blurring.discs import blur_discs, heads_of
from aomtrack.outputs.blurring.doubts import Doubts
from aomtrack.outputs.folder import PictureFolder
from aomtrack.outputs.photo import PhotoOutput
from aomtrack.outputs.video import VideoOutput
from aomtrack.results.provenance import Record, corrections_in
from aomtrack.results.table import Results
from aomtrack.sources.base import Image, Source
from aomtrack.sources.video import VideoSource
from aomtrack.stills import find_faces

_SMALLEST_INTERVAL = 0.2  # Seconds between searches for the smallest faces. Larger ones get every frame.
_JPEG = (".jpg", ".jpeg")


def unlimited(config: TrackerConfig) -> TrackerConfig:
    """The limits choose whom to measure. Those whom they leave out must still be blurred."""
    return replace(config, max_faces=MAX_FACES, min_face=None)


class Survey(Output):
    """A pass over a recording that gathers the doubtful faces, which a `Cover` needs."""

    def __init__(self, known: Results, config: TrackerConfig, rate: float) -> None:
        self._known, self._rate, self._doubts = known, rate, Doubts(config)
        self.sightings = Sightings(rate)

    def write(self, result: Result) -> None:
        frame = result.frame
        known = self._known.faces_in(frame.index)[["middle", "radius"]].tolist()
        is_due = frame.index % max(round(_SMALLEST_INTERVAL * self._rate), 1) == 0
        found = self._doubts.search(frame.pixels, [Region(*each) for each in known], smallest_too=is_due)
        self.sightings.add(frame.index, found)

    def close(self, complete: bool = True) -> None:
        """It has no file."""


def blurred_video(file: PendingFile, source: Source, cover: Cover) -> Output:
    """A new file with the source's pictures and sound, and so none of its tags."""
    return VideoOutput(
        file,
        lambda result: cover.applied(result.frame.image, result.frame.index),
        source.frame_rate,
        source if isinstance(source, VideoSource) else None,
    )


def nameless(provenance: Record, clear: Collection[int]) -> Record:
    """For a file that will be shared: corrections hold people's names, so only their ids are kept."""
    record: Record = provenance | {"corrections": [{"id": id} for id in corrections_in(provenance)]}
    return (
        record | {"options": (record.get("options") or {}) | {"left_clear": sorted(clear)}}
        if clear
        else record
    )


def write_checks(path: Path, checks: Sequence[Check], source: Source) -> None:
    """Frames count from 1, as in results."""
    lines = ["start\tend\tfirst_frame\tlast_frame\treason\n"]
    for first, last, reason in checks:
        start, end = source.timestamp_of(first), source.timestamp_of(last) + 1 / source.frame_rate
        lines.append(f"{start:.2f}\t{end:.2f}\t{first + 1}\t{last + 1}\t{reason}\n")
    with safe_output(path, force=True) as partial:
        partial.write_text("".join(lines), "utf-8")


def blurred_photo(result: Result, config: TrackerConfig, doubts: Doubts) -> tuple[Image, int, int]:
    """And how many faces, and doubtful faces, were covered."""
    image, faces = result.frame.image.copy(), list(result.faces)
    if config != unlimited(config):
        faces = find_faces(image, max_faces=None, model=config.model, detector=config.detector)
    shapes = [as_complex(face.points) for face in faces]
    found = doubts.search(image, [Region(complex(np.mean(each)), float(np.std(each))) for each in shapes])
    blur_discs(image, [*map(doubt_disc, found), *dict.fromkeys(heads_of([*faces, *result.faces]))])
    return image, len(faces), len(found)


def blurred_stills(file: PendingFile, source: Source, config: TrackerConfig) -> Output:
    if file.path.name == BLURRED_LISTING:
        return BlurredPhotos(file, source, config)
    doubts = Doubts(config)
    return PhotoOutput(file, lambda result: blurred_photo(result, config, doubts)[0])


class BlurredPhotos(Output):
    """Each photo under its own name, in the same sub-folder. One that is not a JPEG becomes a PNG."""

    def __init__(self, listing: PendingFile, source: Source, config: TrackerConfig) -> None:
        self._config, self._doubts, self._root = config, Doubts(config), photos_root(source)
        self._folder = PictureFolder(listing, ("faces", "doubtful_faces", "check"), source.paths)

    def write(self, result: Result) -> None:
        frame, (image, faces, doubtful) = result.frame, blurred_photo(result, self._config, self._doubts)
        assert frame.path
        place = Path(os.path.relpath(frame.path, self._root))
        if frame.page is not None or place.suffix.lower() not in (*_JPEG, ".png"):
            place = place.with_name(
                fit_name(place.name, "" if frame.page is None else f"-{frame.page + 1}") + ".png"
            )
        self._folder.add(place.as_posix(), image, (faces, doubtful, int(doubtful > 0 or not faces)))

    def close(self, complete: bool = True) -> None:
        self._folder.close(complete)
