"""An X display of our own, and what can be seen on it."""

import os
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtGui import QColor

from aomtrack import find_faces
from aomtrack.landmarks import radius
from aomtrack.outputs.drawing import face_colour

WIDTH, HEIGHT = 1280, 800
CONTOUR_COLOUR = QColor(*face_colour(0)).lighter(115).getRgb()[2::-1]
COLOUR_TOLERANCE = 40
REACH = 0.1  # In rms.
LEAST_MARKED = 0.8


class Screen:
    def __init__(self, name: str, file: Path) -> None:
        self.name, self._file = name, file

    def picture(self) -> NDArray[np.uint8]:
        """BGR. The server keeps its pixels at the end of an XWD file."""
        content = self._file.read_bytes()
        assert struct.unpack_from(">2I", content, 16) == (WIDTH, HEIGHT)
        return np.frombuffer(content[-4 * WIDTH * HEIGHT :], np.uint8).reshape(HEIGHT, WIDTH, 4)[..., :3]


@contextmanager
def virtual_screen(folder: Path) -> Iterator[Screen]:
    reader, writer = os.pipe()
    command = f"Xvfb -displayfd {writer} -screen 0 {WIDTH}x{HEIGHT}x24 -br -nocursor -noreset -nolisten tcp"
    with subprocess.Popen([*command.split(), "-fbdir", folder], pass_fds=[writer]) as server:
        try:
            os.close(writer)
            with os.fdopen(reader) as told:
                number = int(told.readline())  # It is written once the server is ready.
            yield Screen(f":{number}", folder / "Xvfb_screen0")
        finally:
            server.terminate()


def shows_a_tracked_face(picture: NDArray[np.uint8]) -> bool:
    """Whether the picture has a face, with the window's contours drawn on its features."""
    drawn = (abs(picture - np.array(CONTOUR_COLOUR, np.int16)) < COLOUR_TOLERANCE).all(axis=2)
    marks = np.argwhere(drawn)[:, ::-1]
    for face in find_faces(picture, min_face=80) if len(marks) else ():
        gaps = [np.hypot(*(marks - point).T).min() for point in face.points]
        if np.mean(gaps < REACH * radius(face.points)) > LEAST_MARKED:
            return True
    return False
