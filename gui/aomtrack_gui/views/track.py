"""The picture and its faces; on the stage, with the headline figures."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.session.meters import milliseconds, per_second, rate_allowed
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport


def paint(scene: Scene, area: QRectF) -> Viewport:
    if not scene.on_stage:
        return scene.whole(area)
    above, strip = scene.split_off_figures(area)
    reading = scene.session.feed.reading
    scene.figures(
        strip,
        [
            (scene.session.fitting.fitter.value, "fitter"),
            (milliseconds(reading.fit_time), "to fit a frame"),
            (rate_allowed(reading.fit_time), "the fit would allow"),
            (
                per_second(reading.display_rate),
                "the camera's limit" if scene.session.feed.camera_note else "on screen",
            ),
        ],
    )
    return scene.whole(above)
