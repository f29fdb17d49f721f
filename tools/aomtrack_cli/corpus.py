"""The inputs of a batch, and a name in the output folder for each that no other input ever gets."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from aomtrack.outputs.safety import PARTIAL, writing
from aomtrack.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_under

ANNOTATED = ".tracked"
"""Marks our own videos, which a later run over the same folder must not take for inputs."""
OWNERS = ".aomtrack"
"""The folder that records which input each name belongs to."""


class Item(NamedTuple):
    path: Path
    """A video, an image, or a folder of images."""
    place: Path
    """Its path below the folder that was named, which the output folder mirrors."""
    size: int
    """In bytes: a measure of the work."""


def _size(path: Path) -> int:
    return path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 - it never raises


def gather(inputs: Sequence[Path], *, each_image: bool) -> list[Item]:
    """Folders are searched. The images directly inside one make a single item, unless `each_image`."""
    items: dict[Path, Item] = {}
    for named in inputs:
        for item in _search(named, each_image) or [Item(named, Path(named.name or "input"), _size(named))]:
            items.setdefault(item.path.resolve(), item)
    return list(items.values())


def _search(folder: Path, each_image: bool) -> list[Item]:
    if not os.path.isdir(folder):  # noqa: PTH112 - it never raises
        return []
    items, albums = [], Counter[Path]()
    for path in files_under(folder, VIDEO_SUFFIXES + IMAGE_SUFFIXES):
        if path.suffix.lower() in IMAGE_SUFFIXES and not each_image:
            albums[path.parent] += _size(path)
        elif not path.stem.removesuffix(PARTIAL).endswith(ANNOTATED):
            items.append(Item(path, path.relative_to(folder), _size(path)))
    for album, size in albums.items():
        place = Path(folder.resolve().name or "images") if album == folder else album.relative_to(folder)
        items.append(Item(album, place, size))
    return items


class Names:
    """Gives each input the shortest name that is its own: `clip`, `clip.mov`, `day2/clip` or `clip-1f3a9c0e`.

    Names are claimed on disk, so they hold across reruns, and across jobs that share the folder.
    """

    def __init__(self, folder: Path, items: Sequence[Item]) -> None:
        self._folder = folder.resolve()
        self._wanted = Counter(name.casefold() for item in items for name in set(self._choices(item)))

    def claim(self, item: Item) -> str:
        choices, owner = self._choices(item), self._identity(item)
        with writing(self._folder):
            for name in choices:
                if self._record(name).is_file() and self._record(name).read_bytes() == owner:
                    return name
            (self._folder / OWNERS).mkdir(parents=True, exist_ok=True)
            for name in choices:
                if self._wanted[name.casefold()] == 1 and self._take(name, owner):
                    return name
        return choices[-1]

    def _take(self, name: str, owner: bytes) -> bool:
        try:
            with self._record(name).open("xb") as record:
                record.write(owner)
        except FileExistsError:
            return False
        return True

    def _record(self, name: str) -> Path:
        return self._folder / OWNERS / hashlib.sha256(os.fsencode(name.casefold())).hexdigest()[:32]

    def _identity(self, item: Item) -> bytes:
        """Relative, so that a corpus and its results can move together, unless they are on two drives."""
        path = item.path.resolve()
        return os.fsencode(os.path.relpath(path, self._folder) if path.drive == self._folder.drive else path)

    def _choices(self, item: Item) -> list[str]:
        short = item.place if os.path.isdir(item.path) else item.place.with_suffix("")  # noqa: PTH112
        above = item.path.resolve().parents[: len(item.place.parts)]
        mark = hashlib.sha256(self._identity(item)).hexdigest()[:8]
        names = [short, item.place, Path(above[-1].name if above else "", short)]
        # A name that ends like an unfinished file could be another input's, on its way.
        return [*(name.as_posix() for name in names if name.suffix != PARTIAL), f"{short.as_posix()}-{mark}"]
