"""Face Landmarker's results on disk, keyed by the frames that it saw. Times are never kept."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from aomtrack_bench.peers import MESH_MAP, MODEL, VERSION
from aomtrack_bench.runs import NO_ID, Report, Shot

_STRIDE = 8  # Hashing every pixel would take longer than tracking.


class PeerCache:
    def __init__(self, folder: Path, peer_files: Path) -> None:
        self._folder = folder
        files = b"".join((peer_files / name).read_bytes() for name in (MODEL, MESH_MAP))
        self._peer = hashlib.sha256(VERSION.encode() + files).hexdigest()

    def entry(self, max_faces: int) -> "Entry":
        return Entry(self._folder, f"{self._peer} {max_faces}")


class Entry:
    """The results for one piece of footage, which must pass through `hashing` first."""

    def __init__(self, folder: Path, settings: str) -> None:
        self._folder, self._hash = folder, hashlib.sha256(settings.encode())

    def hashing(self, shots: Iterable[Shot]) -> Iterator[Shot]:
        for shot in shots:
            self._hash.update(f"{shot.image.shape} {shot.time:.4f}".encode())
            self._hash.update(shot.image[::_STRIDE, ::_STRIDE, 1].tobytes())
            yield shot

    def load(self) -> list[Report] | None:
        if not self._path.exists():
            return None
        with np.load(self._path) as saved:
            ends = saved["counts"].cumsum()[:-1]
            points, degrees = (np.split(saved[name].astype(float), ends) for name in ("points", "degrees"))
        return [
            Report(math.nan, shapes, [NO_ID] * len(shapes), angles.tolist())
            for shapes, angles in zip(points, degrees, strict=True)
        ]

    def save(self, reports: Sequence[Report]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial.npz")
        np.savez(
            partial,
            counts=[len(report.points) for report in reports],
            points=np.concatenate([report.points for report in reports], dtype=np.float32),
            degrees=np.reshape([angles for report in reports for angles in report.degrees], (-1, 3)),
        )
        partial.replace(self._path)

    @property
    def _path(self) -> Path:
        return self._folder / f"{self._hash.hexdigest()[:32]}.npz"
