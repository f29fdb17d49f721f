"""Inside the model: what the fitter sees, what the model makes of it, and where the two agree."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport

_CAPTIONS = (
    "Shape-free face",
    "Orientation, as hue",
    "Model's reconstruction",
    "Agreement: orange is an outlier",
)


def paint(scene: Scene, area: QRectF) -> Viewport:
    ink = scene.ink
    left, right = ink.columns(ink.inset(area, 0.6), 2, 3)
    cells = [cell for row in ink.rows(right, 1, 1) for cell in ink.columns(row, 1, 1)]
    images = scene.shot.inside or (None,) * len(cells)
    for cell, image, caption in zip(cells, images, _CAPTIONS, strict=True):
        ink.tile(cell, image, caption, scene.mirrored)
    return scene.pane(left)
