"""Train the same-person model on the training photos of ../shared/data."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import aomtrack
from aomtrack.landmarks import as_complex
from aomtrack.model.same_person import FILE_NAME
from aomtrack.sources.photo import read_image
from aomtrack.training.datasets import find_photos
from aomtrack.training.occluders import read_cut_out
from aomtrack.training.same_person import Person, SamePersonTrainer
from aomtrack.training.takes import Photo
from aomtrack_cli.console import prepare_kernels

_ROOT = Path(__file__).resolve().parents[2]
_CAMERAS = 400
_STUDIO_PEOPLE = 33  # The benchmark measures on the others.
_SINGLES = {"faces/train": 300, "diverse/train": 300, "turned/train": 150, "masks/train": 40}
_STUDIO_SHARE = 2  # Times that of the single photos. Only the studio shows a person in more than one.


def read_groups(data: Path) -> list[list[Person]]:
    studio = itertools.groupby(find_photos([data / "studio"]), lambda path: path.name.partition("_")[0])
    people = [_photos(list(paths)) for _, paths in itertools.islice(studio, _STUDIO_PEOPLE)]
    singles: list[Person] = []
    for folder, count in _SINGLES.items():
        paths = find_photos([data / folder])
        singles += [[photo] for photo in _photos(paths[:: len(paths) // count])]
    return [*[people] * _STUDIO_SHARE, singles]


def _photos(paths: Sequence[Path]) -> Person:
    """Each one's largest face, model-labelled."""
    return [
        Photo(image, as_complex(face.points), face.pose.yaw_pitch_roll[0])
        for image in map(read_image, paths)
        for face in aomtrack.find_faces(image, max_faces=1)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/train-same-person", description=__doc__)
    parser.add_argument("--data", type=Path, default=_ROOT.parent / "shared" / "data", metavar="DIR")
    parser.add_argument(
        "-o", type=Path, default=_ROOT / "models" / "aomtrack_models" / FILE_NAME, metavar="FILE"
    )
    given = parser.parse_args()
    prepare_kernels()
    hands = list(map(read_cut_out, find_photos([given.data / "hands"])))
    trainer = SamePersonTrainer(aomtrack.load_model(), read_groups(given.data), hands)
    aomtrack.save_model(trainer.train(_CAMERAS, np.random.default_rng(0)), given.o)


if __name__ == "__main__":
    main()
