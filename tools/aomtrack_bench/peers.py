"""MediaPipe and dlib, in a process and an environment of their own: MediaPipe pins an old NumPy."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack_bench.runs import NO_ID, Contender, Report, Shot

REQUIREMENTS = ("mediapipe==0.10.21", "dlib-bin")
DLIB_MODEL = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")

_REFINED_MESH_POINTS = 478
_MESH_EYE_CORNERS = (33, 263)


def install(folder: Path) -> Path:
    """The Python of the peers' environment in `folder`, which is made or completed if need be."""
    python = folder / "bin" / "python"
    probe = [str(python), "-c", "import dlib, mediapipe; assert mediapipe.__version__ == '0.10.21'"]
    if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
        return python
    if not python.exists() and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise AomtrackError(f"{folder} is neither empty nor a Python environment")
    print(f"Installing {' and '.join(REQUIREMENTS)} into {folder}.", file=sys.stderr)
    try:
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    except subprocess.CalledProcessError:
        raise AomtrackError(
            "the peers did not install (MediaPipe needs Python 3.12 or older): see --peers and --no-peers"
        ) from None
    return python


class Peers:
    """Makes contenders. Making one again starts it afresh, and ends the earlier one."""

    def __init__(self, python: Path, mesh_map: NDArray[np.float64], clock: Callable[[], float]) -> None:
        self._mesh_map = mesh_map
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        command = [str(python), "-P", str(Path(__file__).with_name("peer_worker.py")), clock.__name__]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )

    def mediapipe(self, *, refined: bool = True, max_faces: int = 1, stills: bool = False) -> Contender:
        settings = {"refine_landmarks": refined, "max_num_faces": max_faces, "static_image_mode": stills}
        return self._open("refined" if refined else "plain", "mesh", settings)

    def dlib_predictor(self) -> Contender:
        """It is handed the true face's box, so no detection is counted against it."""
        if not DLIB_MODEL.exists():
            raise AomtrackError(f"{DLIB_MODEL} is missing: sudo apt-get install libdlib-data")
        return self._open("predictor", "predictor", {"path": str(DLIB_MODEL)})

    def dlib_detector(self) -> Contender:
        return self._open("detector", "detector", {})

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def _open(self, name: str, kind: str, settings: dict[str, Any]) -> Contender:
        self._ask({"name": name, "kind": kind, "settings": settings})

        def run(shots: Sequence[Shot]) -> list[Report]:
            shapes, boxes = [shot.image.shape for shot in shots], [_box(shot.truth) for shot in shots]
            reply = self._ask({"name": name, "shapes": shapes, "boxes": boxes}, shots)
            return list(map(self._report, reply["seconds"], reply["meshes"]))

        return run

    def _report(self, seconds: float, faces: list[Any]) -> Report:
        meshes = [np.array(face) for face in faces if len(face) == _REFINED_MESH_POINTS]
        points = np.reshape([self._to_68(mesh) for mesh in meshes], (-1, POINT_COUNT, 2))
        return Report(seconds, points, [NO_ID] * len(meshes), meshes)

    def _to_68(self, mesh: NDArray[np.float64]) -> Points:
        """Apply the ridge map from the mesh to our scheme, in a frame set by the eye corners."""
        flat = mesh[:, 0] + 1j * mesh[:, 1]
        left, right = flat[list(_MESH_EYE_CORNERS)]
        origin, axis = flat.mean(), right - left
        upright = (flat - origin) / axis
        features = np.concatenate([upright.real, upright.imag, mesh[:, 2] / abs(axis), [1]])
        points = features @ self._mesh_map * axis + origin
        return np.column_stack([points.real, points.imag])

    def _ask(self, request: dict[str, Any], shots: Sequence[Shot] = ()) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.writelines(shot.image.tobytes() for shot in shots)
            self._process.stdin.flush()
            return json.loads(self._process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise AomtrackError(f"the peers' process ended: {last_words}") from None


def _box(truth: Points) -> list[int]:
    if not len(truth) or np.isnan(truth[0]).any():
        return [0, 0, 1, 1]
    return np.concatenate([truth[0].min(axis=0), truth[0].max(axis=0)]).astype(int).tolist()
