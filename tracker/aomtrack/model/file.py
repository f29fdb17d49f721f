"""The model file: one versioned .npz, with no pickle. An array's name is its path in `Model`."""

import dataclasses
import functools
import hashlib
import itertools
import os
import types
import typing
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import ModelError, OutputError, check_types
from aomtrack.files import safe_output
from aomtrack.limits import MAX_MODEL_BYTES
from aomtrack.model import blendshapes, same_person
from aomtrack.model.blendshapes import BlendshapeModel
from aomtrack.model.migration import from_format_1, from_format_3
from aomtrack.model.model import Model
from aomtrack.model.same_person import SamePersonModel

FORMAT_VERSION = 4
_MIGRATIONS = {1: from_format_1, 3: from_format_3}
_SHIPPED = Path(str(files("aomtrack_models") / "face68.npz"))
_VERSION_KEY = "aomtrack_format"

ModelLike = Model | str | os.PathLike[str] | None
"""A model, the path of one, or None for the shipped model."""


def load_model(model: ModelLike = None) -> Model:
    """Read and check a model file. With no argument, the model that ships with aomtrack."""
    if isinstance(model, Model):
        return model
    check_types(str | os.PathLike | None, "a model or its path", model=model)
    return _shipped_model() if model is None else _read(Path(model))


@functools.cache
def load_blendshape_model() -> BlendshapeModel:
    return typing.cast(BlendshapeModel, _read_shipped(BlendshapeModel, blendshapes.FILE_NAME))


@functools.cache
def load_same_person_model() -> SamePersonModel:
    return typing.cast(SamePersonModel, _read_shipped(SamePersonModel, same_person.FILE_NAME))


def save_model(model: Model | BlendshapeModel | SamePersonModel, path: str | os.PathLike[str]) -> None:
    """Write `model` to exactly `path`. An earlier file there survives a failed write."""
    arrays: dict[str, Any] = {_VERSION_KEY: np.array(FORMAT_VERSION), **dict(_flatten(model, "model"))}
    try:
        with safe_output(Path(path), force=True) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays)
    except OutputError as error:
        raise ModelError(str(error)) from error


def model_digest(model: Model) -> str:
    """The SHA-256 of the model's arrays, which identifies it whether or not it has been saved."""
    digest = hashlib.sha256()
    for _, array in _flatten(model, "model"):
        digest.update(array.tobytes())
    return digest.hexdigest()


@functools.cache
def _shipped_model() -> Model:
    return _read(_SHIPPED)


def _read_shipped(kind: type, name: str) -> Any:
    with (files("aomtrack_models") / name).open("rb") as file, np.load(file) as arrays:
        return _assemble(kind, arrays, "model")


def _read(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise ModelError(f"{path}: not an aomtrack model (it is not an .npz file)")
            file.seek(0)
            with np.load(file, allow_pickle=False) as arrays:
                model = _assemble(Model, _up_to_date(arrays, _checked_version(path, arrays)), "model")
        model.check()
    except OSError as error:
        raise ModelError(f"{path}: cannot read the model: {error.strerror or error}") from error
    except (
        ValueError,
        TypeError,
        LookupError,
        EOFError,
        MemoryError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ModelError(f"{path}: the model is damaged: {error}") from error
    return typing.cast(Model, model)


def _up_to_date(arrays: Mapping[str, NDArray[Any]], version: int) -> Mapping[str, NDArray[Any]]:
    if version == FORMAT_VERSION:
        return arrays
    with np.load(_SHIPPED) as shipped:
        return _MIGRATIONS[version](arrays, shipped)


def _checked_version(path: Path, arrays: Any) -> int:
    if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: too large for a model (the limit is {MAX_MODEL_BYTES >> 20} MB unpacked)")
    if _VERSION_KEY not in arrays:
        raise ModelError(f"{path}: not an aomtrack model (it has no format version)")
    if (version := int(arrays[_VERSION_KEY])) > FORMAT_VERSION:
        raise ModelError(f"{path}: a newer aomtrack saved this model (format {version}); upgrade to open it")
    if version not in (FORMAT_VERSION, *_MIGRATIONS):
        raise ModelError(
            f"{path}: no release of aomtrack saved this model (format {version}); train it again"
        )
    return version


def _field_types(kind: type) -> dict[str, Any]:
    """The fields of a dataclass or a named tuple; none for anything else."""
    return typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields") else {}


def _flatten(part: Any, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if fields := _field_types(type(part)):
        for field in fields:
            yield from _flatten(getattr(part, field), f"{name}.{field}")
    elif isinstance(part, tuple):
        for index, item in enumerate(part):
            yield from _flatten(item, f"{name}.{index}")
    elif part is not None:
        yield name, np.asarray(part)


def _assemble(kind: Any, arrays: Mapping[str, NDArray[Any]], name: str) -> Any:
    def stored(prefix: str) -> bool:
        return any(key.startswith(f"{prefix}.") for key in arrays)

    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:  # An optional part.
        return _assemble(arguments[0], arrays, name) if stored(name) else None
    if origin is tuple:
        items = itertools.takewhile(stored, (f"{name}.{index}" for index in itertools.count()))
        return tuple(_assemble(arguments[0], arrays, item) for item in items)
    if fields := _field_types(kind):
        return kind(**{field: _assemble(hint, arrays, f"{name}.{field}") for field, hint in fields.items()})
    if name not in arrays:
        raise ValueError(f"it has no {name}")
    return kind(arrays[name].item()) if kind in (float, int) else np.array(arrays[name], order="C", ndmin=1)
