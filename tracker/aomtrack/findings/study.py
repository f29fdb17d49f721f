"""The recordings of a report, read from their results files."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aomtrack.analysis.events.people import Person, people_in
from aomtrack.analysis.events.traces import HEADERS
from aomtrack.errors import AomtrackError
from aomtrack.files import PARTIAL, partial_path
from aomtrack.results.formats import TABLE_FORMATS
from aomtrack.results.provenance import read_provenance
from aomtrack.results.selection import read_columns
from aomtrack.results.videos import likely_videos

EVENTS, PEOPLE = "events.csv", "people.csv"


class Recording(NamedTuple):
    input: str
    """What the tables call it."""
    people: Sequence[Person]
    video: Path | None = None
    portraits: dict[int, bytes] | None = None
    """A JPEG for each face id, if the report is to show faces."""


def results_files(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file once, with what to call its recording. Folders are searched to any depth.

    That is the input as it was tracked. Where that is unknown, or two files share it, it is the file's path.
    """
    files: dict[str, Path] = {}
    for path in paths:
        found = list(_search(path)) if os.path.isdir(path) else [path]  # noqa: PTH112 - it never raises
        if not found:
            raise AomtrackError(f"{path} holds no results: make them with aomtrack track VIDEOS -o FOLDER")
        for each in found:
            files.setdefault(os.path.realpath(each), each)
    inputs = {path: _input_of(path) for path in files.values()}
    counts = Counter(inputs.values())
    return {path: name if name and counts[name] == 1 else str(path) for path, name in inputs.items()}


def read_recording(path: Path, input: str, *, faces: bool = False) -> Recording:
    if path.stem.endswith(PARTIAL):
        raise AomtrackError(
            f"{path} is unfinished: track its recording again, or take {PARTIAL} out of its name to report it"
        )
    columns, names = read_columns(path, HEADERS)
    people = people_in(columns, input, names)
    if faces and people:
        from aomtrack.findings.portraits import portraits_of  # It brings in the tracker.

        return Recording(input, people, *portraits_of(path))
    return Recording(input, people, next(likely_videos(path, _input_of(path)), None))


def _input_of(path: Path) -> str:
    return str((read_provenance(path) or {"input": {}})["input"].get("name") or "")


def _search(folder: Path) -> Iterator[Path]:
    """An unfinished file counts if there is no finished one, so that its recording is not lost unnoticed."""
    tables = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in TABLE_FORMATS]
    superseded = set(map(partial_path, tables))
    for path in tables:
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        is_a_reports = path.name in (EVENTS, PEOPLE) and read_provenance(path) is None
        if not (is_hidden or is_a_reports or path in superseded):
            yield path
