"""Reading labelled faces: a folder of images with iBUG .pts files, or a dlib imglab XML file."""

import math
import re
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import POINT_COUNT, Points, eye_span
from aomtrack.limits import MAX_FRAME_SIDE, MAX_PTS_BYTES, MAX_XML_BYTES
from aomtrack.sources.folders import walk
from aomtrack.sources.media import Kind, kind_of
from aomtrack.sources.photo import image_size
from aomtrack.training import imglab

MAX_POINTS_OUTSIDE = POINT_COUNT // 2
"""A face may be cut by the picture's edge. With more points than this outside, the labels are another's."""

_PTS_HEADER = re.compile(r"(version|n_points)\s*:", re.IGNORECASE)


class LabelError(AomtrackError):
    """Labels that cannot be used. The message starts with the file, and the line where there is one."""


class LabelledFace(NamedTuple):
    image: Path
    points: Points
    """(68, 2), counting from 0."""


def read_faces(path: Path | str) -> list[LabelledFace]:
    """The faces of a folder (searched recursively, in sorted order) or of an imglab XML file."""
    path = Path(path)
    try:
        if path.is_dir():
            faces = _read_folder(path)
        elif not path.exists():
            raise LabelError(f"{path}: no such file or folder")
        elif path.suffix.lower() == ".xml":
            faces = _ImglabReader(path).read()
        else:
            raise LabelError(f"{path}: expected a folder of images with .pts files, or an imglab .xml file")
    except OSError as error:
        raise LabelError(f"{error.filename or path}: {error.strerror}") from error
    if not faces:
        raise LabelError(f"{path}: no labelled faces found")
    return faces


def read_pts(path: Path) -> Points:
    """The 68 points of an iBUG .pts file, which counts from 1, moved to count from 0."""
    _refuse_larger(path, MAX_PTS_BYTES)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise LabelError(f"{path}: not UTF-8 text") from None
    rows = []
    for number, line in enumerate(lines, start=1):
        fields = line.strip().strip("{}").split()
        if fields and not _PTS_HEADER.match(line.strip()):
            rows.append(_point(fields, f"{path}:{number}"))
    return _shape(rows, f"{path}:{max(len(lines), 1)}") - 1


def _read_folder(folder: Path) -> list[LabelledFace]:
    files, _, faults = walk(folder)
    if faults:
        raise LabelError(faults[0])
    labels = {file for file in files if file.suffix.lower() == ".pts"}
    named_in_full = {file.with_suffix("") for file in labels}
    by_name: dict[Path, list[Path]] = {}
    for file in sorted(set(files) - labels):
        by_name.setdefault(file, []).append(file)
        if file not in named_in_full:
            by_name.setdefault(file.with_suffix(""), []).append(file)
    faces = []
    for file in sorted(labels):
        faces.append(LabelledFace(_image_of(file, by_name), read_pts(file)))
        check_on_image(faces[-1], str(file))
    return faces


def _image_of(labels: Path, by_name: dict[Path, list[Path]]) -> Path:
    """`photo.pts` or `photo.jpg.pts` labels `photo.jpg`. Further faces in it are named like `photo_2.pts`."""
    for name in (labels.stem, re.sub(r"(?<=.)_\d+$", "", labels.stem)):
        matches = [file for file in by_name.get(labels.parent / name, []) if kind_of(file) is Kind.PHOTO]
        if len(matches) > 1:
            raise LabelError(
                f"{labels}: could label either {matches[0].name} or {matches[1].name}."
                f" Name it like {matches[0].name}.pts"
            )
        if matches:
            return matches[0]
    raise LabelError(f"{labels}: no image of the same name beside it")


def check_on_image(face: LabelledFace, place: str) -> None:
    width, height = image_size(face.image)
    outside = np.count_nonzero(
        ((face.points < -0.5) | (face.points > (width - 0.5, height - 0.5))).any(axis=1)
    )
    if outside > MAX_POINTS_OUTSIDE:
        raise LabelError(
            f"{place}: {outside} of the {POINT_COUNT} points lie outside {face.image.name}, which is"
            f" {width}×{height}. Was it resized, cropped or turned after it was labelled?"
        )


class _ImglabReader:
    """Uses expat directly because ElementTree forgets line numbers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._open
        self._parser.EndElementHandler = self._close
        self._faces: list[LabelledFace] = []
        self._image: Path | None = None
        self._parts: dict[int, list[float]] = {}
        self._box_place = ""
        self._ignored = False
        self._skipped_lines = 0

    def read(self) -> list[LabelledFace]:
        _refuse_larger(self._path, MAX_XML_BYTES)
        content = self._path.read_bytes()
        body = content.lstrip()  # XML allows no blank line before its declaration, but editors leave them.
        self._skipped_lines = content.count(b"\n", 0, len(content) - len(body))
        try:
            self._parser.Parse(imglab.to_xml(body, self._path.parent), True)
        except expat.ExpatError as error:
            raise LabelError(f"{self._place(error.lineno)}: {expat.ErrorString(error.code)}") from None
        except (LookupError, ValueError) as error:  # An encoding that expat does not know.
            raise LabelError(f"{self._path}:1: {error}") from None
        return self._faces

    def _place(self, line: int) -> str:
        return f"{self._path}:{line + self._skipped_lines}"

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        place = self._place(self._parser.CurrentLineNumber)
        if tag == "image":
            name = attributes.get("file", "")
            self._image = imglab.image_path(self._path.parent, name)
            if not self._image.is_file():
                raise LabelError(f"{place}: the image {name!r} does not exist")
        elif tag == "box":
            self._parts, self._box_place, self._ignored = {}, place, attributes.get("ignore") == "1"
        elif tag == "part" and not self._ignored:
            name = attributes.get("name", "")
            if not re.fullmatch(r"[0-9]{1,3}", name) or int(name) >= POINT_COUNT:
                raise LabelError(f"{place}: the part {name!r} is not one of 00 to 67")
            if int(name) in self._parts:
                raise LabelError(f"{place}: the part {name!r} is given twice")
            self._parts[int(name)] = _point([attributes.get("x", ""), attributes.get("y", "")], place)

    def _close(self, tag: str) -> None:
        if tag == "image":
            self._image = None
        elif tag == "box" and not self._ignored:
            if self._image is None:
                raise LabelError(f"{self._box_place}: a box outside any image")
            rows = [self._parts[index] for index in sorted(self._parts)]
            self._faces.append(LabelledFace(self._image, _shape(rows, self._box_place)))
            check_on_image(self._faces[-1], self._box_place)


def _refuse_larger(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise LabelError(f"{path}: larger than the limit of {limit:,} bytes")


def _point(fields: list[str], place: str) -> list[float]:
    try:
        x, y = map(float, fields)
    except ValueError:
        raise LabelError(f"{place}: expected two numbers, found {' '.join(fields)[:40]!r}") from None
    if not math.hypot(x, y) < 2 * MAX_FRAME_SIDE:
        raise LabelError(f"{place}: ({x:g}, {y:g}) is not a position in an image")
    return [x, y]


def _shape(rows: list[list[float]], place: str) -> Points:
    if len(rows) != POINT_COUNT:
        raise LabelError(f"{place}: expected {POINT_COUNT} points, found {len(rows)}")
    points = np.array(rows)
    if eye_span(points) < 1:
        raise LabelError(f"{place}: the outer eye corners are under a pixel apart")
    return points
