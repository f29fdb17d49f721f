"""`aomtrack track`"""

import os
import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aomtrack.errors import AomtrackError
from aomtrack.jobs import Job
from aomtrack.outputs import BLURRED_LISTING, CROPS_LISTING, FILE_FORMATS, LABEL_FORMATS, VIDEO_FORMATS
from aomtrack.results.store import corrections_folder
from aomtrack.sources.names import DEMO, is_camera, is_url
from aomtrack_cli.console import say
from aomtrack_cli.options import (
    DEFAULT_FITTER,
    CalibrationFile,
    Detector,
    Fitter,
    Force,
    Fov,
    MaxFaces,
    MinFace,
    ModelFile,
    Smoothing,
    chosen_streams,
    finite,
    tracker_config,
    with_stream_options,
)

STANDARD_OUTPUT = "-"


class Format(StrEnum):
    csv = "csv"
    npz = "npz"
    jsonl = "jsonl"
    pts = "pts"
    xml = "xml"


@with_stream_options
def track(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Videos, images or folders; or a camera number, URL or demo."),
    ],
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .npz, .jsonl, .pts or .xml file; a .png of a photo; a folder; or - to print.",
        ),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="What to write to a folder or print.", show_default="csv")
    ] = None,
    video: Annotated[
        str | None,
        typer.Option(metavar="OUT.mp4", help="An annotated video with the source's sound; or a folder."),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="A camera's clean video, with its CSV beside it.")
    ] = None,
    blur: Annotated[
        str | None,
        typer.Option(
            metavar="OUT.mp4", help="A copy with every head blurred; a .jpg of a photo; or a folder."
        ),
    ] = None,
    crops: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Upright, aligned faces, in a folder for each person.")
    ] = None,
    force: Force = False,
    corrections: Annotated[
        bool, typer.Option(help="Apply the corrections that were made to a video in the window.")
    ] = True,
    resolution: Annotated[
        str | None, typer.Option(metavar="WxH", help="What to ask of a camera.", show_default="1280x720")
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            min=0.001,
            max=10_000,
            callback=finite,
            help="The frame rate to ask of a camera, or to give a folder's images as the frames of a video.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", metavar="N", min=1, help="Processes for a batch.", show_default="one a core"
        ),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do part I, from 0, of a batch split N ways.")
    ] = None,
    max_faces: MaxFaces = None,
    fitter: Fitter = DEFAULT_FITTER,
    model: ModelFile = None,
    detector: Detector = None,
    min_face: MinFace = None,
    smoothing: Smoothing = None,
    fov: Fov = None,
    calibration: CalibrationFile = None,
    **stream_options: str | bool | None,
) -> None:
    """Track videos, photos or a camera with no window, into files or live streams."""
    output, *others = outputs or [""]
    if others:
        raise typer.BadParameter("a run writes one, so give it once", param_hint="-o")
    job = Job(
        inputs[0],
        table=Path(output) if output and output != STANDARD_OUTPUT else None,
        video=Path(video) if video else None,
        record=record,
        crops=crops,
        blur=Path(blur) if blur else None,
        print_as=(format or Format.csv).value if output == STANDARD_OUTPUT else None,
        streams=chosen_streams(context),
        force=force,
        resolution=_pair(resolution, "[x×]", "--resolution", "1280x720") if resolution else None,
        fps=fps,
        config=tracker_config(context),
        corrections=corrections_folder() if corrections else None,
    )
    if (
        len(inputs) > 1
        or shard
        or _is_folder(output)
        or _is_folder(video)
        or (_is_folder(blur) and not _are_separate_photos(inputs[0], fps))
        or _holds_videos(inputs[0], output)
    ):
        _track_many(inputs, job, format or Format.csv, jobs, _pair(shard or "0/1", "/", "--shard", "0/8"))
    else:
        job = replace(
            job,
            crops=crops and crops / CROPS_LISTING,
            blur=job.blur / BLURRED_LISTING if job.blur and _is_folder(blur) else job.blur,
        )
        _track_one(replace(job, sub_folders=_is_input_folder(inputs[0]) and fps is None), format)


def _pair(text: str, separator: str, option: str, example: str) -> tuple[int, int]:
    if not (match := re.fullmatch(f"([0-9]{{1,6}}){separator}([0-9]{{1,6}})", text, re.IGNORECASE)):
        raise AomtrackError(f"{option} must look like {example}, not {text!r}")
    return int(match[1]), int(match[2])


def _is_folder(name: str | None) -> bool:
    if not name or name == STANDARD_OUTPUT:
        return False
    if os.path.exists(name):  # noqa: PTH110 - it never raises
        return Path(name).is_dir()
    return name.endswith(("/", os.sep)) or not Path(name).suffix


def _is_file_name(name: str) -> bool:
    return not (name == DEMO or is_camera(name) or is_url(name))


def _is_input_folder(name: str) -> bool:
    return _is_file_name(name) and os.path.isdir(name)  # noqa: PTH112 - it never raises


def _are_separate_photos(name: str, fps: float | None) -> bool:
    from aomtrack.sources.media import Kind, kind_of

    return (
        fps is None and _is_file_name(name) and (_is_input_folder(name) or kind_of(Path(name)) is Kind.PHOTO)
    )


def _holds_videos(name: str, output: str | None) -> bool:
    """Labels are for photos only, so with labels as the output any videos are skipped."""
    from aomtrack.sources.media import find_media

    labels = Path(output or "").suffix.lower() in LABEL_FORMATS
    return _is_input_folder(name) and not labels and bool(find_media(Path(name)).videos)


def _track_one(job: Job, format: Format | None) -> None:
    from aomtrack_cli.single import run_in_terminal

    if job.table and job.table.suffix.lower() not in FILE_FORMATS:
        raise AomtrackError(f"cannot tell what to write to {job.table}: use one of {', '.join(FILE_FORMATS)}")
    if job.table and format and job.table.suffix.lower() != f".{format}":
        raise AomtrackError(f"--format {format} does not match {job.table}")
    if job.print_as not in (None, Format.csv, Format.jsonl):
        raise AomtrackError(f"only csv and jsonl can be printed, not {job.print_as}")
    if job.video and job.video.suffix.lower() not in VIDEO_FORMATS:
        raise AomtrackError(f"--video writes {', '.join(VIDEO_FORMATS)}, not {job.video}")
    if job.record and not (is_camera(str(job.input)) or is_url(str(job.input))):
        raise AomtrackError("--record is for a camera or a URL. For a file, use -o or --video")
    run_in_terminal(job)
    if not (job.files or job.print_as or job.streams):
        say("Nothing was saved. Add -o OUT.csv for the landmarks, or --video OUT.mp4 to see them.")


def _track_many(
    inputs: list[str], job: Job, format: Format, processes: int | None, shard: tuple[int, int]
) -> None:
    from aomtrack_cli.batch import run_batch

    if not all(_is_file_name(name) or os.path.exists(name) for name in inputs):  # noqa: PTH110
        raise AomtrackError(
            "a camera, a URL or the demo must be the only input, with a file such as OUT.csv as output"
        )
    if job.record or job.streams:
        option = job.streams[0].protocol.name if job.streams else "record"
        raise AomtrackError(f"--{option} takes one input, and no output folder")
    if (
        job.print_as
        or not job.files
        or any(path.suffix.lower() in FILE_FORMATS and not _is_folder(str(path)) for path in job.files)
    ):
        raise AomtrackError(
            "a batch writes a file for each input: give each output a folder, as in -o results/"
        )
    if not shard[0] < shard[1]:
        raise AomtrackError(f"--shard counts from 0, so there is no part {shard[0]} of {shard[1]}")
    run_batch([Path(name) for name in inputs], job, format.value, processes, shard)
