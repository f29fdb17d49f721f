"""Blocks of rows as the text of CSV and JSON Lines, and as NumPy's archive."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, cast

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.analysis.analyser import FaceAnalyser
from aomtrack.face import Face
from aomtrack.results.cells import path_text, plain_text, quoted, quoted_if_needed
from aomtrack.results.columns import FILE, NAME, Column, columns_of, usual_headers
from aomtrack.results.numbers import format_cells, json_values
from aomtrack.results.rows import Block

TABLE_FORMATS = {".csv": "CSV in OpenFace's columns", ".npz": "NumPy arrays", ".jsonl": "JSON Lines"}
FILE_ARRAY = "path"
"""What an archive calls the `file` column, since `numpy.savez` has a parameter of that name."""
BLINKS, _BEFORE_BLINKS = "blinks", "eyes_closed"


@dataclass(frozen=True)
class Layout:
    """Which columns a table has. One that was read from a file keeps that file's."""

    headers: tuple[str, ...] = field(default_factory=usual_headers)
    """As in CSV, with the user's own among them."""
    per_frame: frozenset[str] = frozenset({FILE})
    """Those that are not in the schema, and that JSON Lines gives once for each frame."""
    from_csv: bool = False
    """Whether the user's own values were a CSV's cells. They then go back as they came."""
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The user's own arrays that do not have a value for each row. Only an archive holds them."""

    def columns(self, format: str) -> list[Column]:
        headers = set(self.headers)
        return [column for column in columns_of(format) if not headers.isdisjoint(column.cells)]

    @property
    def others(self) -> list[str]:
        """The headers that are not in the schema of numbers."""
        usual = set(usual_headers())
        return [header for header in self.headers if header not in usual]


class TextFormat(Protocol):
    header: bytes

    def lines(self, block: Block) -> bytes: ...


def text_format(suffix: str, layout: Layout) -> TextFormat:
    """One for each file, whose blocks it must be given in order."""
    return JsonLinesFormat(layout) if suffix.lower() == ".jsonl" else CsvFormat(layout)


class CsvFormat:
    def __init__(self, layout: Layout) -> None:
        self.header = b",".join(map(quoted_if_needed, layout.headers)) + b"\n"
        self._layout, self._columns, self._others = layout, layout.columns("csv"), layout.others
        groups = [*(column.cells for column in self._columns), *((header,) for header in self._others)]
        places = {header: place for place, header in enumerate(layout.headers)}
        order = sorted(range(len(groups)), key=lambda group: places.get(groups[group][0], -1))
        # Unless the user has moved or removed single cells, each column's cells can stay joined.
        self._joined = tuple(chain.from_iterable(groups[group] for group in order)) == layout.headers
        if not self._joined:
            made = {header: place for place, header in enumerate(chain.from_iterable(groups))}
            order = [made[header] for header in layout.headers]
        self._in_order = itemgetter(*order)

    def lines(self, block: Block) -> bytes:
        parts: list[Any] = [format_cells(column, block.rows[column.key]) for column in self._columns]
        if not self._joined:
            parts = [
                cells for part in parts for cells in zip(*(row.split(b",") for row in part), strict=True)
            ]
        parts += [[self._cell(header, value) for value in block.others[header]] for header in self._others]
        return b"".join([b",".join(cells) + b"\n" for cells in zip(*self._in_order(parts), strict=True)])

    def _cell(self, header: str, value: Any) -> bytes:
        if not isinstance(value, str):
            text = orjson.dumps(_plain(value), default=str).decode()
            return b"" if text == "null" else quoted_if_needed(text)
        if self._layout.from_csv and header != NAME:
            return quoted_if_needed(value)
        return quoted(path_text(Path(value)) if header == FILE else plain_text(value)) if value else b""


class _Eyes(NamedTuple):
    """All that timing blinks needs of a face."""

    id: int
    eyes_closed: tuple[bool, bool]


class JsonLinesFormat:
    header = b""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._columns, self._others = layout, layout.columns("jsonl"), layout.others
        self._analyser = FaceAnalyser()

    def lines(self, block: Block) -> bytes:
        of_frames: dict[str, list[Any]] = {}
        of_faces: dict[str, list[Any]] = {}
        starts = np.flatnonzero(np.diff(block.rows["frame"], prepend=-1)).tolist()
        frames = [range(*each) for each in zip(starts, [*starts[1:], len(block.rows)], strict=True)]
        for column in self._columns:
            (of_frames if column.per_frame else of_faces)[column.key] = json_values(
                column, block.rows[column.key]
            )
            if column.key == _BEFORE_BLINKS:
                of_faces[BLINKS] = self._blinks(block, frames)
        for header in self._others:
            values = [_plain(value) for value in block.others[header]]
            (of_frames if header in self._layout.per_frame else of_faces)[header] = values
        found, lines = block.rows["success"].tolist(), []
        for rows in frames:
            record = {key: values[rows[0]] for key, values in of_frames.items()}
            record["faces"] = [
                {key: each[row] for key, each in of_faces.items()} for row in rows if found[row]
            ]
            options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
            lines.append(orjson.dumps(record, default=str, option=options))
        return b"".join(lines)

    def _blinks(self, block: Block, frames: Iterable[range]) -> list[list[dict[str, Any]]]:
        ids, closed, found, times = (
            block.rows[key].tolist() for key in ("id", "eyes_closed", "success", "timestamp")
        )
        blinks = []
        for rows in frames:
            eyes = [_Eyes(ids[row], tuple(closed[row])) for row in rows if found[row]]
            ended = self._analyser.update(cast(list[Face], eyes), times[rows[0]])
            blinks += [[each._asdict() for each in ended[ids[row]].blinks] if eyes else [] for row in rows]
        return blinks


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def archive_arrays() -> dict[str, list[Column]]:
    """The columns that make each of an archive's arrays."""
    arrays: dict[str, list[Column]] = {}
    for column in columns_of("npz"):
        arrays.setdefault(column.array or column.key, []).append(column)
    return arrays


def write_archive(
    file: IO[bytes],
    layout: Layout,
    count: int,
    blocks: Callable[[], Iterator[Block]],
    others: Mapping[str, NDArray[Any]],
) -> None:
    """Each array is written a block at a time, so none need fit in memory. `others` are whole columns."""
    present = layout.columns("npz")
    with zipfile.ZipFile(file, "w") as archive:
        for name, parts in archive_arrays().items():
            if not any(column in present for column in parts):
                continue
            shape = (sum(len(column.cells) for column in parts),) if parts[1:] else parts[0].shape
            dtype = np.dtype(parts[0].dtype)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": dtype.str, "fortran_order": False, "shape": (count, *shape)}
                np.lib.format.write_array_header_1_0(member, header)
                for block in blocks():
                    member.write(np.hstack([block.rows[each.key] for each in parts]).astype(dtype).tobytes())
        for name, values in {**others, **layout.arrays}.items():
            with archive.open(f"{FILE_ARRAY if name == FILE else name}.npy", "w", force_zip64=True) as member:
                np.save(member, _without_objects(values), allow_pickle=False)


def _without_objects(values: NDArray[Any]) -> NDArray[Any]:
    """Numbers if all are, and otherwise text."""
    if values.dtype != object:
        return values
    if len(values) and all(isinstance(value, int | float | None) for value in values):
        return np.array([np.nan if value is None else value for value in values])
    return np.array(["" if value is None else str(value) for value in values], str)
