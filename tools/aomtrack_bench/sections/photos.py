"""The 300-W test photos.

The faces are a cropped and resized subset of 300-W, so published figures are not the same test.
"""

from collections.abc import Iterator

from aomtrack_bench.bench import Bench, compare
from aomtrack_bench.data import labelled_photo
from aomtrack_bench.runs import share_held
from aomtrack_bench.scores import error_rows
from aomtrack_bench.table import Row


def rows(bench: Bench) -> Iterator[Row]:
    for title, faces in bench.data.face_sets.items():
        runs = bench.look(map(labelled_photo, bench.data.sample(faces)))
        errors = {name: run.errors[:, 0] for name, run in runs.items()}
        yield from error_rows(title.capitalize(), errors, "found", "NME")
        yield compare("· within NME 8", [runs], share_held, "{:.1%}")
