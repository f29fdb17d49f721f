"""Contact sheets of what the tracker reported, to check by eye."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from aomtrack.landmarks import CLOSED_CONTOURS, OPEN_CONTOURS
from aomtrack_bench.runs import Run, Shot

_ROWS, _COLUMNS, _TILE_WIDTH = 3, 4, 480
_PRIMARY, _OTHER = (0, 255, 0), (0, 200, 255)


def save_sheet(path: Path, shots: Iterable[Shot], run: Run) -> None:
    """Evenly spaced frames, each with its number. The primary face is green."""
    chosen = np.linspace(0, len(run.reports) - 1, _ROWS * _COLUMNS).round().astype(int).tolist()
    tiles = {}
    for frame, shot in enumerate(shots):
        if frame in chosen:
            scale = _TILE_WIDTH / shot.image.shape[1]
            tiles[frame] = tile = cv2.resize(shot.image, None, None, scale, scale, cv2.INTER_AREA)
            cv2.putText(tile, str(frame), (4, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _OTHER, 2)
            for face in run.reports[frame].faces:
                points, colour = np.rint(scale * face.points).astype(np.int32), _OTHER
                if face.primary:
                    colour = _PRIMARY
                for closed, contours in ((False, OPEN_CONTOURS), (True, CLOSED_CONTOURS)):
                    cv2.polylines(tile, [points[each] for each in contours], closed, colour, 1, cv2.LINE_AA)
                cv2.putText(
                    tile, str(face.id), points.min(axis=0).tolist(), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour
                )
    lines = [np.hstack([tiles[frame] for frame in line]) for line in np.reshape(chosen, (_ROWS, _COLUMNS))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", np.vstack(lines))[1].tobytes())
