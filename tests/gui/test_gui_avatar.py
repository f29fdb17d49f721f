from dataclasses import replace

import numpy as np
import pytest
from gui_driver import pixels
from PyQt6.QtCore import QSize

from aomtrack.blendshapes import NAMES
from aomtrack.kernels.rasteriser import draw_triangles
from aomtrack_gui.avatar.renderer import Renderer
from aomtrack_gui.avatar.rig import Posture
from aomtrack_gui.views.blendshape_bars import PLAIN_NAMES, ROWS

SIDE = 200


@pytest.fixture(scope="module")
def renderer():
    return Renderer()


def irises(renderer, look=(0, 0, -1), **shapes):
    """The columns of the blue pixels, from the picture's middle."""
    posture = Posture(weights=np.array([shapes.get(name, 0.0) for name in NAMES]), look=np.array(look, float))
    image = renderer.render(posture, SIDE, 0).astype(int)
    return np.nonzero(image[..., 0] > image[..., 2] + 40)[1] - SIDE / 2


def test_the_nearest_triangle_that_faces_the_viewer_is_drawn_and_clipped_to_the_image():
    def triangle(depth, reds):
        return [
            (x, y, depth, 1, 1, red)
            for (x, y), red in zip([(-10, -10), (-10, 30), (30, -10)], reds, strict=True)
        ]

    corners = np.array(
        triangle(2, (10, 10, 210)) + triangle(3, [250] * 3) + triangle(1, [250] * 3), np.float32
    )
    image, depths = np.zeros((16, 16, 3), np.uint8), np.full((16, 16), np.inf, np.float32)
    draw_triangles(corners, np.array([(0, 1, 2), (3, 4, 5), (8, 7, 6)], np.int32), depths, image)
    y, x = np.indices(depths.shape)
    assert image[..., 2] == pytest.approx(np.where(x + y <= 20, 60 + 5 * x, 0), abs=1)


def test_a_wink_shuts_the_performers_own_eye_and_the_eyes_follow_the_gaze(renderer):
    assert irises(renderer, eyeBlinkLeft=1).max() < 0 < irises(renderer, eyeBlinkRight=1).min()
    assert irises(renderer, (0.4, 0, -0.917)).mean() > irises(renderer).mean() + 2


def test_every_blendshape_has_a_bar():
    assert {name for pair in ROWS.values() for name in pair} == set(NAMES)
    assert set(PLAIN_NAMES) == set(ROWS)


def test_the_avatar_alone_on_a_key_colour_and_the_mesh_overlay(launch, clip):
    app = launch(clip).paused_on(0)
    area = app.window.picture_area
    plain = area.snapshot()
    app.press("Shift+W")
    app.until(lambda: app.session.avatar.renderer.value)
    assert (area.snapshot() != plain).any(axis=2).sum() > 1000
    app.press("V")
    alone = area.snapshot()[..., :3]
    head = (alone != (0, 255, 0)).any(axis=2)
    assert 0.1 < head.mean() < 0.5 and not head[:, :100].any() and not head[0].any()
    app.press("M")
    assert np.abs(area.snapshot()[:, ::-1, :3].astype(int) - alone).mean() < 2
    app.press("Shift+V")
    assert area.snapshot()[0, 0, :3].tolist() == [255, 0, 0]
    app.press("V")
    assert area.snapshot()[0, 0, :3].max() < 30


def test_the_output_window_has_a_fixed_size_and_never_the_picture(launch):
    app = launch("demo").paused_on(0)
    output = app.window.output_window
    app.press("Shift+O")
    app.until(lambda: app.session.avatar.renderer.value)
    assert output.isVisible() and output.minimumSize() == output.maximumSize() == QSize(1280, 720)
    app.session.messages.error("a fault")
    drawn = (pixels(output)[..., :3] != (0, 255, 0)).any(axis=2)
    assert 0.1 < drawn.mean() < 0.4 and not drawn[:, :300].any()

    app.choose(app.window.menus.output_look, "The overlay")
    rows, columns = np.nonzero((pixels(output)[..., :3] != (0, 255, 0)).any(axis=2))
    box = np.array(app.display_frame.face.box) * 1.5 + (160, 0, 160, 0)
    assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx(box, abs=5)
    third = replace(app.display_frame.face, id=2)  # Its own colour is a green.
    shown, first = app.display_frame, pixels(output).copy()
    app.session.feed.display_frame.set(replace(shown, result=replace(shown.result, faces=[third])))
    assert np.array_equal(pixels(output), first) and (first.min(axis=2) > 200).sum() > 1000
    app.quit()
    assert launch("demo").window.output_window.isVisible()
