"""The window's kernels check no bounds, so nothing that they are given may lead them outside an array."""

import numpy as np
import pytest
from PyQt6.QtCore import QRectF

from aomtrack_gui.session.images import for_screen
from aomtrack_gui.views.canvas import Surface
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.viewport import Viewport

SIDES = (1, 2, 3, 7, 8, 33, 101)
WILD = (np.nan, np.inf, -np.inf, 0.0, 1e-300, -1e300, 1e19, -0.3, 2.5)
GUARD = 5


def test_any_scale_and_shift_reads_only_the_picture(application):
    from aomtrack_gui import raster

    random = np.random.default_rng(0)
    for _ in range(400):
        height, width, rows, columns = random.choice(SIDES, 4).tolist()
        memory = np.full((height + 2 * GUARD, width, 3), 255, np.uint8)
        picture, canvas = memory[GUARD:-GUARD], np.zeros((rows + 2 * GUARD, columns), np.uint32)
        picture[:] = 0x40
        scale, shift = map(tuple, random.choice(WILD, (2, 2)))
        raster.scale_picture(canvas[GUARD:-GUARD], (0, 0, columns, rows), picture, scale, shift)
        assert (canvas[GUARD:-GUARD] == 0xFF404040).all() and np.count_nonzero(canvas) == rows * columns


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_face_on_any_frame_in_any_window_stays_in_its_clip(application):
    random, painted = np.random.default_rng(1), 0
    for _ in range(150):
        surface = Surface(*random.choice((*SIDES, 3001), 2, replace=False), random.choice([1, 1.25]))
        frame = for_screen(np.full((*random.choice(SIDES, 2), random.choice([1, 3, 4])), 9, np.uint8))
        area = QRectF(*random.choice([-50, 0, 1], 2), *random.choice([-3, 0, 0.4, 40, 1e6], 2))
        points = random.normal(random.choice([-1e4, 0, 20]), random.choice([0, 30, 1e12]), (68, 2))
        points[random.random((68, 2)) < random.choice([0, 0.05, 1])] = random.choice(WILD)
        with surface.painting() as canvas, canvas.clipped(QRectF(-9, -9, 29, 29)):
            canvas.frame(frame, Viewport.fitting(bounds(frame), area, random.random() < 0.5), bounds(frame))
            marks = Marks(canvas, points)
            marks.contours("white")
            marks.dots("white")
            marks.brackets(marks.box)
        assert not (surface.words[25:].any() or surface.words[:, 25:].any() or surface.coverage.any())
        painted += surface.words.any()
    assert painted > 30
