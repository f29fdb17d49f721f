"""A recording's corrections on disk. They are kept with the settings, as a corpus is often read-only."""

import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aomtrack.errors import AomtrackError
from aomtrack.files import safe_output
from aomtrack_gui.session.review.people import MAX_NAME_LENGTH, Correction, Kind, Place

VERSION = 1
MAX_FILE_BYTES = 10**7
_SAMPLES, _SAMPLE_BYTES = 8, 2**15


def fingerprint(path: Path) -> str:
    """Of the size and some of the contents: quick, and the same after a file is moved or renamed."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for sample in range(_SAMPLES + 1):
            file.seek(max(size - _SAMPLE_BYTES, 0) * sample // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def as_records(corrections: Sequence[Correction]) -> list[dict[str, Any]]:
    return [{key: value for key, value in each._asdict().items() if value} for each in corrections]


class SavedCorrections:
    def __init__(self, path: Path, recording: str) -> None:
        self.path, self.recording = path, recording
        self.made: list[Correction] = []
        self.undone: list[Correction] = []
        self.unsaved = False

    def load(self) -> None:
        """Take up what another window may have saved, unless that would lose something."""
        if not self.unsaved:
            self.made = self._read()

    def save(self) -> None:
        """Raises AomtrackError if it fails. A file that cannot be read is never replaced."""
        self.unsaved = True
        self._read()
        stored = {"version": VERSION, "recording": self.recording, "corrections": as_records(self.made)}
        with safe_output(self.path, force=True) as partial:
            partial.write_text(json.dumps(stored, indent=1), encoding="utf-8")
        self.unsaved = False

    def _read(self) -> list[Correction]:
        try:
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB")
            stored = json.loads(self.path.read_bytes())
            if stored["version"] != VERSION:
                raise ValueError(f"it is not of version {VERSION}")
            return [_correction(**record) for record in stored["corrections"]]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise AomtrackError(
                f"the corrections in {self.path} cannot be read ({error}): mend or move it"
            ) from error


def _correction(kind: str, face: list[float], into: list[float] | None = None, name: str = "") -> Correction:
    if not (isinstance(name, str) and len(name.encode()) <= 4 * MAX_NAME_LENGTH):
        raise ValueError("a name is not a short text")
    return Correction(Kind(kind), _place(*face), _place(*into) if into else None, name)


def _place(frame: float, x: float, y: float) -> Place:
    if frame < 0 or not math.isfinite(x + y):
        raise ValueError("a face is not in the recording")
    return Place(int(frame), x, y)
