"""`aomtrack evaluate`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aomtrack_cli.console import prepare_kernels, progress_bar, say
from aomtrack_cli.labelled import Data, input_files, require_suffix
from aomtrack_cli.options import Detector, Fitter, Force, MinFace, ModelFile

if TYPE_CHECKING:
    from aomtrack.training.evaluation import Evaluation

_BAR_WIDTH = 50
_BAR_THRESHOLDS = (2, 2.5, 3, 3.5, 4, 5, 6, 8, 10)


def evaluate(
    data: Data,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also save the cumulative error curve.")
    ] = None,
    force: Force = False,
    fitter: Fitter = "cascade",
    model: ModelFile = None,
    detector: Detector = None,
    min_face: MinFace = None,
) -> None:
    """Measure a model on labelled photos: faces found, NME and failure rate, also by skin and yaw."""
    import aomtrack
    from aomtrack.files import check_output, safe_output
    from aomtrack.training import error_plot, evaluation
    from aomtrack.training.labels import read_faces

    faces = read_faces(data)
    loaded = aomtrack.load_model(model)
    inputs = input_files(data, faces)
    if plot:
        require_suffix(plot, ".png", "a plot")
        check_output(plot, inputs=inputs, force=force)
    prepare_kernels()
    with progress_bar("Evaluating") as report:
        result = evaluation.evaluate(
            faces,
            lambda image: [
                face.points
                for face in aomtrack.find_faces(
                    image, fitter=fitter, model=loaded, detector=detector, min_face=min_face
                )
            ],
            loaded.head,
            lambda done: report("Evaluating", done),
        )
    print(*_table(result), "", *_bars(result), sep="\n")
    if plot:
        with safe_output(plot, inputs=inputs, force=force) as partial:
            error_plot.save_png(partial, error_plot.draw_error_curves({fitter: result.errors}))
        say(f"Wrote {plot}.")


def _table(result: "Evaluation") -> list[str]:
    from aomtrack.training.evaluation import FAILURE_NME

    lines = [f"{'':20}{'Faces':>7}{'Found':>9}{'Mean NME':>10}{'Median':>8}{'Failures':>10}"]
    for group in ({"all": result.score}, result.by_brightness(), result.by_yaw()):
        lines += [
            f"{name:20}{score.faces:7}{score.found / score.faces:9.1%}"
            f"{_figure(score.mean):>10}{_figure(score.median):>8}{score.failure_rate:10.1%}"
            for name, score in group.items()
        ]
        lines.append("")
    return [
        *lines,
        "NME is the mean point error in % of the outer eye corners' distance, over the faces found.",
        f"A failure is a face that was missed, or has an NME over {FAILURE_NME:g}.",
    ]


def _bars(result: "Evaluation") -> list[str]:
    from aomtrack.training.error_plot import cumulative_share

    shares = cumulative_share(result.errors, _BAR_THRESHOLDS)
    return [
        f"NME <= {threshold:<4g}|{'#' * round(share * _BAR_WIDTH):{_BAR_WIDTH}}|{share:7.1%}"
        for threshold, share in zip(_BAR_THRESHOLDS, shares, strict=True)
    ]


def _figure(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"
