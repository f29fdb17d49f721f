"""MediaPipe, in a process and an environment of its own, because it pins an old NumPy."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import NAMES
from aomtrack.errors import AomtrackError
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.pose import Pose
from aomtrack_bench.runs import NO_ID, Contender, Report, Shot

VERSION = "0.10.21"
MODEL, MESH_MAP = "face_landmarker.task", "mediapipe_to_68.npy"

_MESH_POINTS = 478
_EYE_CORNERS, _PUPILS = [33, 263], [468, 473]
_RIGHT_SIDE, _LEFT_SIDE, _NOSE_BASE, _FOREHEAD = [263, 356, 454], [33, 127, 234], 2, 10


class Reading(NamedTuple):
    """All that Face Landmarker says of one face."""

    seconds: float
    mesh: NDArray[np.float64]
    """(478, 3) pixels."""
    weights: NDArray[np.float64]
    """(52,) in the order of NAMES. It has no tongueOut, which is 0."""

    @property
    def pupils(self) -> Points:
        return self.mesh[_PUPILS, :2]


def install(folder: Path) -> Path:
    """The Python of the peers' environment in `folder`, which is made or completed if need be."""
    python = folder / "bin" / "python"
    probe = [str(python), "-c", f"import mediapipe; assert mediapipe.__version__ == '{VERSION}'"]
    if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
        return python
    if not python.exists() and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise AomtrackError(f"{folder} is neither empty nor a Python environment")
    print(f"Installing mediapipe {VERSION} into {folder}.", file=sys.stderr)
    try:
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", f"mediapipe=={VERSION}"], check=True)
    except subprocess.CalledProcessError:
        raise AomtrackError(
            "MediaPipe did not install (it needs Python 3.12 or older): see --peers and --no-peers"
        ) from None
    return python


class Peers:
    """Makes contenders. Making one ends the earlier one of its kind."""

    def __init__(self, environment: Path, files: Path) -> None:
        self._model, self._mesh_map = files / MODEL, np.load(files / MESH_MAP)
        command = [str(install(environment)), "-P", str(Path(__file__).with_name("peer_worker.py"))]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )

    def landmarker(self, max_faces: int = 1, *, video: bool = True, blendshapes: bool = False) -> Contender:
        """Face Landmarker. It smooths only when it is set to one face, in video."""
        settings = {"max_faces": max_faces, "video": video, "blendshapes": blendshapes}
        return self._open("landmarker", {"model": str(self._model), **settings})

    def face_mesh(self) -> Contender:
        """The older FaceMesh, refined, for one face."""
        return self._open("mesh", {})

    def reader(self, *, video: bool) -> Callable[[Shot], Reading | None]:
        """Face Landmarker for one face, with its blendshapes."""
        self.landmarker(video=video, blendshapes=True)

        def read(shot: Shot) -> Reading | None:
            ((seconds, data, weights),) = self._ask("landmarker", None, [_packed(shot)])
            if not weights:
                return None
            mesh = np.frombuffer(data).reshape(_MESH_POINTS, 3)
            return Reading(seconds, mesh, np.array([weights[0].get(name, 0) for name in NAMES]))

        return read

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def _open(self, kind: str, settings: dict[str, Any]) -> Contender:
        self._ask(kind, settings, [])

        def run(shots: Sequence[Shot]) -> list[Report]:
            replies = self._ask(kind, None, [_packed(shot) for shot in shots])
            return [self._report(seconds, data) for seconds, data, _ in replies]

        return run

    def _report(self, seconds: float, data: bytes) -> Report:
        meshes = np.frombuffer(data).reshape(-1, _MESH_POINTS, 3)
        points = np.reshape([to_68(mesh, self._mesh_map) for mesh in meshes], (-1, POINT_COUNT, 2))
        return Report(seconds, points, [NO_ID] * len(meshes), [_degrees(mesh) for mesh in meshes])

    def _ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError):
            self._log.seek(0)
            last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise AomtrackError(f"MediaPipe's process ended: {last_line}") from None


def to_68(mesh: NDArray[np.float64], mesh_map: NDArray[np.float64]) -> Points:
    """Apply the ridge map from the mesh to our scheme, in a frame set by the eye corners."""
    flat = mesh[:, 0] + 1j * mesh[:, 1]
    left, right = flat[_EYE_CORNERS]
    origin, axis = flat.mean(), right - left
    upright = (flat - origin) / axis
    features = np.concatenate([upright.real, upright.imag, mesh[:, 2] / abs(axis), [1]])
    points = features @ mesh_map * axis + origin
    return np.column_stack([points.real, points.imag])


def _packed(shot: Shot) -> tuple[tuple[int, ...], bytes, float]:
    return shot.image.shape, shot.image.tobytes(), float(shot.time)


def _degrees(mesh: NDArray[np.float64]) -> tuple[float, float, float]:
    return head_pose(mesh).degrees


def head_pose(mesh: NDArray[np.float64]) -> Pose:
    """The rotation of the mesh's own 3D points: temple to temple, and forehead to nose."""
    across = mesh[_RIGHT_SIDE].mean(axis=0) - mesh[_LEFT_SIDE].mean(axis=0)
    away = np.cross(across, mesh[_NOSE_BASE] - mesh[_FOREHEAD])
    axes = np.column_stack([across, np.cross(away, across), away])
    return Pose(np.column_stack([axes / np.linalg.norm(axes, axis=0), np.zeros(3)]))
