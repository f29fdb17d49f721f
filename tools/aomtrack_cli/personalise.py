"""`aomtrack personalise`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from aomtrack.errors import AomtrackError
from aomtrack_cli.console import prepare_kernels, progress_bar, say
from aomtrack_cli.labelled import require_suffix
from aomtrack_cli.options import Detector, Force, MinFace, ModelFile


def personalise(
    footage: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A video or a folder of photos of one person.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL.npz", help="The model to write.")],
    model: ModelFile = None,
    detector: Detector = None,
    min_face: MinFace = None,
    force: Force = False,
) -> None:
    """Learn one person's face, for steadier tracking with --model. The file holds their likeness."""
    import aomtrack
    from aomtrack.files import safe_output
    from aomtrack.finders import finder_for
    from aomtrack.sources import open_source

    require_suffix(output, ".npz", "a model")
    generic = aomtrack.load_model(model)
    with (
        open_source(footage) as source,
        safe_output(output, inputs=[*source.paths, *filter(None, [model])], force=force) as partial,
    ):
        prepare_kernels()
        from aomtrack.training import personal

        started, key_frames = time.perf_counter(), personal.KeyFrames(generic)
        finder = finder_for(
            source, aomtrack.TrackerConfig(max_faces=1, model=generic, detector=detector, min_face=min_face)
        )
        with progress_bar("Choosing key frames") as report:
            for frame in source:
                for face in finder.update(frame.pixels, frame.timestamp):
                    key_frames.add(frame.pixels, face)
                report("Choosing key frames", source.frame_count and frame.index / source.frame_count)
        try:
            learned, ensemble = personal.personalise(key_frames)
        except AomtrackError as error:
            raise AomtrackError(f"{footage}: {error}") from error
        aomtrack.save_model(learned, partial)
    say(
        f"Wrote {output} in {time.perf_counter() - started:.1f} s, from {len(key_frames)} key frames:"
        f" appearance rank {ensemble.appearance_rank}, shape rank {ensemble.shape_rank}."
    )
    if key_frames.strangers:
        say(f"Left out {key_frames.strangers:,} frames whose face does not look like the first person's.")
