"""A batch's summary table: a row of figures for each input."""

import csv
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aomtrack.batches.corpus import OWNERS
from aomtrack.errors import OutputError
from aomtrack.files import create_file, safe_output, writing
from aomtrack.outputs.base import Result
from aomtrack.results.cells import path_text, plain_text
from aomtrack.results.table import Results

SUMMARY = "summary.tsv"
"""Not a .csv, so that `*.csv` gives the results alone, and no input's name can clash with it."""
UNFINISHED = "not finished"
_HEADERS = ("input", "frames", "people", "share_with_face", "mean_confidence", "fault")
_LISTING = Path(OWNERS, "summary.json")
"""The summary's inputs, so that it can be written again without them."""
_LOCK_TIMEOUT = 30.0


class Figures(NamedTuple):
    frames: int = 0
    with_face: int = 0
    people: int = 0
    """The distinct ids of a video, or all the faces of photos."""
    mean_confidence: float | None = None
    fault: str = ""

    @classmethod
    def of(cls, results: Results, fault: str = "") -> "Figures":
        faces = results.faces
        frames, with_face, people = (
            len(np.unique(each)) for each in (results.index["frame"], faces["frame"], faces["id"])
        )
        return cls(
            frames, with_face, people, float(faces["confidence"].mean()) if len(faces) else None, fault
        )

    @property
    def is_faceless(self) -> bool:
        return self.frames > 0 and not self.with_face and not self.fault


class Tally:
    def __init__(self) -> None:
        self._frames = self._with_face = self._faces = 0
        self._confidence = 0.0
        self._ids: set[int] = set()

    def add(self, result: Result) -> None:
        self._frames += 1
        self._with_face += bool(result.faces)
        for face in result.faces:
            self._ids.add(self._faces if result.still else face.id)
            self._faces += 1
            self._confidence += face.confidence

    def figures(self, fault: str = "") -> Figures:
        mean = float(self._confidence / self._faces) if self._faces else None
        return Figures(self._frames, self._with_face, len(self._ids), mean, fault)


def save_figures(path: Path, figures: Figures) -> None:
    """They are kept so that a rerun, or another shard, can list an input that it does not track."""
    with writing(path), create_file(path, mode_of=path) as file:
        file.write(json.dumps(figures._asdict()).encode())


def load_figures(path: Path) -> Figures:
    with suppress(OSError, ValueError, TypeError):
        return Figures(**json.loads(path.read_bytes()))
    return Figures(fault=UNFINISHED)


def write_summary(
    folder: Path,
    inputs: Mapping[Path, Path],
    faults: Mapping[Path, Figures] = {},
    *,
    others_too: bool = False,
) -> None:
    """Replaces an earlier summary, and no other file.

    `inputs` gives each one's path by that of its figures, which `faults` override. With `others_too`, the
    inputs of the earlier summary stay. The figures are read under the lock, as shards share them.
    """
    path = folder / SUMMARY
    with writing(path):
        if os.path.lexists(path) and not _is_summary(path):
            raise OutputError(f"{path} exists, and is not a summary that aomtrack wrote: move it")
    with (
        safe_output(path, force=True, wait=_LOCK_TIMEOUT) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        table = csv.writer(file, "excel-tab", lineterminator="\n")
        table.writerow(_HEADERS)
        listed = {figures.name: os.fspath(input) for figures, input in inputs.items()}
        if others_too:
            earlier = _read_listing(folder)
            listed = earlier | {name: input for name, input in listed.items() if name not in earlier}
        for name, input in listed.items():
            table.writerow(
                _cells(Path(input), faults.get(Path(input)) or load_figures(folder / OWNERS / name))
            )
        with create_file(folder / _LISTING, mode_of=path) as listing:
            listing.write(json.dumps(listed).encode())


def _read_listing(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return {
            Path(name).name: str(input)
            for name, input in dict(json.loads((folder / _LISTING).read_bytes())).items()
        }
    return {}


def _is_summary(path: Path) -> bool:
    header = "\t".join(_HEADERS).encode() + b"\n"
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _cells(input: Path, figures: Figures) -> tuple[object, ...]:
    frames, with_face, people, confidence, fault = figures
    share = f"{with_face / frames:.4f}" if frames else ""
    mean = "" if confidence is None else f"{confidence:.3f}"
    fault = "no face" if figures.is_faceless else fault
    return path_text(input), frames, people, share, mean, plain_text(fault)
