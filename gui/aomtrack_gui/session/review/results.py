"""A results file as the tracks of its video."""

import csv
import hashlib
import zipfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.config import TrackerConfig
from aomtrack.convergence import Convergence
from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.finders import FaceFinder
from aomtrack.landmarks import POINT_COUNT, as_complex
from aomtrack.model.file import load_model
from aomtrack.outputs.provenance import read_provenance
from aomtrack.pose import Camera
from aomtrack.sources.base import Image, check_file
from aomtrack.sources.names import VIDEO_SUFFIXES
from aomtrack_gui.session.review.tracks import middles_of, pair_up

MAX_ID = 10**6
_POINT_CELLS = [f"{axis}_{point}" for point in range(POINT_COUNT) for axis in "xy"]

_Row = tuple[int, int, float, bool | None, str, Any]
"""The frame from 1, the id, the confidence, whether it is primary, the name and the points."""


@dataclass(frozen=True, eq=False)
class Results:
    path: Path
    frames: NDArray[np.int64]
    """From 0, in order: one for each face."""
    ids: NDArray[np.int64]
    confidences: NDArray[np.float64]
    primary: NDArray[np.bool_]
    points: NDArray[np.float32]
    names: dict[int, str]


def read_results(path: Path) -> Results:
    check_file(path)
    read = {".csv": _csv_rows, ".npz": _npz_rows, ".jsonl": _jsonl_rows}[path.suffix.lower()]
    figures, points, names, last_frame = array("d"), array("f"), {}, None
    try:
        for frame, number, confidence, primary, name, shape in read(path):
            # Where the file does not say, a frame's first face is its primary one.
            figures.extend(
                (frame - 1, number, confidence, frame != last_frame if primary is None else primary)
            )
            points.frombytes(np.asarray(shape, np.float32).reshape(POINT_COUNT, 2).tobytes())
            names[number], last_frame = str(name), frame
        table, shapes = np.reshape(figures, (-1, 4)), np.frombuffer(points, "f").reshape(-1, POINT_COUNT, 2)
        frames, ids, confidences, primaries = table.T
        if not (np.isfinite(table).all() and np.isfinite(shapes).all() and np.ptp(shapes, axis=1).all()):
            raise ValueError("a face has no proper points")
        if (np.diff(frames, prepend=0) < 0).any() or ((ids < 0) | (ids > MAX_ID)).any():
            raise ValueError(f"its frames must rise from 1, and its ids be from 0 to {MAX_ID:,}")
    except KeyError as error:
        raise AomtrackError(f"{path} is not a results file: it has no {error}") from error
    except (OSError, ValueError, TypeError, IndexError, EOFError, csv.Error, zipfile.BadZipFile) as error:
        raise AomtrackError(f"{path} cannot be read as results: {error}") from error
    names = {number: name for number, name in names.items() if name}
    return Results(path, frames.astype(int), ids.astype(int), confidences, primaries > 0, shapes, names)


def _csv_rows(path: Path) -> Iterator[_Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, skipinitialspace=True):
            if int(row["success"]):
                primary = bool(int(row["primary"])) if "primary" in row else None
                name, points = row.get("name") or "", [float(row[cell]) for cell in _POINT_CELLS]
                figures = int(row["frame"]), int(row["face_id"]), float(row["confidence"])
                yield *figures, primary, name.removeprefix("'"), points


def _npz_rows(path: Path) -> Iterator[_Row]:
    with np.load(path) as arrays:
        found = arrays["success"]
        columns = [arrays[key][found].tolist() for key in ("frame", "face_id", "confidence")]
        for key, default in (("primary", None), ("name", "")):
            columns.append(arrays[key][found].tolist() if key in arrays else [default] * found.sum())
        yield from zip(*columns, arrays["points"][found], strict=True)


def _jsonl_rows(path: Path) -> Iterator[_Row]:
    with path.open("rb") as file:
        for record in map(orjson.loads, file):
            for face in record["faces"]:
                figures = record["frame"], face["id"], face["confidence"]
                yield *figures, face.get("primary"), face.get("name", ""), face["points"]


def find_video(results: Path) -> Path | None:
    """The one that the provenance names, checked by its contents; or else one of the same name beside it."""
    record = (read_provenance(results) or {}).get("input", {})
    name, digest = Path(str(record.get("name", ""))), record.get("sha256")
    # The name may be relative to any folder above, and the two may have been moved.
    folders = [Path(), *results.absolute().parents]
    places = [folder / each for each in (name, name.name) for folder in folders]
    for path in dict.fromkeys([*places, *(results.with_suffix(suffix) for suffix in VIDEO_SUFFIXES)]):
        with suppress(OSError, ValueError):
            if path.is_file() and (not digest or _digest(path) == digest):
                return path
    return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ResultsFinder:
    """Gives the file's faces, from the first frame on. `tracker` adds what is read from the picture."""

    left_out = 0

    def __init__(self, results: Results, tracker: FaceFinder, config: TrackerConfig) -> None:
        self._results, self._tracker, self._fov = results, tracker, config.fov
        self._model, self._calibration = load_model(config.model), config.calibration
        self.reset()

    def reset(self) -> None:
        self._tracker.reset()
        self._index, self.state = 0, "searching"

    def update(self, frame: Image, timestamp: float | None = None, /) -> list[Face]:
        results, tracked = self._results, self._tracker.update(frame, timestamp)
        rows = range(*np.searchsorted(results.frames, (self._index, self._index + 1)))
        points = results.points[rows].astype(np.float64)
        shapes = as_complex(points)
        pairs = pair_up(shapes.mean(axis=1), shapes.std(axis=1), middles_of(tracked))
        faces = []
        for number, row in enumerate(rows):
            own: dict[str, Any] = {
                "id": int(results.ids[row]),
                "points": points[number],
                "confidence": float(results.confidences[row]),
                "primary": bool(results.primary[row]),
                "calibration": self._calibration if results.primary[row] else None,
            }
            if number in pairs:
                faces.append(replace(tracked[pairs[number]], **own))
            else:
                no_fit, seen = Convergence(shapes[number, None], 0.0, False), np.ones(POINT_COUNT, np.float32)
                geometry = HeadGeometry.average(
                    self._model, Camera.for_frame(frame.shape[1], frame.shape[0], self._fov)
                )
                faces.append(Face(**own, convergence=no_fit, visibility=seen, geometry=geometry))
        self._index, self.state = self._index + 1, "tracking" if faces else "searching"
        return faces
