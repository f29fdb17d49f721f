"""Every face of every frame, as CSV, JSON Lines or NumPy arrays."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from aomtrack.landmarks import POINT_COUNT
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.lines import RecordFile
from aomtrack.outputs.safety import PendingFile, writing
from aomtrack.tracking.blinks import Blink, BlinkDetector
from aomtrack.tracking.expression import Expression

if TYPE_CHECKING:
    from aomtrack.tracking.face import Face

POSE_COLUMNS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
COLUMNS = (
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *POSE_COLUMNS,
    *(f"{axis}_{point}" for axis in "xy" for point in range(POINT_COUNT)),
    *Expression._fields,
    *("left_eye_closed", "right_eye_closed", "primary"),
)
_ROW = np.dtype(
    [
        *[("frame", "i8"), ("face_id", "i8"), ("timestamp", "f8"), ("confidence", "f4"), ("success", "i1")],
        *[("pose", "f4", len(POSE_COLUMNS)), ("points", "f4", (2, POINT_COUNT))],
        *[("expression", "f4", len(Expression._fields)), ("eyes_closed", "i1", 2), ("primary", "i1")],
    ]
)
DECIMALS = 2
"""Of pixels and millimetres."""
FORGET_AFTER = 5.0
"""Seconds without a face after which its blink detector is dropped."""


def _numbers(values: Any) -> bytes:
    """Comma-separated. This is several times as fast as Python's own formatting."""
    return orjson.dumps(values.round(DECIMALS), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]


def _text(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _file_cell(path: Path) -> bytes:
    # A spreadsheet would take =, +, - or @ at the start for a formula.
    name = _text(path) if path.is_absolute() or str(path)[0].isalpha() else f".{os.sep}{_text(path)}"
    return b',"%s"' % name.replace('"', '""').encode()


class _Eyes:
    """A blink detector for each face in view."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[BlinkDetector, float]] = {}

    def follow(self, result: Result) -> Iterator[tuple["Face", tuple[bool, bool], list[Blink]]]:
        """Each face, whether its eyes are closed, and the blinks that have just ended."""
        now = result.frame.timestamp
        for face in result.faces:
            if face.id not in self._seen or result.still:
                recent = (item for item in self._seen.items() if abs(now - item[1][1]) < FORGET_AFTER)
                self._seen = {**dict(recent), face.id: (BlinkDetector(), now)}
            detector = self._seen[face.id][0]
            self._seen[face.id] = detector, now
            blinks = detector.update(face.expression, now)
            yield face, detector.closed, blinks


class CsvOutput(Output):
    """OpenFace's columns, then ours. With no `file` it goes to standard output."""

    def __init__(self, file: PendingFile | None, *, with_files: bool = False, missing: bytes = b"") -> None:
        self._records = RecordFile(file)
        self._with_files = with_files
        self._eyes = _Eyes()
        measures = COLUMNS.index("left_eye_closed") - COLUMNS.index(POSE_COLUMNS[0])
        self._no_face = b"%d,0,%.6f,0,0," + (missing + b",") * measures + b"0,0,0%s\n"
        self._header = ",".join(COLUMNS + ("file",) * with_files).encode() + b"\n"

    def write(self, result: Result) -> None:
        frame = result.frame
        file = _file_cell(frame.path) if self._with_files and frame.path else b""
        rows = [
            b"%d,%d,%.6f,%.3f,1,%.2f,%.2f,%.2f,%.4f,%.4f,%.4f,%s,%.2f,%.2f,%.2f,%.2f,%.2f,%.2f,%d,%d,%d%s\n"
            % (
                *(frame.index + 1, face.id, frame.timestamp, face.confidence),
                *(*face.pose.position, *face.pose.angles, _numbers(face.points.T.ravel())),
                *(*face.expression, *closed, face is result.faces[0], file),
            )
            for face, closed, _ in self._eyes.follow(result)
        ]
        header, self._header = self._header, b""
        self._records.write(
            header + (b"".join(rows) or self._no_face % (frame.index + 1, frame.timestamp, file))
        )

    def close(self, complete: bool = True) -> None:
        if complete and self._header:
            self._records.write(self._header)
        self._records.close(complete)


class JsonLinesOutput(Output):
    """An object for each frame. With no `file` it goes to standard output."""

    def __init__(self, file: PendingFile | None) -> None:
        self._records = RecordFile(file)
        self._eyes = _Eyes()

    def write(self, result: Result) -> None:
        frame = result.frame
        record: dict[str, Any] = {"frame": frame.index + 1, "timestamp": round(frame.timestamp, 6)}
        if frame.path:
            record["file"] = _text(frame.path)
        record["faces"] = [self._describe(*seen) for seen in self._eyes.follow(result)]
        self._records.write(
            orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
        )

    @staticmethod
    def _describe(face: "Face", closed: tuple[bool, bool], blinks: list[Blink]) -> dict[str, Any]:
        return {
            "id": face.id,
            "confidence": round(face.confidence, 3),
            "position": np.round(face.pose.position, DECIMALS),
            "rotation": np.round(face.pose.angles, 4),
            "expression": {name: round(value, DECIMALS) for name, value in face.expression._asdict().items()},
            "eyes_closed": closed,
            "blinks": [blink._asdict() for blink in blinks],
            "points": np.ascontiguousarray(face.points.round(DECIMALS)),
        }

    def close(self, complete: bool = True) -> None:
        self._records.close(complete)


class NpzOutput(Output):
    """The CSV's rows as arrays. An archive is unreadable until it is whole, so they gather in a CSV beside it."""

    def __init__(self, file: PendingFile, photos: Sequence[Path] = ()) -> None:
        self._file = file
        self._photos = photos
        self._gathered = PendingFile(file.path.with_name(f"{file.path.name}.csv"), force=True)
        self._rows = CsvOutput(self._gathered, missing=b"nan")
        self._empty = True

    def write(self, result: Result) -> None:
        self._rows.write(result)
        self._empty = False

    def close(self, complete: bool = True) -> None:
        self._rows.close(complete=False)
        if self._empty and not complete:
            return
        with writing(self._file.partial):
            rows = np.empty(0, _ROW)
            if not self._empty:
                rows = np.loadtxt(self._gathered.partial, _ROW, delimiter=",", skiprows=1, ndmin=1)
            arrays: dict[str, Any] = {name: rows[name] for name in _ROW.names or ()}
            arrays["points"] = rows["points"].swapaxes(1, 2)
            arrays |= {name: rows[name].astype(bool) for name in ("success", "eyes_closed", "primary")}
            if self._photos:
                arrays["file"] = np.array([_text(path) for path in self._photos])[rows["frame"] - 1]
            try:
                with self._file.partial.open("wb") as archive:
                    np.savez(archive, **arrays)
            except OSError:
                self._file.partial.unlink(missing_ok=True)
                raise
            self._gathered.partial.unlink(missing_ok=True)
        if complete:
            self._file.commit()
