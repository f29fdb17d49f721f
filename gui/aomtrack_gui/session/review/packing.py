"""Packs a frame's faces into bytes, whatever fields they have.

As objects they would take several times the memory, and stall the window at each pass of the collector.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import numpy as np

_MAX_PACKED_BYTES = 4096
_PLAIN = (int, float, complex, bool, str, bytes, type(None), np.generic)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, stand_in: Callable[[object], object]) -> None:
        super().__init__(file)
        self._stand_in = stand_in

    def persistent_id(self, part: object) -> object:
        return self._stand_in(part)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, restore: Callable[[Any], object]) -> None:
        super().__init__(file)
        self._restore = restore

    def persistent_load(self, stand_in: object) -> object:
        return self._restore(stand_in)


class Packer:
    """Small arrays are packed in single precision. What is large, opaque or seen in two calls is shared."""

    def __init__(self) -> None:
        self._shared: list[object] = []
        self._numbers: dict[int, int] = {}
        self._recent: dict[int, object] = {}

    def pack(self, value: object) -> bytes:
        seen: dict[int, object] = {}  # It holds each object, so that no other can take its id.

        def stand_in(part: object) -> object:
            if isinstance(part, _PLAIN) or type(part) in (tuple, list, dict):
                return None
            if id(part) not in self._numbers and id(part) not in self._recent:
                seen[id(part)] = part
                if isinstance(part, np.ndarray) and part.nbytes <= _MAX_PACKED_BYTES:
                    return part.dtype.char, part.shape, part.astype(_packed_type(part.dtype.char)).tobytes()
                if isinstance(part, tuple) or is_dataclass(type(part)):
                    return None
            return self._share(part)

        _Pickler(buffer := io.BytesIO(), stand_in).dump(value)
        self._recent = seen
        return buffer.getvalue()

    def unpack(self, packed: bytes) -> Any:
        """Any thread may call this. It takes only what this packer made."""
        return _Unpickler(io.BytesIO(packed), self._restore).load()

    def _share(self, part: object) -> int:
        if id(part) not in self._numbers:
            self._numbers[id(part)] = len(self._shared)
            self._shared.append(part)
        return self._numbers[id(part)]

    def _restore(self, stand_in: int | tuple[str, tuple[int, ...], bytes]) -> object:
        if isinstance(stand_in, int):
            return self._shared[stand_in]
        kind, shape, data = stand_in
        return np.frombuffer(data, _packed_type(kind)).reshape(shape).astype(kind)


def _packed_type(kind: str) -> str:
    return {"d": "f", "D": "F"}.get(kind, kind)
