"""The inputs of a batch, and a name in the output folder for each that no other input ever gets."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from aomtrack.files import PARTIAL, partial_path, writing
from aomtrack.outputs import LISTINGS
from aomtrack.outputs.folder import listed_in
from aomtrack.results.provenance import read_provenance
from aomtrack.sources.base import Skipped
from aomtrack.sources.folders import relative_if_possible
from aomtrack.sources.media import Kind, find_media, kind_of

ANNOTATED, BLURRED = ".tracked", ".blurred"
"""They end the stems of those videos."""
OWNERS = ".aomtrack"
"""The folder that records which input each name belongs to."""


class Item(NamedTuple):
    path: Path
    """A video, an image, or a folder of images."""
    place: Path
    """Its path below the folder that was named, which the output folder mirrors."""
    files: tuple[Path, ...]
    is_photos: bool

    @property
    def size(self) -> int:
        """In bytes: a measure of the work."""
        return sum(path.stat().st_size for path in self.files if os.path.isfile(path))  # noqa: PTH113

    @property
    def location(self) -> Path:
        """Its absolute path. A link to a file is an input in its own right, whose target may change."""
        if os.path.isdir(self.path):  # noqa: PTH112 - it never raises
            return Path(os.path.realpath(self.path))
        return Path(os.path.realpath(self.path.parent), self.path.name)


class Corpus(NamedTuple):
    items: list[Item]
    skipped: list[Skipped]
    faults: list[str]
    """A line for each folder that could not be read."""


def gather(inputs: Sequence[Path], *, each_image: bool) -> Corpus:
    """Folders are searched. The images directly inside one make a single item, unless `each_image`."""
    corpus = Corpus([], [], [])
    items: dict[Path, Item] = {}
    for named in inputs:
        found = _search(named, each_image, corpus) if os.path.isdir(named) else []  # noqa: PTH112
        for item in found or [
            Item(named, Path(named.name or "input"), (named,), kind_of(named) is Kind.PHOTO)
        ]:
            items.setdefault(item.location, item)
    return corpus._replace(items=list(items.values()))


def _search(folder: Path, each_image: bool, corpus: Corpus) -> list[Item]:
    photos, videos, skipped, faults = find_media(folder)
    corpus.skipped.extend(skipped)
    corpus.faults.extend(faults)
    items = []
    for path in videos:
        if _is_our_video(path, ANNOTATED):
            corpus.skipped.append(Skipped(path, "an annotated video that aomtrack wrote"))
        elif _is_our_video(path, BLURRED):
            corpus.skipped.append(Skipped(path, "a blurred video that aomtrack wrote"))
        else:
            items.append(Item(path, path.relative_to(folder), (path,), False))
    albums = defaultdict(list)
    ours = _our_pictures(photos, folder)
    for path in photos:
        if path.relative_to(folder) in ours:
            corpus.skipped.append(Skipped(path, "a picture that aomtrack wrote"))
        elif each_image:
            items.append(Item(path, path.relative_to(folder), (path,), True))
        else:
            albums[path.parent].append(path)
    for album, files in albums.items():
        place = Path(folder.resolve().name or "images") if album == folder else album.relative_to(folder)
        items.append(Item(album, place, tuple(files), True))
    return items


def _our_pictures(photos: Sequence[Path], top: Path) -> set[Path]:
    """The crops and blurred photos that a folder below `top` lists, by their paths from `top`."""
    albums = {path.parent for path in photos}
    below = {each for album in albums for each in (album, *album.parents) if top in each.parents}
    return {
        folder.relative_to(top) / path.relative_to(real)
        for folder, real in ((each, each.resolve()) for each in below)
        for name in LISTINGS
        for listing in (folder / name, partial_path(folder / name))
        for path in listed_in(listing, real)
    }


def _is_our_video(path: Path, ending: str) -> bool:
    """One that is unfinished has no provenance yet."""
    unfinished = path.stem.endswith(ending + PARTIAL)
    return unfinished or (path.stem.endswith(ending) and read_provenance(path) is not None)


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
                if self.is_own(item, name):
                    return name
            (self._folder / OWNERS).mkdir(parents=True, exist_ok=True)
            for name in choices:
                if self._wanted[name.casefold()] == 1 and self._take(name, owner):
                    return name
        return choices[-1]

    def is_own(self, item: Item, name: str) -> bool:
        return self._record(name).is_file() and self._record(name).read_bytes() == self._identity(item)

    def figures_path(self, item: Item) -> Path:
        """Where the input's row of the summary is kept."""
        return self._folder / OWNERS / f"{hashlib.sha256(self._identity(item)).hexdigest()[:32]}.json"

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
        return os.fsencode(relative_if_possible(item.location, self._folder))

    def _choices(self, item: Item) -> list[str]:
        short = item.place if os.path.isdir(item.path) else item.place.with_suffix("")  # noqa: PTH112
        above = item.location.parents[: len(item.place.parts)]
        mark = hashlib.sha256(self._identity(item)).hexdigest()[:8]
        names = [short, item.place, Path(above[-1].name if above else "", short)]
        # A name that ends like an unfinished file could be another input's, on its way.
        return [*(name.as_posix() for name in names if name.suffix != PARTIAL), f"{short.as_posix()}-{mark}"]
