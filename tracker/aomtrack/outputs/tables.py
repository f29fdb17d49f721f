"""Every face of every frame, as CSV, JSON Lines or NumPy arrays."""

import math
import os
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from aomtrack.analysis.blinks import Blink, BlinkDetector
from aomtrack.face import Expression
from aomtrack.landmarks import POINT_COUNT
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.lines import RecordFile
from aomtrack.outputs.safety import PendingFile, writing

if TYPE_CHECKING:
    from aomtrack.face import Face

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
WRITE_INTERVAL = 0.025
"""Seconds: under a camera's frame interval, so that live rows do not wait."""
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


class _Entry(NamedTuple):
    """What a table needs of a result: not its picture, which can be freed."""

    number: int
    timestamp: float
    path: Path | None
    faces: Sequence["Face"]
    still: bool


class _Table(Output):
    """Results that come quickly are written together, which with warm caches takes a third of the time."""

    def __init__(self, file: PendingFile | None, header: bytes = b"") -> None:
        self._records = RecordFile(file)
        self._header = header
        self._waiting: list[_Entry] = []
        self._written_at = -math.inf
        self._eyes: dict[int, tuple[BlinkDetector, float]] = {}

    @abstractmethod
    def _format(self, entry: _Entry) -> bytes: ...

    def write(self, result: Result) -> None:
        frame = result.frame
        self._waiting.append(_Entry(frame.index + 1, frame.timestamp, frame.path, result.faces, result.still))
        if time.perf_counter() - self._written_at > WRITE_INTERVAL:
            self._flush()

    def close(self, complete: bool = True) -> None:
        try:
            if self._waiting or complete:
                self._flush()
        except OutputError:
            self._records.close(complete=False)
            raise
        self._records.close(complete)

    def _flush(self) -> None:
        header, entries, self._header, self._waiting = self._header, self._waiting, b"", []
        self._written_at = time.perf_counter()
        self._records.write(header + b"".join(map(self._format, entries)))

    def _with_eyes(self, entry: _Entry) -> Iterator[tuple["Face", tuple[bool, bool], list[Blink]]]:
        """Each face, whether its eyes are closed, and the blinks that have just ended."""
        now = entry.timestamp
        for face in entry.faces:
            if face.id not in self._eyes or entry.still:
                recent = {key: seen for key, seen in self._eyes.items() if abs(now - seen[1]) < FORGET_AFTER}
                self._eyes = {**recent, face.id: (BlinkDetector(), now)}
            detector = self._eyes[face.id][0]
            self._eyes[face.id] = detector, now
            blinks = detector.update(face.expression, now)
            yield face, detector.closed, blinks


class CsvOutput(_Table):
    """OpenFace's columns, then ours. With no `file` it goes to standard output."""

    def __init__(self, file: PendingFile | None, *, with_files: bool = False, missing: bytes = b"") -> None:
        super().__init__(file, ",".join(COLUMNS + ("file",) * with_files).encode() + b"\n")
        self._with_files = with_files
        measures = COLUMNS.index("left_eye_closed") - COLUMNS.index(POSE_COLUMNS[0])
        self._no_face = b"%d,0,%.6f,0,0," + (missing + b",") * measures + b"0,0,0%s\n"

    def _format(self, entry: _Entry) -> bytes:
        file = _file_cell(entry.path) if self._with_files and entry.path else b""
        rows = [
            b"%d,%d,%.6f,%.3f,1,%.2f,%.2f,%.2f,%.4f,%.4f,%.4f,%s,%.2f,%.2f,%.2f,%.2f,%.2f,%.2f,%d,%d,%d%s\n"
            % (
                *(entry.number, face.id, entry.timestamp, face.confidence),
                *(*face.pose.position, *face.pose.angles, _numbers(face.points.T.ravel())),
                *(*face.expression, *closed, face is entry.faces[0], file),
            )
            for face, closed, _ in self._with_eyes(entry)
        ]
        return b"".join(rows) or self._no_face % (entry.number, entry.timestamp, file)


class JsonLinesOutput(_Table):
    """An object for each frame. With no `file` it goes to standard output."""

    def _format(self, entry: _Entry) -> bytes:
        record: dict[str, Any] = {"frame": entry.number, "timestamp": round(entry.timestamp, 6)}
        if entry.path:
            record["file"] = _text(entry.path)
        record["faces"] = [self._describe(*seen) for seen in self._with_eyes(entry)]
        return orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)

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


class NpzOutput(Output):
    """The CSV's rows as arrays. Half an archive is unreadable, so they gather in a CSV beside it."""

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
                arrays["path"] = np.array([_text(path) for path in self._photos])[rows["frame"] - 1]
            try:
                with self._file.partial.open("wb") as archive:
                    np.savez(archive, **arrays)
            except OSError:
                self._file.partial.unlink(missing_ok=True)
                raise
            self._gathered.partial.unlink(missing_ok=True)
        if complete:
            self._file.commit()
