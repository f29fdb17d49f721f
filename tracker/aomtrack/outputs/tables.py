"""Every face of every frame, as CSV, JSON Lines or NumPy arrays, in the columns of `columns.py`."""

import math
import os
import time
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BufferedWriter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from aomtrack.files import PendingFile, fit_name, writing
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.cells import path_text, plain_text, quoted
from aomtrack.outputs.columns import Column, Row, columns_of
from aomtrack.outputs.lines import RecordFile
from aomtrack.outputs.numbers import format_cells, json_values

WRITE_INTERVAL = 0.025
"""Seconds: under a camera's frame interval, so that live rows do not wait."""
BEFORE_FILE, BEFORE_NAME = "primary", "points_3d"
"""The `file` and `name` columns follow these, so that they keep their places as columns are added."""


def _text(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


class _Entry(NamedTuple):
    """What a table needs of a result. It holds no picture, so that the picture can be freed."""

    frame_values: dict[str, Any]
    path: Path | None
    rows: list[Row]


class _Table(Output):
    """Results that come quickly are written together, which with warm caches takes a third of the time."""

    def __init__(self, file: PendingFile | None, columns: Sequence[Column], header: bytes = b"") -> None:
        self._records = RecordFile(file)
        self._frame_columns = [column for column in columns if column.per_frame]
        self._header = header
        self._waiting: list[_Entry] = []
        self._written_at = -math.inf

    @abstractmethod
    def _format(self, entries: Sequence[_Entry]) -> bytes: ...

    def write(self, result: Result) -> None:
        values = {column.key: column.read(result.frame) for column in self._frame_columns}
        rows = [Row(face, result.analysis_of(face)) for face in result.faces]
        self._waiting.append(_Entry(values, result.frame.path, rows))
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
        self._records.write(header + self._format(entries))


class CsvOutput(_Table):
    """OpenFace's columns, then ours. With no `file` it goes to standard output."""

    def __init__(
        self,
        file: PendingFile | None,
        *,
        with_files: bool = False,
        columns: Sequence[Column] | None = None,
        missing: bytes = b"",
        names: Mapping[int, str] | None = None,
    ) -> None:
        self._columns = columns = columns or columns_of("csv")
        keys = [column.key for column in columns]
        self._file_place = keys.index(BEFORE_FILE) + 1 if with_files else None
        self._name_place = keys.index(BEFORE_NAME) + 1 if names else None
        self._names = {number: quoted(plain_text(name)) for number, name in (names or {}).items()}
        self._missing = missing
        headers = [",".join(column.cells) for column in columns]
        if self._name_place:
            headers.insert(self._name_place, "name")
        if self._file_place:
            headers.insert(self._file_place, "file")
        super().__init__(file, columns, ",".join(headers).encode() + b"\n")
        self._without_face = {
            column.key: b",".join(
                [missing if column.is_float and not column.zero_without_face else b"0"] * len(column.cells)
            )
            for column in columns
        }

    def _format(self, entries: Sequence[_Entry]) -> bytes:
        lines = [(entry, row) for entry in entries for row in entry.rows or (None,)]
        parts = [self._cells(column, lines) for column in self._columns]
        if self._name_place:
            names = [self._names.get(row.face.id, b"") if row else b"" for _, row in lines]
            parts.insert(self._name_place, names)
        if self._file_place:
            files = [quoted(path_text(entry.path)) if entry.path else b"" for entry, _ in lines]
            parts.insert(self._file_place, files)
        return b"".join([b",".join(cells) + b"\n" for cells in zip(*parts, strict=True)])

    def _cells(self, column: Column, lines: Sequence[tuple[_Entry, Row | None]]) -> list[bytes]:
        """One column's cells in each line."""
        if column.per_frame:
            return format_cells(column, [entry.frame_values[column.key] for entry, _ in lines], self._missing)
        cells = iter(format_cells(column, [column.read(row) for _, row in lines if row], self._missing))
        return [next(cells) if row else self._without_face[column.key] for _, row in lines]


class JsonLinesOutput(_Table):
    """An object for each frame. With no `file` it goes to standard output."""

    def __init__(self, file: PendingFile | None, names: Mapping[int, str] | None = None) -> None:
        columns = columns_of("jsonl")
        if names:
            columns += (Column("name", lambda row: names.get(row.face.id, ""), "O"),)
        super().__init__(file, columns)
        self._face_columns = [column for column in columns if not column.per_frame]

    def _format(self, entries: Sequence[_Entry]) -> bytes:
        rows = [row for entry in entries for row in entry.rows]
        faces = _objects(self._face_columns, lambda column: [column.read(row) for row in rows])
        frames = _objects(
            self._frame_columns, lambda column: [each.frame_values[column.key] for each in entries]
        )
        lines = []
        for entry, record in zip(entries, frames, strict=True):
            if entry.path:
                record["file"] = _text(entry.path)
            record["faces"] = [next(faces) for _ in entry.rows]
            lines.append(orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))
        return b"".join(lines)


def _objects(columns: Sequence[Column], read: Callable[[Column], list[Any]]) -> Iterator[dict[str, Any]]:
    keys = [column.key for column in columns]
    values = [json_values(column, read(column)) for column in columns]
    return (dict(zip(keys, each, strict=True)) for each in zip(*values, strict=True))


class NpzOutput(Output):
    """The rows as arrays. Half an archive is unreadable, so the rows are first written to a CSV beside it."""

    def __init__(
        self, file: PendingFile, photos: Sequence[Path] = (), names: Mapping[int, str] | None = None
    ) -> None:
        self._file = file
        self._names = names
        self._photos = photos
        self._columns = columns_of("npz")
        rows = file.target.with_name(fit_name(file.target.name, ".csv"))
        self._rows_file = PendingFile(rows, force=True, keep_partial=file.keep_partial)
        self._rows = CsvOutput(self._rows_file, columns=self._columns, missing=b"nan")
        self._empty = True

    def write(self, result: Result) -> None:
        self._rows.write(result)
        self._empty = False

    def close(self, complete: bool = True) -> None:
        try:
            self._rows.close(complete=False)
            if complete or not self._empty:
                self._write_archive()
        finally:
            self._rows_file.release()
        if complete:
            self._file.commit()

    def _write_archive(self) -> None:
        with writing(self._file.partial):
            arrays = self._arrays()
            try:
                with BufferedWriter(self._file.create()) as archive:
                    np.savez(archive, **arrays)
            except OSError:
                self._file.partial.unlink(missing_ok=True)
                raise
            self._rows_file.partial.unlink(missing_ok=True)

    def _arrays(self) -> dict[str, Any]:
        layout = np.dtype([(column.key, column.dtype, (len(column.cells),)) for column in self._columns])
        rows = np.empty(0, layout)
        if not self._empty:
            rows = np.loadtxt(self._rows_file.partial, layout, delimiter=",", skiprows=1, ndmin=1)
        parts = defaultdict(list)
        for column in self._columns:
            values = rows[column.key].reshape((len(rows), *column.shape), order=column.order)
            parts[column.array or column.key].append(values)
        arrays = {name: np.hstack(each) if each[1:] else each[0] for name, each in parts.items()}
        if self._photos:
            arrays["path"] = np.array([_text(path) for path in self._photos])[arrays["frame"] - 1]
        if self._names:
            names = [self._names.get(number, "") for number in arrays["face_id"].tolist()]
            arrays["name"] = np.where(arrays["success"], np.array(names, str), "")
        return arrays
