"""Listing a folder's files, through links and without looping."""

import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from aomtrack.sources.base import Skipped
from aomtrack.sources.names import natural_order

_HOUSEKEEPING = (".aomtrack", ".DS_Store", "desktop.ini", "Thumbs.db")
"""Left out without a word, like the `._` files that macOS writes."""


class Listing(NamedTuple):
    files: list[Path]
    """In natural order, each below the folder as it was named. A broken link counts as a file."""
    skipped: list[Skipped]
    faults: list[str]
    """A line for each folder that could not be read."""


def relative_if_possible(path: Path, start: Path) -> Path:
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:  # On Windows, no relative path leads to another drive.
        return path


def walk(folder: Path, *, deep: bool = True) -> Listing:
    """Each folder is listed once, under its own name rather than a link's. Hidden names are skipped."""
    listing = Listing([], [], [])
    root = Path(os.path.realpath(folder))
    seen: dict[Path, Path] = {}
    waiting = deque([folder])
    while waiting:
        parent = waiting.popleft()
        real = Path(os.path.realpath(parent))
        if real in seen:
            listing.skipped.append(Skipped(parent, f"the same folder as {seen[real]}"))
            continue
        if real in root.parents:
            listing.skipped.append(Skipped(parent, f"a link to a folder that holds {folder}"))
            continue
        seen[real] = parent
        try:
            paths = sorted(parent.iterdir(), key=natural_order)
        except OSError as error:
            listing.faults.append(f"cannot read {parent}: {error.strerror}")
            continue
        for path in paths:
            if path.name in _HOUSEKEEPING or path.name.startswith("._"):
                continue
            if path.name.startswith("."):
                listing.skipped.append(Skipped(path, "hidden"))
            elif not os.path.isdir(path):  # noqa: PTH112 - it never raises
                listing.files.append(path)
            elif not deep:
                listing.skipped.append(Skipped(path, "a sub-folder"))
            elif path.is_symlink():
                waiting.append(path)
            else:
                waiting.appendleft(path)
    listing.files.sort(key=natural_order)
    listing.skipped.sort(key=lambda each: natural_order(each.path))
    return listing
