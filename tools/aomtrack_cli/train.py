"""`aomtrack train`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from aomtrack_cli.console import console, prepare_kernels, progress_bar, say
from aomtrack_cli.labelled import require_suffix
from aomtrack_cli.options import Force

_DATA = "Folders of images with 68-point .pts files or with a labels.npz, or imglab XML files."
_UNLABELLED = "A photo of one large face, or a folder of them, for the model to label. May be repeated."
_NO_FACES = "A photo with no face in it, or a folder of them. May be repeated."
_HANDS = "A hand on a transparent background, fingers up, or a folder of them. May be repeated."


def train(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help=_DATA)],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL.npz", help="The model to write.")],
    unlabelled: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_UNLABELLED)] = None,
    no_faces: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_NO_FACES)] = None,
    hands: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_HANDS)] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same model.")] = 0,
    force: Force = False,
) -> None:
    """Learn a whole model, detector included. If it is interrupted, the same command goes on from there."""
    from aomtrack import save_model
    from aomtrack.files import safe_output
    from aomtrack.training.datasets import PARTIAL_LABELS, find_photos, read_labelled

    require_suffix(output, ".npz", "a model")
    faces = [face for path in data for face in read_labelled(path)]
    photos, scenes, cut_outs = (find_photos(paths or []) for paths in (unlabelled, no_faces, hands))
    inputs = [
        *data,
        *{face.image for face in faces},
        *photos,
        *scenes,
        *cut_outs,
        *(path / PARTIAL_LABELS for path in data),
    ]
    checkpoint = output.with_suffix(".checkpoint")
    with safe_output(output, inputs=inputs, force=force) as partial:
        prepare_kernels()
        from aomtrack.training.train import train as learn

        say(
            f"Training on {len(faces):,} faces, {len(photos):,} unlabelled photos and {len(scenes):,} scenes."
        )
        started, logged = time.perf_counter(), set[str]()
        with progress_bar("Training") as show:

            def report(step: str, share: float) -> None:
                show(step, share)
                if not console.is_terminal and (line := f"{step}: {share:.0%}") not in logged:
                    logged.add(line)  # A log shows no bar.
                    say(line)

            model = learn(
                faces,
                unlabelled=photos,
                face_free=scenes,
                hands=cut_outs,
                seed=seed,
                progress=report,
                checkpoint=checkpoint,
            )
        save_model(model, partial)
    checkpoint.unlink(missing_ok=True)
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB) in {time.perf_counter() - started:.0f} s.")
