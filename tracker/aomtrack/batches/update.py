"""Bringing a batch's results up to date with the corrections, as the window does. It changes nothing else."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from aomtrack.batches.corpus import OWNERS, Item, Names, gather
from aomtrack.batches.rerun import corrections_of, job_for, naming, provenance_of, track_item
from aomtrack.batches.summary import Figures, save_figures, write_summary
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError, OutputError
from aomtrack.files import writing
from aomtrack.jobs import Job, Run
from aomtrack.outputs.base import Result
from aomtrack.results.formats import TABLE_FORMATS
from aomtrack.results.people import People
from aomtrack.results.provenance import (
    Record,
    config_in,
    corrections_in,
    has_models_of,
    read_provenance,
    replaceable_record,
)
from aomtrack.results.reading import read_results
from aomtrack.results.refitting import Refitter
from aomtrack.results.table import Results
from aomtrack.sources import Source


@dataclass
class Outcome:
    written: int = 0
    current: int = 0
    problems: list[str] = field(default_factory=list)
    """Faults, and corrections that no longer fit."""


class BatchUpdate:
    """A result that is there is edited, and keeps its numbers and the user's columns.

    A missing one is tracked with the others' options, or in a new batch with those that `config_of` gives.
    """

    def __init__(
        self,
        folder: Path,
        corrections: Path,
        config_of: Callable[[Path], TrackerConfig],
        cancelled: Event,
        report: Callable[[float], object] = lambda share: None,
    ) -> None:
        self._folder, self._config_of, self._cancelled, self._report = folder, config_of, cancelled, report
        self._template = Job("", table=folder, corrections=corrections)
        self._outcome = Outcome()
        self._done = self._count = 0

    def run(self, inputs: Path) -> Outcome:
        items, _, self._outcome.problems = gather([inputs], each_image=False)
        items = [item for item in items if not item.is_photos]
        names = Names(self._folder, items)
        existing = {item: self._existing(item, names.claim(item)) for item in items}
        usual = next((job.table for jobs in existing.values() for job in jobs if job.table), None)
        self._count = len(items)
        for self._done, item in enumerate(items):
            self._report(self._done / self._count)
            missing = job_for(item, names.claim(item), self._template, usual.suffix[1:] if usual else "csv")
            for job in existing[item] or [missing]:
                if self._cancelled.is_set():
                    break
                try:
                    job = replace(job, config=self._config_of(item.path))
                    if existing[item]:
                        self._update(job, item, names.figures_path(item))
                    else:
                        self._track(job, read_provenance(usual) if usual else None, names.figures_path(item))
                except AomtrackError as error:
                    self._outcome.problems.append(naming(job, error))
        if items:
            write_summary(
                self._folder, {names.figures_path(item): item.path for item in items}, others_too=True
            )
        return self._outcome

    def _existing(self, item: Item, name: str) -> list[Job]:
        jobs = [job_for(item, name, self._template, suffix[1:]) for suffix in TABLE_FORMATS]
        return [job for job in jobs if os.path.lexists(job.files[0])]

    def _update(self, job: Job, item: Item, figures_path: Path) -> None:
        (path,), corrections = job.files, corrections_of(job, item)
        made, withdrawn = (corrections.made, corrections.withdrawn) if corrections else ([], frozenset())
        record = read_provenance(path)
        held = corrections_in(record or {}).keys()
        if record is None or held & withdrawn or not provenance_of(job, item).has_input_of(record):
            record = replaceable_record(
                path, withdrawn.union(each.id for each in made), "aomtrack track --force"
            )
            self._track(replace(job, force=True), record, figures_path)
        elif held >= {each.id for each in made}:
            self._outcome.current += 1
        else:
            tracks = read_results(path)
            people = People(tracks, made, Refitter(tracks, config_in(record, job.config), job.reopen))
            people.results.save(path, force=True)
            save_figures(figures_path, Figures.of(people.results))
            self._note(job, people)

    def _track(self, job: Job, like: Record | None, figures_path: Path) -> None:
        if like and like.get("options"):
            if not has_models_of(like, job.config):
                raise OutputError("the batch has another model or detector: rerun its command")
            job = replace(job, config=config_in(like, job.config))

        def make_run(source: Source, count: Callable[[Result], None]) -> Run:
            def on_result(result: Result) -> None:
                count(result)
                self._report((self._done + result.frame.index / (source.frame_count or 1)) / self._count)
                if self._cancelled.is_set():
                    run.stop()

            return (run := Run(job, source, on_result))

        people = track_item(job, figures_path, make_run).people
        if people and not self._cancelled.is_set():
            self._note(job, people)

    def _note(self, job: Job, people: People) -> None:
        self._outcome.written += 1
        self._outcome.problems += [f"{job.input}: {note}" for note in people.misfit_notes]


def update_summary(result: Path, video: Path, results: Results) -> None:
    """If the file that was just written is a batch's result for this video, its summary follows."""
    item, result = Item(video, Path(video.name), (video,), False), result.absolute()
    with writing(result):
        for folder in (each for each in result.parents if (each / OWNERS).is_dir()):
            names = Names(folder, [item])
            if names.is_own(item, result.relative_to(folder).with_suffix("").as_posix()):
                save_figures(names.figures_path(item), Figures.of(results))
                write_summary(folder, {names.figures_path(item): video}, others_too=True)
