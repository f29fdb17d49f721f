"""Pictures in a folder, with a listing that stands for them all: it has the lock and the provenance."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import cv2

from aomtrack.errors import OutputError
from aomtrack.files import PendingFile, create_file, writing
from aomtrack.outputs.lines import RecordFile
from aomtrack.sources.base import Image

_PICTURE, _SUFFIXES = "picture", (".png", ".jpg", ".jpeg")


class PictureFolder:
    """It removes the pictures that an earlier listing names, so none is stale. It replaces no others."""

    def __init__(self, listing: PendingFile, headers: Sequence[str], inputs: Sequence[Path]) -> None:
        self._folder, self._mode_of = listing.path.parent, listing.target
        with writing(self._folder):
            top = self._folder.resolve()
            earlier = {*listed_in(listing.target, top), *listed_in(listing.partial, top)}
            if not earlier.isdisjoint(path.resolve() for path in inputs):
                raise OutputError(
                    f"the pictures in {self._folder} are among the inputs: choose another folder"
                )
            for path in earlier:
                path.unlink(missing_ok=True)
        for folder in {path.parent for path in earlier} - {top}:
            with suppress(OSError):  # It holds other files too.
                folder.rmdir()
        self._records = RecordFile(listing)
        self._list([_PICTURE, *headers])

    def add(self, name: str, image: Image, cells: Iterable[object]) -> None:
        path = self._folder / name
        if os.path.lexists(path):
            raise OutputError(
                f"{path} exists, and is not one of an earlier run's pictures: choose another folder"
            )
        data = encoded(image, path)
        # Listed first, so that a kill leaves none unlisted. With "./", a name is no spreadsheet formula.
        self._list([name if name[0].isalnum() else f"./{name}", *cells])
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with io.BufferedWriter(create_file(path, mode_of=self._mode_of)) as file:
                file.write(data)

    def close(self, complete: bool) -> None:
        self._records.close(complete)

    def _list(self, cells: Iterable[object]) -> None:
        csv.writer(line := io.StringIO(), "excel-tab", lineterminator="\n").writerow(cells)
        self._records.write(os.fsencode(line.getvalue()))


def listed_in(listing: Path, top: Path) -> list[Path]:
    """Only pictures under `top`, whatever the listing says."""
    if not listing.is_file():
        return []
    with listing.open(encoding="utf-8", errors="surrogateescape", newline="") as file, suppress(csv.Error):
        paths = [top / (row.get(_PICTURE) or "") for row in csv.DictReader(file, dialect="excel-tab")]
        inside = {
            folder for folder in {path.parent for path in paths} if folder.resolve().is_relative_to(top)
        }
        return [path for path in paths if path.suffix.lower() in _SUFFIXES and path.parent in inside]
    return []


def encoded(image: Image, path: Path) -> bytes:
    """In the format that the name says, with no metadata."""
    succeeded, data = cv2.imencode(path.suffix, image)
    if not succeeded:
        raise OutputError(f"cannot encode {path}")
    return data.tobytes()
