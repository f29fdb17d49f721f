"""`Results`: every row of one recording."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BufferedWriter
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.action_units import usual_face
from aomtrack.analysis.events.people import Person, events_table, people_in, people_table
from aomtrack.analysis.events.traces import HEADERS
from aomtrack.errors import OutputError
from aomtrack.files import writing
from aomtrack.results.columns import FILE, NAME, usual_headers
from aomtrack.results.faces import FaceMaker
from aomtrack.results.formats import TABLE_FORMATS, Layout, text_format, write_archive
from aomtrack.results.index import ENTRY, Index, in_order, index_of
from aomtrack.results.numbers import cells_by_header
from aomtrack.results.provenance import Record, ResultFile, corrections_in, replaceable_record
from aomtrack.results.rows import Block, Rows, activations_in, clear_faces, empty_rows, put_action_units
from aomtrack.results.spool import Spool

BLOCK_ROWS = 512
_USUAL_ROWS = 4000  # At most so many of a person's rows, evenly spaced, give their usual face.


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A row for each face in each frame, and one for each frame with no face. It never changes.

    `track_video` and `read_results` make one. The rows of a long recording are in a temporary file.
    """

    spool: Spool
    index: Index
    """An entry for each row, in order. Its `id`, `primary` and `success` override the spool's."""
    layout: Layout = field(default_factory=Layout)
    others: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The `file` column and the user's own. An entry's `origin` is its place in them."""
    names: Mapping[int, str] = field(default_factory=dict)
    """By face id."""
    describe: Callable[[], Record] = lambda: {"input": {}}
    """Gives the provenance, but for `corrections`. It may have to read the whole input."""
    corrections: tuple[Record, ...] = ()
    """Those that the rows hold."""
    maker: FaceMaker | None = None
    """Only if they were tracked, and not read from a file."""

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"Results(frames={self.frame_count}, faces={len(self.faces)}, names={dict(self.names)})"

    @property
    def frame_count(self) -> int:
        return int(self.index["frame"][-1]) + 1 if len(self.index) else 0

    @property
    def provenance(self) -> Record:
        """How the results were made, as a saved file records it."""
        return self.describe() | ({"corrections": list(self.corrections)} if self.corrections else {})

    @cached_property
    def faces(self) -> Index:
        """The entries that have a face."""
        return self.index if self.index["success"].all() else self.index[self.index["success"]]

    def columns(self, headers: Collection[str] | None = None) -> dict[str, NDArray[Any]]:
        """The CSV's columns by their headers, with NaN for an empty cell: `pandas.DataFrame` takes it.

        Given `headers`, it has only those of them that the table has.
        """
        wanted = [each for each in self._written_layout.headers if headers is None or each in headers]
        parts: dict[str, list[NDArray[Any]]] = {header: [] for header in wanted}
        present = [
            column for column in self.layout.columns("csv") if not parts.keys().isdisjoint(column.cells)
        ]
        for entries in np.array_split(self.index, len(self) // (8 * BLOCK_ROWS) + 1):
            # Only the columns that are worked out from others differ when the rows are written.
            rows = self.rows(entries) if all(each.read for each in present) else self._written_rows(entries)
            for column in present:
                for header, cells in cells_by_header(column, rows[column.key], parts).items():
                    parts[header].append(cells)
        others = self._others(self.index)
        return {each: others[each] if each in others else np.concatenate(parts.pop(each)) for each in wanted}

    def events(self) -> dict[str, NDArray[Any]]:
        """The columns of `aomtrack report`'s events.csv: each blink, smile, nod and so on, in seconds."""
        return events_table(self.findings(self._input))

    def people(self) -> dict[str, NDArray[Any]]:
        """The columns of its people.csv: each person's time in view, rates and durations."""
        return people_table(self.findings(self._input))

    def findings(self, input: str) -> list[Person]:
        """Each person's events, and the signals that they come from. `input` names the recording."""
        return people_in(self.columns([*HEADERS, FILE]), input, self.names)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a .csv, .npz or .jsonl file, and its provenance.

        Without `force` it replaces only a result that nobody has edited, and whose corrections these have.
        """
        path = Path(path)
        if path.suffix.lower() not in TABLE_FORMATS:
            raise OutputError(f"cannot tell what to write to {path}: use one of {', '.join(TABLE_FORMATS)}")
        if not force and os.path.lexists(path):
            replaceable_record(path, corrections_in({"corrections": self.corrections}), "force=True")
        file = ResultFile(path, lambda: self.provenance, force=True)
        try:
            with writing(file.partial), BufferedWriter(file.create()) as stream:
                self.write(stream, path.suffix)
            file.commit()
        finally:
            file.release()

    def write(self, stream: IO[bytes], suffix: str) -> None:
        layout = self._written_layout
        if suffix.lower() == ".npz":
            write_archive(stream, layout, len(self), self.blocks, self._others(self.index))
            return
        format = text_format(suffix, layout)
        stream.write(format.header)
        for block in self.blocks():
            stream.write(format.lines(block))

    def blocks(self) -> Iterator[Block]:
        frames = self._frames
        starts = np.unique(frames.searchsorted(frames[::BLOCK_ROWS])).tolist()
        for start, end in zip(starts, [*starts[1:], len(frames)], strict=False):
            yield Block(self._written_rows(self.index[start:end]), self._others(self.index[start:end]))

    def rows(self, entries: Index) -> Rows:
        rows = self.spool.take(entries["row"])
        changed = entries["success"] & (rows["primary"] != entries["primary"])
        rows["id"], rows["primary"] = entries["id"], entries["primary"]
        if (deleted := rows["success"] & ~entries["success"]).any():
            clear_faces(rows, deleted)
        if self.maker:
            self.maker.recalibrate(rows, changed)
        return rows

    def faces_in(self, frame: int) -> Index:
        entries = self.index[slice(*self._frames.searchsorted(np.array([frame, frame + 1], np.int32)))]
        return entries[entries["success"]]

    def with_faces(self, faces: Index) -> "Results":
        """The same frames, with these entries for their faces."""
        firsts = np.flatnonzero(np.diff(self._frames, prepend=-1))
        empty = self.index[firsts[~np.isin(self._frames[firsts], faces["frame"])]]
        empty["success"] = False
        return replace(self, index=in_order(np.concatenate([faces, empty])))

    def add_rows(self, rows: Rows) -> Index:
        """Keep rows that were measured later, and give their entries for `with_faces`."""
        return index_of(rows, self.spool.append(rows))

    @property
    def _input(self) -> str:
        return str(self.describe()["input"].get("name") or "")

    def _written_rows(self, entries: Index) -> Rows:
        """With action units that count from each person's usual face. Those read from a file already do."""
        rows = self.rows(entries)
        if (
            measured := entries["success"] & (bool(self.maker) | (entries["row"] != entries["origin"]))
        ).any():
            ids, usual = self._usual_faces
            put_action_units(rows, measured, usual[ids.searchsorted(entries["id"][measured])])
        return rows

    @cached_property
    def _usual_faces(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The ids in order, and each one's `usual_face`, from frames in which their eyes are open."""
        faces = self.faces[np.argsort(self.faces["id"], kind="stable")]
        ids, firsts = np.unique(faces["id"], return_index=True)
        samples = (self.rows(own[:: len(own) // _USUAL_ROWS + 1]) for own in np.split(faces, firsts[1:]))
        return ids, np.array(
            [usual_face(activations_in(rows, rows["eyes_closed"].sum(axis=1) == 0)) for rows in samples]
        )

    @cached_property
    def _frames(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.index["frame"])

    @cached_property
    def _written_layout(self) -> Layout:
        headers = self.layout.headers
        if self.names and NAME not in headers:
            usual = usual_headers([*headers, NAME])
            headers = usual if tuple(each for each in usual if each != NAME) == headers else (*headers, NAME)
        return replace(self.layout, headers=headers)

    def _others(self, entries: Index) -> dict[str, NDArray[Any]]:
        others = {header: values[entries["origin"]] for header, values in self.others.items()}
        if NAME in self._written_layout.headers:
            ids = np.where(entries["success"], entries["id"], -1).tolist()
            others[NAME] = np.array([self.names.get(number, "") for number in ids], object)
        return others


class Collector:
    """Gathers blocks into `Results`. One thread adds, while others may take what is there so far."""

    def __init__(self, layout: Layout, folder: Path | None = None, precise: bool = False) -> None:
        self._layout, self._spool = layout, Spool(empty_rows(0, precise).dtype, folder)
        self._index = np.empty(BLOCK_ROWS, ENTRY)
        self._others: dict[str, list[NDArray[Any]]] = {}
        self._lock = threading.Lock()

    def add(self, block: Block) -> None:
        with self._lock:
            start = len(self._spool)
            if start + len(block.rows) > len(self._index):
                self._index = np.concatenate([self._index, np.empty(start // 4 + len(block.rows), ENTRY)])
            self._index[start : start + len(block.rows)] = index_of(
                block.rows, self._spool.append(block.rows)
            )
            for header, values in block.others.items():
                self._others.setdefault(header, []).append(values)

    def finish(self, complete: bool) -> None:
        """It holds no file of the user's."""

    def results(self) -> Results:
        """In the order in which the rows were added."""
        with self._lock:
            others = {header: np.concatenate(parts) for header, parts in self._others.items()}
            return Results(self._spool, self._index[: len(self._spool)], self._layout, others)
