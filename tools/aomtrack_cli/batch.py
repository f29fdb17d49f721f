"""Many inputs into a folder. A rerun does only the results that are missing or out of date."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import typer

import aomtrack
from aomtrack.batches.corpus import Item, Names, gather
from aomtrack.batches.rerun import job_for, naming, still_to_do, track_item
from aomtrack.batches.summary import SUMMARY, UNFINISHED, Figures, load_figures, save_figures, write_summary
from aomtrack.cores import core_count
from aomtrack.errors import AomtrackError
from aomtrack.jobs import Job, Run
from aomtrack.outputs.base import Result
from aomtrack.sources import Source
from aomtrack_cli.console import complain, prepare_kernels, say
from aomtrack_cli.single import INTERRUPTED, Progress, correction_notes, say_skipped
from aomtrack_cli.workers import Report, Task, run_tasks


def run_batch(
    inputs: Sequence[Path], template: Job, format: str, processes: int | None, shard: tuple[int, int]
) -> None:
    """`template`'s outputs are folders. Of `shard[1]` equal parts, number `shard[0]` is done."""
    items, skipped, faults = gather(inputs, each_image=format == "pts")
    say_skipped(skipped)
    for fault in faults:
        complain(fault)
    prepare_kernels()
    aomtrack.Tracker.from_config(template.config)  # Reports a bad model once, and not for each input.
    folder = template.table or template.video or template.blur or template.crops or Path()
    names = Names(folder, items)
    refused: dict[Path, Figures] = {}
    counts = Counter(failed=len(faults))
    work = []
    for item in items[shard[0] :: shard[1]]:
        job = job_for(item, names.claim(item), template, format)
        try:
            if still_to_do(job, item).files:
                save_figures(names.figures_path(item), Figures(fault=UNFINISHED))
                work.append((job, item))
            else:
                counts["current"] += 1
        except AomtrackError as error:
            complain(naming(job, error))
            refused[item.path] = Figures(fault=naming(job, error))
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
        write_summary(folder, {names.figures_path(item): item.path for item in items}, refused)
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


def _track(report: Report, job: Job, item: Item, figures_path: Path) -> None:
    """Runs in a worker. The outputs are checked again, since hours may have passed."""

    def make_run(source: Source, count: Callable[[Result], None]) -> Run:
        progress = Progress(source, job.config, report.share, report.say)

        def on_result(result: Result) -> None:
            progress.add(result)
            count(result)

        return Run(job, source, on_result, on_drawn=progress.add_drawn)

    job = still_to_do(job, item)
    if job.files:
        run = track_item(job, figures_path, make_run)
        for note in correction_notes(str(item.path), run):
            report.say(note)
        if run.blur_note:
            report.say(f"{run.blur_note}.")
