"""A few columns of a results file. It is several times as quick as reading all of them."""

import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from aomtrack.results import reading
from aomtrack.results.cells import as_typed
from aomtrack.results.columns import FILE, NAME, Column, columns_of
from aomtrack.results.formats import FILE_ARRAY, archive_arrays
from aomtrack.results.numbers import cells_by_header
from aomtrack.results.spreadsheet import numbers_in, open_sheet

Columns = dict[str, NDArray[Any]]
_NEEDED = ("frame", "face_id", "success")


class Selection(NamedTuple):
    columns: Columns
    """As `Results.columns`, in the file's order of rows. Those that the file lacks are left out."""
    names: dict[int, str]


def read_columns(path: Path, headers: Collection[str]) -> Selection:
    """The numbers under these headers and those that say whose they are, and `file` if there is one."""
    with reading.reporting_faults(path):
        read = {".csv": _of_csv, ".npz": _of_archive, ".jsonl": _of_json_lines}[path.suffix.lower()]
        columns = read(path, {*headers, *_NEEDED})
        if absent := [header for header in _NEEDED if header not in columns]:
            raise ValueError(f"it has no column {absent[0]!r}" if columns else "it has no rows")
        if len(set(map(len, columns.values()))) > 1:
            raise ValueError("its arrays are not all of one length")
        frames, ids, found = (reading.whole_numbers(header, columns[header]) for header in _NEEDED)
        columns |= {"frame": frames, "face_id": ids, "success": found}
        reading.check_once_in_a_frame(frames[found > 0] - 1, ids[found > 0])
        names = reading.names_of(ids[found > 0], columns.pop(NAME)[found > 0]) if NAME in columns else {}
    return Selection(columns, names)


def _of_csv(path: Path, wanted: Collection[str]) -> Columns:
    with open_sheet(path, "x_0") as sheet:
        headers = reading.distinct_headers(sheet)
        places = [place for place, header in enumerate(headers) if header in wanted]
        texts = {header: headers.index(header) for header in (FILE, NAME) if header in headers}
        numbers, cells = list[NDArray[np.float64]](), {header: list[str]() for header in texts}
        # A line at a time: a batch of whole lines would not stay in the processor's cache.
        for line in reading.filled_out(sheet.lines, headers):
            numbers.append(numbers_in(line, places, headers))
            for header, place in texts.items():
                cells[header].append(as_typed(line.cells[place]))
    columns = dict(zip((headers[place] for place in places), np.transpose(numbers), strict=False))
    return columns and columns | {header: np.array(values, object) for header, values in cells.items()}


def _of_archive(path: Path, wanted: Collection[str]) -> Columns:
    with zipfile.ZipFile(path), np.load(path) as archive:  # NumPy would take any other file for a pickle.
        block = {
            header: archive[name] for header, name in ((FILE, FILE_ARRAY), (NAME, NAME)) if name in archive
        }
        for name, parts in archive_arrays().items():
            if name in archive and any(cell in wanted for column in parts for cell in column.cells):
                for column, values in zip(parts, np.split(archive[name], len(parts), axis=-1), strict=True):
                    block |= cells_by_header(column, values, wanted)
    return block


def _of_json_lines(path: Path, wanted: Collection[str]) -> Columns:
    keys: dict[str, bool] = {}
    getters = {
        header: _getter(column, header)
        for column in columns_of("csv")
        for header in column.cells
        if header in wanted
    }
    numbers, names = list[list[Any]](), []
    with path.open(encoding="utf-8-sig") as file:
        for text in filter(str.strip, file):
            for line in reading.flattened(orjson.loads(text), keys):
                numbers.append([get(line) for get in getters.values()])
                names.append(line.get(NAME))
    if not numbers:
        return {}
    block = dict(zip(getters, np.array(numbers, np.float64).T, strict=True))
    absent = [cell for column in columns_of("csv") if column.key not in keys for cell in column.cells]
    block = {header: block[header] for header in block if header in _NEEDED or header not in absent}
    return block | {header: np.array(names, object) for header in (FILE, NAME) if header in keys}


def _getter(column: Column, header: str) -> Callable[[dict[str, Any]], Any]:
    """Gives that cell of a face's record, or None."""
    place = np.unravel_index(column.cells.index(header), column.shape, column.order) if column.shape else ()
    steps = [header] if column.json_object else list(map(int, place))

    def get(line: dict[str, Any]) -> Any:
        value = line.get(column.key)
        for step in steps if value is not None else ():
            value = value[step]  # type: ignore[index]
        return value

    return get
