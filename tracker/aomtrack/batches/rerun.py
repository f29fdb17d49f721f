"""One input of a batch: where its results go, which of them are out of date, and tracking it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from aomtrack.batches.corpus import ANNOTATED, BLURRED, Item
from aomtrack.batches.summary import Figures, Tally, save_figures
from aomtrack.errors import AomtrackError, OutputError
from aomtrack.files import fit_name
from aomtrack.jobs import Job, Run
from aomtrack.outputs import BLURRED_LISTING, CROPS_LISTING
from aomtrack.outputs.base import Result
from aomtrack.recordings import is_recording
from aomtrack.results.provenance import Provenance, corrections_in, read_provenance, replaceable_record
from aomtrack.results.store import Corrections
from aomtrack.sources import Source


def job_for(item: Item, name: str, template: Job, format: str) -> Job:
    """`template`'s outputs are folders."""

    def inside(folder: Path | None, ending: str) -> Path | None:
        return folder / Path(name).with_name(fit_name(Path(name).name, ending)) if folder else None

    table, video = inside(template.table, f".{format}"), inside(template.video, f"{ANNOTATED}.mp4")
    crops = inside(template.crops, "")
    is_stills = item.is_photos and not template.fps
    blur = inside(template.blur, BLURRED if is_stills else f"{BLURRED}.mp4")
    return replace(
        template,
        input=item.path,
        table=table,
        video=video,
        crops=crops and crops / CROPS_LISTING,
        blur=blur / BLURRED_LISTING if blur and is_stills else blur,
    )


def provenance_of(job: Job, item: Item) -> Provenance:
    return Provenance(str(item.path), item.files, job.config, job.fps if item.is_photos else None)


def corrections_of(job: Job, item: Item) -> Corrections | None:
    """The input's identity comes from a result's provenance if it can, which saves reading the video."""
    if job.corrections is None or (item.is_photos and not job.fps):
        return None
    provenance = provenance_of(job, item)
    for record in filter(None, map(read_provenance, job.files)):
        identity = str(record["input"].get("identity") or "")
        if identity.isalnum() and provenance.is_untouched_since(record):
            return Corrections(job.corrections, identity, item.path.name, [item.path, *job.files])
    with job.reopen() as source:
        return Corrections.of(source, job.corrections, job.files) if is_recording(source) else None


def still_to_do(job: Job, item: Item) -> Job:
    """The job without the outputs that are up to date. It may replace our own results, and nothing else."""
    if job.force or not (existing := list(filter(os.path.lexists, job.files))):
        return job
    provenance, corrections = provenance_of(job, item), corrections_of(job, item)
    made = [each.id for each in corrections.made] if corrections else []
    current: set[Path] = set()
    stale: set[Path] = set()
    for path in existing:
        record = replaceable_record(path, made)
        (current if list(corrections_in(record)) == made and provenance.matches(record) else stale).add(path)
    outputs = job.table, job.video, job.crops, job.blur
    table, video, crops, blur = (None if path in current else path for path in outputs)
    return replace(job, table=table, video=video, crops=crops, blur=blur, stale=frozenset(stale))


def track_item(
    job: Job, figures_path: Path, make_run: Callable[[Source, Callable[[Result], None]], Run]
) -> Run:
    """Run the job, and keep its figures for the summary. `make_run` must pass on each tracked result."""
    tally, run = Tally(), None

    def figures(fault: str = "") -> Figures:
        return Figures.of(run.people.results, fault) if run and run.people else tally.figures(fault)

    try:
        with job.open_source() as source:
            run = make_run(source, tally.add)
            if run.run():
                save_figures(figures_path, figures())
    except AomtrackError as error:
        with suppress(OutputError):  # The first fault says more.
            save_figures(figures_path, figures(naming(job, error)))
        kept = job.partial_note() if tally.figures().frames else ""
        raise AomtrackError(f"{naming(job, error)}.{kept}") from error
    return run


def naming(job: Job, error: AomtrackError) -> str:
    return str(error) if str(job.input) in str(error) else f"{job.input}: {error}"
