"""A results file as `Results`. Everything in it is kept, the user's own columns too."""

import csv
import os
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.results.cells import as_typed
from aomtrack.results.columns import FILE, NAME, Column, columns_of, usual_headers
from aomtrack.results.formats import BLINKS, FILE_ARRAY, TABLE_FORMATS, Layout, archive_arrays
from aomtrack.results.index import in_order
from aomtrack.results.provenance import EDITED, NPZ_KEY, corrections_in, is_unaltered, read_provenance
from aomtrack.results.rows import Block, Rows, empty_rows
from aomtrack.results.spreadsheet import Line, Sheet, numbers_in, open_sheet
from aomtrack.results.table import BLOCK_ROWS, Collector, Results
from aomtrack.sources.base import check_file

MAX_ID, MAX_FRAME = 10**6, 10**8
_NEEDED = ("frame", "id", "confidence", "success", "points")
_FILLED_FOR_A_FACE = {cell for column in columns_of("csv") if column.read for cell in column.cells}
_FAULTS = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    OverflowError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
)

T = TypeVar("T")


def read_results(path: str | os.PathLike[str]) -> Results:
    """Read a .csv, .npz or .jsonl file that `aomtrack track` wrote, even after a spreadsheet has saved it."""
    path = Path(path)
    with reporting_faults(path):
        read = {".csv": _read_csv, ".npz": _read_archive, ".jsonl": _read_json_lines}[path.suffix.lower()]
        results = _checked(read(path))
        record = read_provenance(path) or {"input": {}}
        edited = {} if "result" in record and is_unaltered(path, record) else {EDITED: True}
    described = {key: value for key, value in record.items() if key not in ("result", "corrections")} | edited
    held = tuple(each | {"id": id} for id, each in corrections_in(record).items() if isinstance(each, dict))
    return replace(results, describe=lambda: described, corrections=held)


@contextmanager
def reporting_faults(path: Path) -> Iterator[None]:
    if path.suffix.lower() not in TABLE_FORMATS:
        raise AomtrackError(f"{path} is not a results file: those end in {', '.join(TABLE_FORMATS)}")
    check_file(path)
    try:
        yield
    except UnicodeError as error:
        raise AomtrackError(f"{path} cannot be read as results: save it as UTF-8 text") from error
    except _FAULTS as error:
        raise AomtrackError(f"{path} cannot be read as results: {error}") from error


def distinct_headers(sheet: Sheet) -> list[str]:
    headers = [header or f"Unnamed: {place}" for place, header in enumerate(sheet.headers)]
    if twice := [header for header, count in Counter(headers).items() if count > 1]:
        raise ValueError(f"it has two columns named {twice[0]!r}")
    return headers


def filled_out(lines: Iterable[Line], headers: Sequence[str]) -> Iterator[Line]:
    """Some spreadsheets leave out the empty cells at the end of a line. One that was cut is refused."""
    width, first_point = len(headers), headers.index("x_0")
    last_filled = max(place for place, header in enumerate(headers) if header in _FILLED_FOR_A_FACE)
    for line in lines:
        number, cells = line
        if (first_point < len(cells) <= last_filled and cells[first_point]) or any(cells[width:]):
            raise ValueError(f"line {number} has {len(cells)} cells, and the header has {width}")
        cells += [""] * (width - len(cells))
        yield line


def _read_csv(path: Path) -> Results:
    with open_sheet(path, "x_0") as sheet:
        headers = distinct_headers(sheet)
        layout = _complete(Layout(tuple(headers), from_csv=True))
        collector = Collector(layout, precise=True)
        for lines in _batches(filled_out(sheet.lines, headers)):
            collector.add(_csv_block(sheet, layout, lines))
    results = collector.results()
    others = {header: results.others.get(header, np.empty(0, object)) for header in layout.others}
    unnamed = [headers[place] for place, header in enumerate(sheet.headers) if not header]
    blank = {header for header in unnamed if not any(others[header])}
    others = {header: values for header, values in others.items() if header not in blank}
    layout = replace(layout, headers=tuple(header for header in headers if header not in blank))
    return replace(results, layout=layout, others=others)


def _csv_block(sheet: Sheet, layout: Layout, lines: list[Line]) -> Block:
    places = {header: place for place, header in enumerate(layout.headers)}
    numeric = [header for header in usual_headers() if header in places]
    wanted = [places[header] for header in numeric]
    table = np.array([numbers_in(line, wanted, layout.headers) for line in lines])
    by_header, absent = dict(zip(numeric, table.T, strict=True)), np.full(len(lines), np.nan)
    rows = empty_rows(len(lines), precise=True)
    for column in layout.columns("csv"):
        values = np.column_stack([by_header.get(header, absent) for header in column.cells])
        _put(rows, column, values.reshape(len(rows), *column.shape, order=column.order))
    others = {}
    for header in layout.others:
        as_text = as_typed if header == NAME else sheet.as_text
        others[header] = np.array([as_text(line.cells[places[header]]) for line in lines], object)
    return Block(_checked_rows(rows), others)


def _read_archive(path: Path) -> Results:
    with zipfile.ZipFile(path), np.load(path) as archive:  # NumPy would take any other file for a pickle.
        arrays = {FILE if name == FILE_ARRAY else name: archive[name] for name in archive if name != NPZ_KEY}
    count = len(arrays.get("frame", ()))
    ours = {name: parts for name, parts in archive_arrays().items() if name in arrays}
    own = {name: values for name, values in arrays.items() if name not in ours}
    by_row = {name: values for name, values in own.items() if np.shape(values)[:1] == (count,)}
    layout = _layout([column for parts in ours.values() for column in parts], by_row)
    collector = Collector(replace(layout, arrays={name: own[name] for name in own if name not in by_row}))
    for start in range(0, count, BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        rows = empty_rows(len(arrays["frame"][block]))
        for name, parts in ours.items():
            pieces = np.split(arrays[name][block], len(parts), axis=-1)
            for column, values in zip(parts, pieces, strict=True):
                _put(rows, column, values)
        collector.add(Block(_checked_rows(rows), {name: values[block] for name, values in by_row.items()}))
    return collector.results()


def _read_json_lines(path: Path) -> Results:
    schema = {column.key: column for column in columns_of("csv")}
    collector, count = Collector(Layout(), precise=True), 0
    keys: dict[str, bool] = {}  # Whether each is a frame's, and not a face's.
    own: dict[str, dict[int, Any]] = {}
    with path.open(encoding="utf-8-sig") as file:
        for records in _batches(orjson.loads(line) for line in file if line.strip()):
            lines = [line for record in records for line in flattened(record, keys)]
            rows = empty_rows(len(lines), precise=True)
            for row, line in enumerate(lines):
                for key, value in line.items():
                    if column := schema.get(key):
                        cells = list(map(dict(value).get, column.cells)) if column.json_object else value
                        _put(rows[row : row + 1], column, np.array([cells], np.float64))
                    elif key != BLINKS:  # They follow from `eyes_closed`.
                        own.setdefault(key, {})[count + row] = value
            collector.add(Block(_checked_rows(rows), {}))
            count += len(rows)
    others = {key: np.fromiter(map(values.get, range(count)), object, count) for key, values in own.items()}
    has_faces = not all(keys.values())
    layout = _layout([column for key, column in schema.items() if key in keys or not has_faces], others)
    per_frame = frozenset(key for key in own if keys[key])
    return replace(collector.results(), layout=replace(layout, per_frame=per_frame), others=others)


def flattened(record: Any, keys: dict[str, bool]) -> list[dict[str, Any]]:
    """A frame's rows, as in the other formats. It adds the keys that it meets to `keys`."""
    if not (isinstance(record, dict) and "frame" in record and isinstance(record.get("faces"), list)):
        raise ValueError("a line has no 'frame' or no 'faces'")
    faces = [dict(face) | {"success": True} for face in record.pop("faces")]
    keys |= dict.fromkeys(record, True) | {key: False for face in faces for key in face}
    return [record | face for face in faces or [{}]]


def _layout(present: list[Column], others: Iterable[str]) -> Layout:
    wanted = {*others, *(header for column in present for header in column.cells)}
    headers = [header for header in usual_headers(wanted) if header in wanted]
    return _complete(Layout(tuple(dict.fromkeys([*headers, *others]))))


def _complete(layout: Layout) -> Layout:
    needed = [header for column in columns_of("csv") if column.key in _NEEDED for header in column.cells]
    if absent := [header for header in needed if header not in layout.headers]:
        raise ValueError(f"it has no column {absent[0]!r}")
    return layout


def _put(rows: Rows, column: Column, values: NDArray[Any]) -> None:
    if values.shape != (len(rows), *column.shape):
        raise ValueError(f"its {column.key!r} does not have the shape {column.shape} in each row")
    rows[column.key] = values if column.is_float else whole_numbers(column.cells[0], values)


def whole_numbers(header: str, values: NDArray[Any]) -> NDArray[np.int64]:
    """An empty cell is 0."""
    values = np.nan_to_num(values.astype(np.float64))
    if (odd := (values != values.round()) | (abs(values) > MAX_FRAME)).any():
        raise ValueError(f"{header} must be a whole number up to {MAX_FRAME:,}, not {values[odd][0]:g}")
    return values.astype(np.int64)


def _checked_rows(rows: Rows) -> Rows:
    if (rows["frame"] < 1).any():
        raise ValueError("a row has no frame, or one under 1")
    faces = rows[rows["success"]]
    size = np.ptp(faces["points"], axis=1).min(axis=1)
    for fault, where in (
        ("no proper points", ~((size > 0) & (size < MAX_FRAME))),
        ("no confidence", ~np.isfinite(faces["confidence"])),
        (f"an id that is not from 0 to {MAX_ID:,}", (faces["id"] < 0) | (faces["id"] > MAX_ID)),
    ):
        if where.any():
            raise ValueError(f"a face in frame {faces['frame'][where][0]} has {fault}")
    return rows


def _checked(results: Results) -> Results:
    """In order, and with each person's name taken from whichever rows have it."""
    index = results.index.copy()
    if "primary" not in results.layout.headers:  # Then a frame's first face is.
        index["primary"][np.unique(index["frame"], return_index=True)[1]] = True
        index["primary"] &= index["success"]
    index = in_order(index)
    faces = index[index["success"]]
    check_once_in_a_frame(faces["frame"], faces["id"])
    others = dict(results.others)
    names = names_of(faces["id"], others.pop(NAME)[faces["origin"]]) if NAME in others else {}
    return replace(results, index=index, others=others, names=names)


def check_once_in_a_frame(frames: NDArray[np.integer], ids: NDArray[np.integer]) -> None:
    """`frames` count from 0."""
    pairs, counts = np.unique(frames.astype(np.int64) * (MAX_ID + 1) + ids, return_counts=True)
    if (counts > 1).any():
        frame, number = divmod(int(pairs[counts > 1][0]), MAX_ID + 1)
        raise ValueError(f"face {number} is in frame {frame + 1} twice")


def names_of(ids: NDArray[np.integer], cells: NDArray[Any]) -> dict[int, str]:
    names: dict[int, str] = {}
    for number, cell in zip(ids.tolist(), cells.tolist(), strict=True):
        name = unicodedata.normalize("NFC", str(cell or "").strip())
        if name and names.setdefault(number, name) != name:
            raise ValueError(f"face {number} is named both {names[number]!r} and {name!r}: keep one name")
    return names


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, BLOCK_ROWS)):
        yield batch
