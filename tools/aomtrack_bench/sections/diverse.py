"""Faces with no landmark labels: FairFace's groups, and masks.

These photos have no landmarks. A face is found if it is centred in the face's box, at between half and twice
its size. FairFace's box is the middle 70% of its tight crop, and the masks' boxes are model-labelled by
YuNet. Each group has 50 faces, so one face is 2%.
"""

import csv
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import Bench
from aomtrack_bench.runs import Shot
from aomtrack_bench.scores import share
from aomtrack_bench.table import Row, row

_CROPPED_FACE = np.array([[0.15], [0.85]])  # Where FairFace's crop puts the face, roughly.


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.data.folder / "diverse" / "test"
    with (folder / "groups.csv").open(newline="") as file:
        people = bench.data.sample(list(csv.DictReader(file)))
    images = [read_image(folder / person["file"]) for person in people]
    found = _found(bench, images, [_CROPPED_FACE * image.shape[1::-1] for image in images])
    yield row(
        f"FairFace: found, of {len(people)}", {name: share(each) for name, each in found.items()}, "{:.1%}"
    )
    groups = np.array([person["group"].replace("_", " or ") for person in people])
    shares = {g: {name: share(each[groups == g]) for name, each in found.items()} for g in np.unique(groups)}
    for group, each in shares.items():
        yield row(f"· {group}", each, "{:.0%}")
    yield row(
        "· the worst group", {name: min(each[name] for each in shares.values()) for name in found}, "{:.0%}"
    )

    folder = bench.data.folder / "masks" / "test"
    with np.load(folder / "labels.npz") as labels:
        names, boxes = (bench.data.sample(list(labels[key])) for key in ("names", "boxes"))
    found = _found(bench, [read_image(folder / f"{name}.jpg") for name in names], list(boxes))
    yield row(f"Masks: found, of {len(names)}", {name: share(each) for name, each in found.items()}, "{:.1%}")


def in_box(found: Points, box: Points) -> bool:
    """Whether any shape is centred in the (2, 2) box, at between half and twice its longer side."""
    centres, sizes = found.mean(axis=1), np.ptp(found, axis=1).max(axis=1) / np.ptp(box, axis=0).max()
    return bool(np.any(np.all((box[0] < centres) & (centres < box[1]), axis=1) & (sizes > 0.5) & (sizes < 2)))


def _found(bench: Bench, images: list[np.ndarray], boxes: list[Points]) -> dict[str, NDArray[np.bool_]]:
    return {
        name: np.array([in_box(report.points, box) for report, box in zip(run.reports, boxes, strict=True)])
        for name, run in bench.look(Shot(image, 0) for image in images).items()
    }
