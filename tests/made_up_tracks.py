"""Results with no video behind them: faces that are circles of points."""

import numpy as np

from aomtrack.results.formats import Layout
from aomtrack.results.rows import Block, empty_rows
from aomtrack.results.table import Collector

CIRCLE = 20 * np.column_stack([np.cos(np.arange(68)), np.sin(np.arange(68))])


def made_up(frames, shift=0.0):
    """Each frame maps seats to ids. A face sways about its seat, and the first in a frame is primary."""
    lines = [(number, *face) for number, faces in enumerate(frames) for face in faces.items() or [(None, 0)]]
    rows = empty_rows(len(lines))
    for row, (number, seat, face_id) in zip(rows, lines, strict=True):
        row["frame"], row["timestamp"] = number + 1, number / 25
        if seat is not None:
            row["id"], row["success"], row["confidence"] = face_id, True, 0.9
            row["primary"] = seat == next(iter(frames[number]))
            row["points"] = (CIRCLE + np.array([100 * seat + 25 * np.sin(number / 2) + shift, 50])).round(2)
    collector = Collector(Layout())
    collector.add(Block(rows, {}))
    results = collector.results()
    return results.with_faces(results.faces)


def seats_of(faces):
    """(frame, seat) for each entry."""
    return list(
        zip(faces["frame"].tolist(), np.rint(faces["middle"].real / 100).astype(int).tolist(), strict=True)
    )
