"""Landmarks of photos, in the formats that `aomtrack train` and other trainers read."""

import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from aomtrack.files import PendingFile
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.lines import RecordFile
from aomtrack.sources.folders import relative_if_possible


class PtsOutput(Output):
    """The largest face of one photo, counting from 1."""

    def __init__(self, file: PendingFile) -> None:
        self._file = file
        self._records: RecordFile | None = None

    def write(self, result: Result) -> None:
        path = _photo_of(result)
        if not result.faces:
            raise OutputError(f"no face was found in {path}, so there are no points to write")
        points = "".join(f"{x:.3f} {y:.3f}\n" for x, y in result.faces[0].points + 1)
        self._records = RecordFile(self._file)
        self._records.write(f"version: 1\nn_points: {POINT_COUNT}\n{{\n{points}}}\n".encode())

    def close(self, complete: bool = True) -> None:
        if self._records:
            self._records.close(complete)


class ImglabOutput(Output):
    """Every face of every photo. dlib reads whole pixels only, counting from 0."""

    def __init__(self, file: PendingFile) -> None:
        self._folder = file.path.parent.resolve()
        self._records = RecordFile(file)
        self._records.write(
            b'<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n'
            b"<comment>Model-labelled by aomtrack.</comment>\n<images>\n"
        )

    def write(self, result: Result) -> None:
        path = _photo_of(result)
        name = relative_if_possible(path.parent.resolve() / path.name, self._folder).as_posix()
        boxes = "".join(_box(face.points) for face in result.faces)
        self._records.write(f"  <image file={_quoted(name)}>\n{boxes}  </image>\n".encode())

    def close(self, complete: bool = True) -> None:
        try:
            self._records.write(b"</images>\n</dataset>\n")
        except OutputError:
            self._records.close(complete=False)
            raise
        self._records.close(complete)


def _photo_of(result: Result) -> Path:
    if result.frame.page is not None:
        raise OutputError(f"labels cannot say which page of {result.frame.path} they are for: write a table")
    return result.frame.path or Path()


def _quoted(name: str) -> str:
    """dlib takes a name literally, so not even an `&` is escaped."""
    if re.search("[\x00-\x1f\ud800-\udfff]", name):
        raise OutputError(f"XML cannot hold the name {name!r}: rename the file")
    if "<" in name or ">" in name or ('"' in name and "'" in name):
        return quoteattr(name)  # dlib cannot read these in any form, but other programs can.
    return f"'{name}'" if '"' in name else f'"{name}"'


def _box(points: Points) -> str:
    pixels = np.rint(points).astype(int)
    (left, top), (width, height) = pixels.min(axis=0), np.ptp(pixels, axis=0) + 1
    parts = "".join(
        f'      <part name="{point:02}" x="{x}" y="{y}"/>\n' for point, (x, y) in enumerate(pixels)
    )
    return f'    <box top="{top}" left="{left}" width="{width}" height="{height}">\n{parts}    </box>\n'
