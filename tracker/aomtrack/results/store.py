"""A recording's corrections on disk. They are kept with the settings, as a corpus is often read-only."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from aomtrack.errors import AomtrackError
from aomtrack.files import safe_output
from aomtrack.results.corrections import Correction, corrections_from
from aomtrack.sources.base import Source
from aomtrack.sources.identity import identity_of, sampled_digest

VERSION = 2
MAX_FILE_BYTES = 10**8
FOLDER_VARIABLE = "AOMTRACK_CORRECTIONS"
_LOCK_TIMEOUT = 2.0


def corrections_folder(settings: Path | None = None) -> Path:
    """The one that the environment names, or else the one in the folder of `settings`."""
    settings = settings or platformdirs.user_config_path("aomtrack", appauthor=False)
    return Path(os.environ.get(FOLDER_VARIABLE) or settings / "corrections")


@dataclass
class _State:
    made: dict[str, Correction] = field(default_factory=dict)
    withdrawn: set[str] = field(default_factory=set)
    """The ids of those that were undone. An older file that still has one does not bring it back."""

    def put(self, correction: Correction) -> None:
        self.made[correction.id] = correction
        self.withdrawn.discard(correction.id)

    def withdraw(self, correction: Correction) -> None:
        self.made.pop(correction.id, None)
        self.withdrawn.add(correction.id)

    def adopt(self, corrections: Iterable[Correction]) -> None:
        for each in corrections:
            if each.id not in self.withdrawn:
                self.made.setdefault(each.id, each)

    def update(self, corrections: Iterable[Correction]) -> None:
        self.made.update({each.id: each for each in corrections if each.id in self.made})


class Corrections:
    """One window's or one run's hold on a recording's corrections. Others may change them meanwhile.

    A change is saved by making it again to what the file then holds, so no other's change is lost.
    0.2.0 kept corrections under the bytes of whichever file was open: those of `files` are taken in too.
    """

    def __init__(self, folder: Path, identity: str, recording: str, files: Sequence[Path] = ()) -> None:
        self.path, self.recording = folder / f"{identity}.json", recording
        files = [path for path in files if os.path.isdir(folder) and os.path.isfile(path)]  # noqa: PTH112, PTH113
        self._earlier = [self.path.with_stem(sampled_digest(path)) for path in files]
        self._adopted: list[Correction] = []
        self._state = _State()
        self._unsaved: list[Callable[[_State], object]] = []
        self._undone: list[Correction] = []
        self.load()
        self._done = list(self._state.made)

    @classmethod
    def of(cls, source: Source, folder: Path, results: Sequence[Path] = ()) -> "Corrections":
        """`results` are files of the same recording."""
        files = [*(source.paths if len(source.paths) == 1 else ()), *results]
        return cls(folder, identity_of(source), Path(source.name).name, files)

    @property
    def made(self) -> list[Correction]:
        """In order, as of the last `load` or `save`."""
        return list(self._state.made.values())

    @property
    def withdrawn(self) -> frozenset[str]:
        return frozenset(self._state.withdrawn)

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def copy(self) -> "Corrections":
        """A copy for another thread to load. It has the changes that are not saved yet."""
        other = copy.copy(self)
        other._unsaved, other._done, other._undone = list(self._unsaved), [], []
        other._adopted = list(self._adopted)
        other._state = _State(dict(self._state.made), set(self._state.withdrawn))
        return other

    def load(self) -> None:
        state = _read(self.path)
        for path in self._earlier:
            state.adopt(_read(path).made.values())
        state.adopt(self._adopted)
        for change in self._unsaved:
            change(state)
        self._state = state

    def save(self) -> None:
        """Raises AomtrackError if it fails, and keeps the changes. An unreadable file is never replaced."""
        with safe_output(self.path, force=True, wait=_LOCK_TIMEOUT) as partial:
            self.load()
            stored = {
                "version": VERSION,
                "recording": self.recording,
                "corrections": [each.to_record() for each in self.made],
                "withdrawn": sorted(self.withdrawn),
            }
            if len(text := json.dumps(stored)) > MAX_FILE_BYTES:
                raise AomtrackError(f"a recording's corrections can take up to {MAX_FILE_BYTES // 10**6} MB")
            partial.write_text(text, encoding="utf-8")
        self._unsaved.clear()

    def discard_unsaved(self) -> None:
        self._unsaved.clear()

    def add(self, correction: Correction) -> None:
        self._change(lambda state: state.put(correction))
        self._done.append(correction.id)
        self._undone.clear()

    def adopt(self, corrections: Sequence[Correction]) -> None:
        """Take in those that a results file holds, unless they were undone here."""
        if new := [each for each in corrections if each.id not in {*self._state.made, *self.withdrawn}]:
            self._adopted += new
            self._state.adopt(new)
            self._done += [each.id for each in new]

    def keep_converted(self, converted: Sequence[Correction]) -> None:
        """Save those that came from other files, with `converted` in place of those that have the same ids.

        If that fails nothing is lost, since they are still where they came from.
        """
        had_changes = self.unsaved
        with suppress(AomtrackError):
            if converted or not _read(self.path).made.keys() >= self._state.made.keys():
                self._change(lambda state: state.update(converted))
                self.save()
        if not had_changes:
            self.discard_unsaved()

    def undo(self) -> Correction:
        """The last that was made here, or was there at the opening; never one that another made since."""
        while self._done:
            if correction := self._state.made.get(self._done.pop()):
                break
        else:
            raise AomtrackError("There is nothing to undo")
        self._change(lambda state: state.withdraw(correction))
        self._undone.append(correction)
        return correction

    def redo(self) -> Correction:
        if not self._undone:
            raise AomtrackError("There is nothing to redo")
        correction = self._undone.pop()
        self._change(lambda state: state.put(correction))
        self._done.append(correction.id)
        return correction

    def _change(self, change: Callable[[_State], object]) -> None:
        self._unsaved.append(change)
        change(self._state)


def _read(path: Path) -> _State:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        stored = json.loads(path.read_bytes())
        if stored["version"] not in range(1, VERSION + 1):
            raise ValueError("a newer aomtrack saved it")
        if not isinstance(stored["corrections"], list):
            raise ValueError("it has no list of them")
        made = {each.id: each for each in corrections_from(stored)}
        return _State(made, set(map(str, stored.get("withdrawn", ()))))
    except (FileNotFoundError, NotADirectoryError):
        return _State()
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise AomtrackError(f"the corrections in {path} cannot be read ({error}): mend or move it") from error
