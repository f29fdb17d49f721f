"""Tables, labels, videos and live streams: each takes one frame's result at a time."""

import os
from pathlib import Path

from aomtrack.config import TrackerConfig
from aomtrack.files import PendingFile
from aomtrack.outputs.base import FileOutput, Output, OutputError, Result
from aomtrack.results.formats import TABLE_FORMATS
from aomtrack.results.provenance import Provenance, ResultFile
from aomtrack.sources.base import Source

__all__ = ["FILE_FORMATS", "Output", "OutputError", "Result", "open_file_output"]

LABEL_FORMATS = {".pts": "iBUG points of one photo", ".xml": "imglab XML of photos"}
VIDEO_FORMATS = {
    ".mp4": "Annotated video",
    ".mov": "Annotated QuickTime video",
    ".mkv": "Annotated Matroska video",
}
PHOTO_FORMATS = {".png": "Annotated photo", ".jpg": "Annotated JPEG photo"}
FILE_FORMATS = TABLE_FORMATS | LABEL_FORMATS | VIDEO_FORMATS | PHOTO_FORMATS
LISTINGS = CROPS_LISTING, BLURRED_LISTING = "crops.tsv", "blurred.tsv"
"""Each stands for the folder of pictures that it is in."""


def open_file_output(
    path: Path | str, source: Source, *, config: TrackerConfig | None = None, force: bool = False
) -> Output:
    """The output that the extension names. `force` lets it replace a file, but never the source.

    `config` is the tracker's, which the file's provenance records.
    """
    return output_to(open_result_file(Path(path), source, config, force), source)


def open_result_file(path: Path, source: Source, config: TrackerConfig | None, force: bool) -> ResultFile:
    """Check that the source can give a file of this kind, and take the right to write it."""
    suffix = path.suffix.lower()
    if suffix not in FILE_FORMATS and path.name not in LISTINGS:
        raise OutputError(f"cannot tell what to write to {path}: use one of {', '.join(FILE_FORMATS)}")
    if suffix in LABEL_FORMATS and not source.photos:
        raise OutputError(f"{suffix} files label photos, and {source.name} is not one: use .csv")
    if suffix == ".pts" and len(source.photos) > 1:
        raise OutputError(f"a .pts file labels one photo, and {source.name} holds several: use .xml")
    if suffix in PHOTO_FORMATS and len(source.photos) != 1:
        raise OutputError(f"a {suffix} file shows one photo, and {source.name} is not one: write an .mp4")
    describe = Provenance.of(source, config).record
    return ResultFile(
        path, describe, inputs=source.paths, force=force, keep_partial=source.live and not force
    )


def check_blurring(path: Path, source: Source) -> None:
    if source.live:
        raise OutputError(
            "blurring needs the whole recording: save it with --record, and then blur that file"
        )
    if not source.stills and path.suffix.lower() not in VIDEO_FORMATS:
        raise OutputError(f"a blurred video is one of {', '.join(VIDEO_FORMATS)}, not {path}")
    is_one_photo = path.suffix.lower() in PHOTO_FORMATS and len(source.photos) == 1
    if source.stills and not (is_one_photo or path.name == BLURRED_LISTING):
        raise OutputError(f"blur photos into a folder, or one photo into a .jpg or .png, not {path}")
    if path.name == BLURRED_LISTING and os.path.realpath(path.parent) == os.path.realpath(
        photos_root(source)
    ):
        raise OutputError(f"{path.parent} holds the photos that are to be blurred: choose another folder")


def photos_root(source: Source) -> Path:
    """The folder whose layout their blurred copies repeat."""
    return Path(source.name) if os.path.isdir(source.name) else Path(source.name).parent  # noqa: PTH112


def output_to(file: PendingFile, source: Source) -> Output:
    return FileOutput(file, lambda file: _writer(file, source))


def _writer(file: PendingFile, source: Source) -> Output:
    from aomtrack.outputs import labels, tables

    suffix = file.path.suffix.lower()
    if suffix in VIDEO_FORMATS:
        from aomtrack.outputs.video import annotated_video

        return annotated_video(file, source)
    if suffix in PHOTO_FORMATS:
        from aomtrack.outputs.photo import PhotoOutput

        return PhotoOutput(file)
    if suffix in LABEL_FORMATS:
        return labels.PtsOutput(file) if suffix == ".pts" else labels.ImglabOutput(file)
    return tables.table_output(file, suffix, source)
