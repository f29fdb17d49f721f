"""Every face of every frame, as CSV, JSON Lines or NumPy arrays, written while it is tracked."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from io import BufferedWriter
from typing import Protocol

from aomtrack.files import PendingFile, create_file, fit_name, writing
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.lines import RecordFile
from aomtrack.results.columns import FILE, usual_headers
from aomtrack.results.formats import Layout, TextFormat, text_format
from aomtrack.results.rows import Block, FrameFaces, block_of
from aomtrack.results.table import Collector, Results
from aomtrack.sources.base import Source

WRITE_INTERVAL = 0.025
"""Seconds: under a camera's frame interval, so that live rows do not wait."""


class Table(Protocol):
    def add(self, block: Block) -> None: ...

    def finish(self, complete: bool) -> None: ...


def layout_for(source: Source) -> Layout:
    return Layout(usual_headers([FILE] if source.photos else []))


class TableOutput(Output):
    """Results that come quickly become rows together, which with warm caches takes a third of the time."""

    def __init__(self, *tables: Table) -> None:
        self._tables = tables
        self._waiting: list[FrameFaces] = []
        self._written_at, self._failed = -math.inf, False

    def write(self, result: Result) -> None:
        self._waiting.append(FrameFaces.of(result.frame, result.faces))
        if time.perf_counter() - self._written_at > WRITE_INTERVAL:
            frames, self._waiting, self._written_at = self._waiting, [], time.perf_counter()
            self._add(frames)

    def close(self, complete: bool = True) -> None:
        with ExitStack() as closing:
            for table in self._tables:
                closing.push(lambda fault, *_, table=table: table.finish(complete and fault is None))  # type: ignore[misc]
            for frames in () if self._failed else self._remaining():
                self._add(frames)

    def _remaining(self) -> Iterator[list[FrameFaces]]:
        yield self._waiting

    def _add(self, frames: list[FrameFaces]) -> None:
        if frames:
            block, self._failed = block_of(frames), True  # After a fault nothing more is written.
            for table in self._tables:
                table.add(block)
            self._failed = False


class TextTable:
    """With no `file` it goes to standard output."""

    def __init__(self, file: PendingFile | None, format: TextFormat) -> None:
        self._records, self._format, self._header = RecordFile(file), format, format.header

    def add(self, block: Block) -> None:
        self._write(self._format.lines(block))

    def finish(self, complete: bool) -> None:
        if complete:
            self._write(b"")
        self._records.close(complete)

    def _write(self, lines: bytes) -> None:
        header, self._header = self._header, b""
        self._records.write(header + lines)


class Draft:
    """Rows in a partial file, where a kill leaves them, until `replace_with` has the final ones.

    Half an archive is unreadable, so the draft of one is a CSV beside it.
    """

    def __init__(self, file: PendingFile, layout: Layout) -> None:
        self._file = self._draft = file
        if file.path.suffix.lower() == ".npz":
            beside = file.target.with_name(fit_name(file.target.name, ".csv"))
            self._draft = PendingFile(beside, force=True, keep_partial=file.keep_partial)
        self._table = TextTable(self._draft, text_format(self._draft.path.suffix, layout))

    def add(self, block: Block) -> None:
        self._table.add(block)

    def finish(self, complete: bool) -> None:
        self._table.finish(complete=False)

    def replace_with(self, results: Results, complete: bool) -> None:
        """The draft goes only when all of these are on the disk. A `complete` file gets its name."""
        file = self._file
        if not (complete or len(results)):
            return
        whole = file.partial.with_name(fit_name(f".{file.partial.name}", ".next"))
        try:
            with writing(file.partial):
                with BufferedWriter(create_file(whole, mode_of=file.target)) as stream:
                    results.write(stream, file.path.suffix)
                whole.replace(file.partial)
                if self._draft is not file:
                    self._draft.partial.unlink(missing_ok=True)
        finally:
            with suppress(OSError):
                whole.unlink()
        if complete:
            file.commit()

    def release(self) -> None:
        self._draft.release()


class ArchiveTable:
    """An .npz of rows that need nothing done to them afterwards."""

    def __init__(self, file: PendingFile, layout: Layout) -> None:
        self._draft, self._rows = Draft(file, layout), Collector(layout, file.target.parent)

    def add(self, block: Block) -> None:
        self._draft.add(block)
        self._rows.add(block)

    def finish(self, complete: bool) -> None:
        try:
            self._draft.finish(complete)
            self._draft.replace_with(self._rows.results(), complete)
        finally:
            self._draft.release()


def table_output(file: PendingFile, suffix: str, source: Source) -> TableOutput:
    layout = layout_for(source)
    if suffix == ".npz":
        return TableOutput(ArchiveTable(file, layout))
    return TableOutput(TextTable(file, text_format(suffix, layout)))
