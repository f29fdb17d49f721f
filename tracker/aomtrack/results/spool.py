"""Rows of any number, in memory at first and then in a nameless file that goes with the process."""

import tempfile
import threading
import weakref
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aomtrack.files import writing

MAX_BYTES_IN_MEMORY = 16 << 20


class Spool:
    """A row never changes once it is added. Any thread may use it. `folder` is where its file goes."""

    def __init__(self, dtype: np.dtype, folder: Path | None = None) -> None:
        self.dtype = dtype
        place = str(folder or tempfile.gettempdir())
        self._name = f"a temporary file in {place}"
        self._file = tempfile.SpooledTemporaryFile(MAX_BYTES_IN_MEMORY, dir=place)  # noqa: SIM115
        self._lock, self._count = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._count

    def append(self, rows: NDArray[np.void]) -> NDArray[np.intp]:
        """Returns their numbers."""
        data = rows.astype(self.dtype, copy=False).tobytes()
        with self._lock, writing(self._name):
            self._file.seek(self._count * self.dtype.itemsize)
            self._file.write(data)
            self._count += len(rows)
            return np.arange(self._count - len(rows), self._count)

    def take(self, numbers: NDArray[np.integer]) -> NDArray[np.void]:
        """A copy of these rows. Those that are neighbours in the file are read together."""
        order = np.argsort(numbers)
        size, data = self.dtype.itemsize, bytearray()
        with self._lock:
            for run in np.split(numbers[order], np.flatnonzero(np.diff(numbers[order]) != 1) + 1):
                if len(run):
                    self._file.seek(int(run[0]) * size)
                    data += self._file.read(len(run) * size)
        return np.frombuffer(data, f"V{size}")[np.argsort(order)].view(self.dtype)
