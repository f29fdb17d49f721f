"""How a result was made: inside an .npz, and in `NAME.aomtrack.json` beside any other file."""

import functools
import hashlib
import json
import os
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from importlib import metadata
from io import BufferedWriter
from pathlib import Path
from typing import Any

import numpy as np

from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError, OutputError
from aomtrack.files import PendingFile, create_file, fit_name, link_target, writing
from aomtrack.model.file import load_model, model_digest
from aomtrack.sources.base import Source
from aomtrack.sources.identity import identity_of

SIDECAR = ".aomtrack.json"
NPZ_KEY = "provenance"
EDITED = "edited"
"""A record's key. It is true if the rows came through a file that someone had changed."""
_NPZ_MEMBER = f"{NPZ_KEY}.npy"
_NOT_OPTIONS = ("model", "detector", "thorough", "calibration")
"""The first two are recorded by their contents, and the last follows from the kind of input."""

Record = dict[str, Any]


class Provenance:
    """The input, options, model and version of one run. Make it before the input is read.

    `files` are the input's. `frame_rate` is given for photos that are tracked as the frames of a video.
    """

    def __init__(
        self, name: str, files: Sequence[Path], config: TrackerConfig | None, frame_rate: float | None = None
    ) -> None:
        self._name, self._files = name, tuple(sorted(files))
        self._config, self._frame_rate = config, frame_rate
        self._stamp = _stamp(self._files)
        self._identity: str | None = None

    @classmethod
    def of(cls, source: Source, config: TrackerConfig | None) -> "Provenance":
        frame_rate = source.frame_rate if source.photos and not source.stills else None
        provenance = cls(source.name, source.paths, config, frame_rate)
        provenance._identity = identity_of(source) if len(source.paths) == 1 else None
        return provenance

    def record(self) -> Record:
        # An input that changed while it was read matches no file.
        unchanged = self._stamp is not None and self._stamp == _stamp(self._files)
        digest = _input_digest(self._files, self._stamp) if unchanged else None
        described = {"name": self._name, "sha256": digest, "stamp": self._stamp, "identity": self._identity}
        return self._settings() | {"input": described}

    def matches(self, record: Record) -> bool:
        """Whether this run would make the result that `record` describes, but for any corrections."""
        same_settings = all(record.get(key) == value for key, value in self._settings().items())
        return same_settings and self.has_input_of(record)

    def has_input_of(self, record: Record) -> bool:
        if not (self._stamp and (digest := record["input"].get("sha256"))):
            return False
        with suppress(OSError):  # Tracking it will name the fault.
            return self.is_untouched_since(record) or digest == _input_digest(self._files, self._stamp)
        return False

    def is_untouched_since(self, record: Record) -> bool:
        """If so, the input need not be read."""
        return self._stamp is not None and record["input"].get("stamp") == self._stamp

    def _settings(self) -> Record:
        record: Record = {"aomtrack": _version(), "options": None, "model": None, "detector": None}
        if config := self._config:
            names = [field.name for field in fields(config) if field.name not in _NOT_OPTIONS]
            record["options"] = {name: getattr(config, name) for name in names} | {"fps": self._frame_rate}
            if config.calibration:
                record["options"]["calibration"] = config.calibration.to_dict()
            record["model"] = _model_digest(config.model)
            record["detector"] = _file_digest(Path(config.detector)) if config.detector else None
        return record


class ResultFile(PendingFile):
    """A pending file that is given the provenance from `describe` when it is committed."""

    def __init__(self, path: Path, describe: Callable[[], Record], **options: Any) -> None:
        super().__init__(path, **options)
        self.describe = describe

    def _finish(self) -> None:
        record = self.describe() | {"result": _result_digest(self.partial, _is_npz(self.path))}
        text = json.dumps(record, indent=2, default=float) + "\n"
        if _is_npz(self.path):
            with zipfile.ZipFile(self.partial, "a") as archive, archive.open(_NPZ_MEMBER, "w") as member:
                np.save(member, np.array(text))
        else:
            with BufferedWriter(create_file(sidecar_path(self.path), mode_of=self.partial)) as sidecar:
                sidecar.write(text.encode())


def sidecar_path(path: Path) -> Path:
    target = link_target(path)
    return target.with_name(fit_name(target.name, SIDECAR))


def read_provenance(path: Path) -> Record | None:
    """None if the file is not one of our results."""
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        if not path.is_file():
            return None
        if _is_npz(path):
            with zipfile.ZipFile(path) as archive, archive.open(_NPZ_MEMBER) as member:
                record = json.loads(str(np.load(member)))
        else:
            record = json.loads(sidecar_path(path).read_bytes())
        if isinstance(record, dict) and isinstance(record.get("input"), dict):
            return record
    return None


def is_unaltered(path: Path, record: Record) -> bool:
    """Whether the result is still as it was written."""
    return record.get("result") == _result_digest(path, _is_npz(path))


def corrections_in(record: Record) -> dict[str, Record]:
    """The corrections that a result holds, in order and by id. 0.2.0 gave none, so theirs are digests."""
    listed, seen, found = record.get("corrections"), Counter[str](), {}
    for each in listed if isinstance(listed, list | tuple) else ():
        seen[text := json.dumps(each, sort_keys=True)] += 1
        given = each.get("id") if isinstance(each, dict) else None
        found[str(given or _digest([text, seen[text]])[:16])] = each
    return found


def replaceable_record(path: Path, corrections: Collection[str], option: str = "--force") -> Record:
    """The provenance of a result that a run with these corrections, by id, can replace and lose nothing.

    For any other file it raises, and names the `option` that would replace it anyway.
    """
    record = read_provenance(path)
    with writing(path):
        if record is None:
            fault = "exists, with no record that aomtrack made it"
        elif record.get(EDITED) or not is_unaltered(path, record):
            fault = "was changed after aomtrack wrote it"
        elif missing := len(corrections_in(record).keys() - corrections):
            fault = f"holds {missing} correction{'s' * (missing > 1)} that this run does not have"
        else:
            return record
    raise OutputError(f"{path} {fault}: move it, or replace it with {option}")


def config_in(record: Record, otherwise: TrackerConfig) -> TrackerConfig:
    """The options that made a result. The model and detector are `otherwise`'s: it has only digests."""
    options = record.get("options")
    if not isinstance(options, dict):
        return otherwise
    names = {field.name for field in fields(TrackerConfig)}.difference(_NOT_OPTIONS).intersection(options)
    try:
        calibration = options.get("calibration") and Calibration.from_dict(options["calibration"])
        return replace(otherwise, calibration=calibration, **{name: options[name] for name in names})
    except TypeError as error:
        raise AomtrackError(f"the result's provenance has an option that cannot be used: {error}") from error


def has_models_of(record: Record, config: TrackerConfig) -> bool:
    settings = Provenance("", (), config)._settings()
    return all(record.get(key) == settings[key] for key in ("model", "detector"))


def _is_npz(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _result_digest(path: Path, npz: bool) -> str:
    if not npz:
        return _file_digest(path)
    with zipfile.ZipFile(path) as archive:
        return _digest(
            (each.filename, each.CRC) for each in archive.infolist() if each.filename != _NPZ_MEMBER
        )


def _stamp(files: Sequence[Path]) -> str | None:
    """A digest of the files' names, sizes and times. None if there are no files, or one is missing."""
    with suppress(OSError):
        stats = [(path.name, path.stat()) for path in files]
        if stats:
            return _digest((name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in stats)
    return None


@functools.lru_cache(maxsize=1)  # The outputs of a run share it.
def _input_digest(files: tuple[Path, ...], stamp: str) -> str:
    if len(files) == 1:
        return _file_digest(files[0])
    return _digest((path.name, _file_digest(path)) for path in files)


def _model_digest(model: Any) -> str:
    is_path = isinstance(model, str | os.PathLike)
    return _cached_model_digest(model, _stamp([Path(model)]) if is_path else None)


@functools.lru_cache(maxsize=1)  # The results of a batch share it.
def _cached_model_digest(model: Any, stamp: str | None) -> str:
    return model_digest(load_model(model))


@functools.cache
def _version() -> str:
    return metadata.version("aomtrack")
