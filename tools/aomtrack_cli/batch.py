"""Many inputs into a folder. A rerun does only the results that are missing or out of date."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import typer

import aomtrack
from aomtrack.cores import core_count
from aomtrack.errors import AomtrackError, OutputError
from aomtrack.files import fit_name, writing
from aomtrack.outputs.base import Result
from aomtrack.outputs.provenance import Provenance, is_unaltered, read_provenance
from aomtrack_cli.console import complain, prepare_kernels, say
from aomtrack_cli.corpus import ANNOTATED, Item, Names, gather
from aomtrack_cli.job import Job
from aomtrack_cli.single import INTERRUPTED, Progress, say_skipped
from aomtrack_cli.summary import (
    SUMMARY,
    UNFINISHED,
    Figures,
    Tally,
    load_figures,
    save_figures,
    write_summary,
)
from aomtrack_cli.workers import Report, Task, run_tasks


def run_batch(
    inputs: Sequence[Path], template: Job, format: str, processes: int | None, shard: tuple[int, int]
) -> None:
    """`template`'s table and video are folders. Of `shard[1]` equal parts, number `shard[0]` is done."""
    items, skipped, faults = gather(inputs, each_image=format == "pts")
    say_skipped(skipped)
    for fault in faults:
        complain(fault)
    prepare_kernels()
    aomtrack.Tracker.from_config(template.config)  # Reports a bad model once, and not for each input.
    folder = template.table or template.video or Path()
    names = Names(folder, items)
    refused: dict[Path, Figures] = {}
    counts = Counter(failed=len(faults))
    work = []
    for item in items[shard[0] :: shard[1]]:
        job = _job_for(item, names.claim(item), template, format)
        try:
            if _still_to_do(job, item).files:
                save_figures(names.figures_path(item), Figures(fault=UNFINISHED))
                work.append((job, item))
            else:
                counts["current"] += 1
        except AomtrackError as error:
            complain(_naming(job, error))
            refused[item.path] = Figures(fault=_naming(job, error))
            counts["failed"] += 1
    processes = min(processes or core_count(), len(work)) or 1
    threads = max(1, core_count() // processes)
    tasks = [
        Task(
            str(item.path),
            item.size + 1,
            _track,
            (replace(job, threads=threads), item, names.figures_path(item)),
        )
        for job, item in work
    ]
    done, failed = run_tasks(tasks, processes)
    left, failed = len(work) - done - failed, failed + counts["failed"]

    def figures_of(item: Item) -> Figures:
        return refused.get(item.path) or load_figures(names.figures_path(item))

    if items:
        write_summary(folder / SUMMARY, ((item.path, figures_of(item)) for item in items))
    if faceless := sum(figures_of(item).is_faceless for item in items[shard[0] :: shard[1]]):
        say(f"No face was found in {faceless} input{'s' * (faceless > 1)}: see {folder / SUMMARY}")
    others = {
        "finished before (--force redoes them)": counts["current"],
        "failed": failed,
        "left for a rerun": left,
    }
    say(", ".join([f"{done} done", *(f"{count} {what}" for what, count in others.items() if count)]) + ".")
    if left or failed:
        raise typer.Exit(INTERRUPTED if left else 1)


def _job_for(item: Item, name: str, template: Job, format: str) -> Job:
    def inside(folder: Path | None, ending: str) -> Path | None:
        return folder / Path(name).with_name(fit_name(Path(name).name, ending)) if folder else None

    table, video = inside(template.table, f".{format}"), inside(template.video, f"{ANNOTATED}.mp4")
    return replace(template, input=item.path, table=table, video=video)


def _still_to_do(job: Job, item: Item) -> Job:
    """The job without the outputs that are up to date. It may replace our own results, and nothing else."""
    if job.force:
        return job
    provenance = Provenance(str(item.path), item.files, job.config, job.fps if item.is_photos else None)
    current: set[Path] = set()
    stale: set[Path] = set()
    for path in filter(os.path.lexists, job.files):
        record = read_provenance(path)
        if record is None:
            raise OutputError(
                f"{path} exists, with no record that aomtrack made it: move it, or replace it with --force"
            )
        with writing(path):
            if not is_unaltered(path, record):
                raise OutputError(
                    f"{path} was changed after aomtrack wrote it: move it, or replace it with --force"
                )
        (current if provenance.matches(record) else stale).add(path)
    table, video = (None if path in current else path for path in (job.table, job.video))
    return replace(job, table=table, video=video, stale=frozenset(stale))


def _track(report: Report, job: Job, item: Item, figures_path: Path) -> None:
    """Runs in a worker. The outputs are checked again, since hours may have passed."""
    progress, tally = None, Tally()

    def count(result: Result) -> None:
        assert progress
        progress.add(result)
        tally.add(result)

    try:
        job = _still_to_do(job, item)
        if job.files:
            with job.open_source() as source:
                progress = Progress(source, job.config, report.share, report.say)
                job.pipeline(source, count).run()
            save_figures(figures_path, tally.figures())
    except AomtrackError as error:
        kept = job.partial_note() if progress and progress.frames else ""
        with suppress(OutputError):  # The first fault says more.
            save_figures(figures_path, tally.figures(_naming(job, error)))
        raise AomtrackError(f"{_naming(job, error)}.{kept}") from error


def _naming(job: Job, error: AomtrackError) -> str:
    return str(error) if str(job.input) in str(error) else f"{job.input}: {error}"
