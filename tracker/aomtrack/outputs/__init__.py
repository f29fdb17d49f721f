"""Tables, labels, videos and live streams: each takes one frame's result at a time."""

from pathlib import Path

from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.sources.base import Source

__all__ = ["FILE_FORMATS", "Output", "OutputError", "Result", "open_file_output"]

TABLE_FORMATS = {".csv": "CSV in OpenFace's columns", ".npz": "NumPy arrays", ".jsonl": "JSON Lines"}
LABEL_FORMATS = {".pts": "iBUG points of one photo", ".xml": "imglab XML of photos"}
VIDEO_FORMATS = {
    ".mp4": "Annotated video",
    ".mov": "Annotated QuickTime video",
    ".mkv": "Annotated Matroska video",
}
FILE_FORMATS = TABLE_FORMATS | LABEL_FORMATS | VIDEO_FORMATS


def open_file_output(path: Path | str, source: Source, *, force: bool = False) -> Output:
    """The output that the extension names. `force` lets it replace a file, but never the source."""
    from aomtrack.outputs import labels, tables
    from aomtrack.outputs.safety import PendingFile

    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in FILE_FORMATS:
        raise OutputError(f"cannot tell what to write to {path}: use one of {', '.join(FILE_FORMATS)}")
    if suffix in LABEL_FORMATS and not source.photos:
        raise OutputError(f"{suffix} files label photos, and {source.name} is not one: use .csv")
    if suffix == ".pts" and len(source.photos) > 1:
        raise OutputError(f"a .pts file labels one photo, and {source.name} holds several: use .xml")
    file = PendingFile(path, inputs=source.paths, force=force)
    if suffix in VIDEO_FORMATS:
        from aomtrack.outputs.video import annotated_video

        return annotated_video(file, source)
    if suffix in LABEL_FORMATS:
        return labels.PtsOutput(file) if suffix == ".pts" else labels.ImglabOutput(file)
    if suffix == ".npz":
        return tables.NpzOutput(file, source.photos)
    if suffix == ".jsonl":
        return tables.JsonLinesOutput(file)
    return tables.CsvOutput(file, with_files=bool(source.photos))
