"""A report's files."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from aomtrack.analysis.events.people import NotARecording, Table, events_table, people_table
from aomtrack.errors import AomtrackError
from aomtrack.files import check_output, fit_name, safe_output
from aomtrack.findings import page
from aomtrack.findings.elan import write_elan
from aomtrack.findings.study import EVENTS, PEOPLE, Recording, read_recording
from aomtrack.results.cells import path_text, plain_text

PAGE = "report.html"


def report_paths(folder: Path, stems: Sequence[str]) -> list[Path]:
    """The page, the two tables, and an ELAN file for each stem. Stems that clash get a number."""
    names: dict[str, str] = {}
    for stem in stems:
        name, number = fit_name(stem, ".eaf"), 1
        while name.casefold() in names:
            name = fit_name(stem, f"-{(number := number + 1)}.eaf")
        names[name.casefold()] = name
    return [folder / name for name in (PAGE, EVENTS, PEOPLE, *names.values())]


class Report:
    """Takes recordings one at a time, and keeps little of each. `stems` name their ELAN files.

    It refuses at once to replace a file without `force`: an ELAN file may hold someone's own work.
    """

    def __init__(
        self, folder: Path, stems: Sequence[str], *, inputs: Sequence[Path] = (), force: bool = False
    ) -> None:
        paths = report_paths(folder, stems)
        for path in paths:
            check_output(path, inputs=inputs, force=force)
        self.page, self._events_path, self._people_path, *self._elan_paths = paths
        self.sections: list[page.Section] = []
        self.left_out: list[AomtrackError] = []
        """Why some files could not be reported. The page shows them."""
        self._events: list[Table] = []
        self._force = force

    @property
    def faults(self) -> list[AomtrackError]:
        """Separate photos are left out too, but are no fault."""
        return [each for each in self.left_out if not isinstance(each, NotARecording)]

    @property
    def summary(self) -> str:
        people, recordings = sum(len(section.labels) for section in self.sections), len(self.sections)
        whom = f"{people:,} {'person' if people == 1 else 'people'}"
        return f"Reported {whom} in {recordings:,} recording{'s' * (recordings != 1)}: open {self.page}"

    def add_files(self, files: Mapping[Path, str], *, faces: bool = False) -> Iterator[float]:
        """Those of `results_files`, whose stems it was made with. Gives the share done after each."""
        for number, (path, input) in enumerate(files.items()):
            try:
                recording = read_recording(path, input, faces=faces)
            except AomtrackError as error:
                self.left_out.append(type(error)(str(error)))  # Its traceback would keep the file's rows.
            else:
                self.add(number, recording)
            yield (number + 1) / len(files)

    def add(self, number: int, recording: Recording) -> None:
        """`number` is that of its stem."""
        with safe_output(self._elan_paths[number], force=self._force) as partial:
            write_elan(recording, partial)
        self._events.append(events_table(recording.people))
        self.sections.append(page.section_of(recording, people_table(recording.people)))

    def finish(self) -> None:
        if not self.sections:
            raise AomtrackError("there is no recording to report on")
        self._write_table(self._events_path, self._events)
        self._write_table(self._people_path, [section.people for section in self.sections])
        with safe_output(self.page, force=self._force) as partial:
            partial.write_text(page.page_of(self.sections, list(map(str, self.left_out))), "utf-8", "replace")

    def _write_table(self, path: Path, tables: Sequence[Table]) -> None:
        with (
            safe_output(path, force=self._force) as partial,
            partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(tables[0])
            for table in tables:
                writer.writerows(zip(*(_cells(*column) for column in table.items()), strict=True))


def _cells(header: str, values: Any) -> Iterable[object]:
    if header == "input":
        return [path_text(Path(values[0]))] * len(values) if len(values) else []
    if values.dtype == object:
        return map(plain_text, values)
    return ("" if math.isnan(value) else f"{value:.15g}" for value in values.tolist())
