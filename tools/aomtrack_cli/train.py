"""`aomtrack train`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from aomtrack_cli.console import prepare_kernels, progress_bar, say
from aomtrack_cli.labelled import Data, input_files, require_suffix
from aomtrack_cli.options import Force


def train(
    data: Data,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL.npz", help="The model to write.")],
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same model.")] = 0,
    force: Force = False,
) -> None:
    """Learn a whole model, detector included, from labelled faces."""
    from aomtrack import save_model
    from aomtrack.files import safe_output
    from aomtrack.training.labels import read_faces

    require_suffix(output, ".npz", "a model")
    faces = read_faces(data)
    with safe_output(output, inputs=input_files(data, faces), force=force) as partial:
        prepare_kernels()
        from aomtrack.training.train import train as learn

        say(f"Training on {len(faces):,} faces.")
        started = time.perf_counter()
        with progress_bar("Training") as report:
            model = learn(faces, seed=seed, progress=report)
        save_model(model, partial)
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB) in {time.perf_counter() - started:.0f} s.")
