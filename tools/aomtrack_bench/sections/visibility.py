"""`Face.visibility` against MERL-RAV's labels, and against the edge of the frame.

A point is called hidden when `face.visibility` is under 0.5. The labels are MERL-RAV's, on the AFLW2000 faces
that are fitted. The points out of the frame are those of `framing`'s close-ups.
"""

from collections.abc import Iterator

import numpy as np

from aomtrack_bench.bench import FIND_FACES, TRACKER, Bench
from aomtrack_bench.footage.scene import FRAME_SIZE
from aomtrack_bench.runs import Run
from aomtrack_bench.scores import Values, auc, best_fits, share
from aomtrack_bench.sections.framing import close_ups
from aomtrack_bench.sections.turned import Labels
from aomtrack_bench.table import Row, row

TURNED_AWAY, COVERED, VISIBLE = 0, 1, 2
"""The labels' states. MERL-RAV leaves a point unlabelled when the head itself hides it."""
HIDDEN_BELOW = 0.5


def rows(bench: Bench) -> Iterator[Row]:
    labels = Labels.read(bench.data, with_angles=True)
    runs = bench.look(labels.photos(bench.data), peer_faces=None)
    seen = {name: _visibility(runs[name]) for name in (TRACKER, FIND_FACES)}

    def of(state: int) -> dict[str, Values]:
        return {name: each[(labels.state == state) & np.isfinite(each)] for name, each in seen.items()}

    visible = of(VISIBLE)
    yield row(
        "Visible points called visible", {n: share(v >= HIDDEN_BELOW) for n, v in visible.items()}, "{:.1%}"
    )
    for title, hidden in (("turned away", of(TURNED_AWAY)), ("covered", of(COVERED))):
        yield _hidden_row(title, hidden)
        yield row(
            "· AUC against the visible", {name: auc(visible[name], hidden[name]) for name in seen}, "{:.3f}"
        )

    runs = bench.look(close_ups(bench.data), peer_faces=None)
    points = runs[TRACKER].truth[:, 0]
    outside = np.any((points < 0) | (points > FRAME_SIZE), axis=-1)
    values = {name: _visibility(run)[outside] for name, run in runs.items()}
    yield _hidden_row("out of the frame", {name: each[np.isfinite(each)] for name, each in values.items()})


def _hidden_row(title: str, values: dict[str, Values]) -> Row:
    return row(
        f"Points {title} called hidden", {n: share(v < HIDDEN_BELOW) for n, v in values.items()}, "{:.1%}"
    )


def _visibility(run: Run) -> Values:
    """(photos, 68), and NaN where the face is not fitted."""
    values = np.full(run.truth[:, 0, :, 0].shape, np.nan)
    for photo, index, _ in best_fits(run):
        values[photo] = run.reports[photo].faces[index].visibility
    return values
