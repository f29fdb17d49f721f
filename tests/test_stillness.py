import numpy as np
import pytest

from aomtrack import signals
from aomtrack.tracking.stillness import Stillness
from scenes import POINTS

OPEN = np.full(signals.SIZE, -5, np.float32)
CLEAR, MASKED = np.ones(68, np.float32), (np.arange(68) < 48).astype(np.float32)


def has_moved(*spells):
    """Each spell is a number of frames, a shift in pixels, the signals and the visibility."""
    stillness = Stillness()
    for frame, (shift, values, visibility) in enumerate(
        rest for count, *rest in spells for _ in range(count)
    ):
        stillness.watch(POINTS + shift, values, visibility, 60, frame / 30)
    return stillness.has_moved


@pytest.mark.parametrize("visibility", [CLEAR, MASKED])
def test_two_moves_or_a_blink_show_life_and_a_stray_pixel_does_not(visibility):
    rest = 20, 0, OPEN, visibility
    assert has_moved(rest, (20, 5, OPEN, visibility), (20, 10, OPEN, visibility))
    assert has_moved(rest, (3, 0, -OPEN, visibility), rest)
    assert not has_moved(rest, (20, 1, OPEN, visibility), rest)


def test_a_fit_that_settles_or_is_pulled_by_a_passing_arm_shows_none():
    rest, pulled = (20, 0, OPEN, CLEAR), (4, 9, OPEN, CLEAR)
    assert not has_moved(pulled, rest, pulled, (5, 9, OPEN, MASKED), pulled, rest)


def test_knocks_to_the_camera_that_are_far_apart_show_none():
    assert not has_moved(*[(400, 5 * knocks, OPEN, CLEAR) for knocks in range(4)])
    assert not has_moved(*[(20, 0, OPEN, CLEAR), (3, 5, OPEN, CLEAR)] * 5)
