import cv2
import numpy as np
import pytest

from aomtrack import AomtrackError
from aomtrack.landmarks import LEFT_EYE, OUTER_LIPS, RIGHT_EYE, as_complex
from aomtrack.training import augmentation, occluders
from aomtrack.training.occlusion import draw_sunglasses
from scenes import POINTS, PORTRAIT

SHAPE = as_complex(POINTS)
SIZE = SHAPE.std()
SCENE = np.full((32, 32, 1), 128, np.uint8)


def grey_portrait():
    return cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2GRAY).astype(np.float32)


def test_sunglasses_cover_the_eyes_and_not_the_mouth():
    for seed in range(5):
        coverage = draw_sunglasses(grey_portrait(), SHAPE, SIZE, SCENE, np.random.default_rng(seed))
        covered = augmentation._covered(coverage, SHAPE, SIZE)
        assert covered[[*LEFT_EYE, *RIGHT_EYE]].all() and not covered[OUTER_LIPS].any()


def test_a_patch_covers_either_eye():
    eyes = set()
    for seed in range(12):
        coverage = occluders.cover_eye(grey_portrait(), SHAPE, np.random.default_rng(seed))
        covered = augmentation._covered(coverage, SHAPE, SIZE)
        eyes.add((covered[LEFT_EYE].any(), covered[RIGHT_EYE].any()))
    assert eyes == {(True, False), (False, True)}


def test_a_point_between_two_fingers_is_covered():
    fingers = np.zeros(grey_portrait().shape, np.uint8)
    row, gap = round(SHAPE[62].imag), round(0.05 * SIZE)
    fingers[row - 6 * gap : row - gap] = fingers[row + gap : row + 6 * gap] = 255
    covered = augmentation._covered(fingers, SHAPE, SIZE)
    assert covered[62] and not covered[27]


def test_a_cut_out_hand_changes_only_what_it_is_said_to_cover(tmp_path, monkeypatch):
    hand = np.zeros((60, 30, 4), np.uint8)
    hand[5:, 10:20] = 40, 40, 40, 255
    cv2.imwrite(str(tmp_path / "hand.png"), hand)
    monkeypatch.setattr(occluders, "_HANDS", 1)
    monkeypatch.setattr(occluders, "_REAL_HANDS", 1)
    monkeypatch.setattr(occluders, "_cast_shadow", lambda *_: None)
    image, hands = grey_portrait(), [occluders.read_cut_out(tmp_path / "hand.png")]
    coverage = occluders.occlude(image, SHAPE, SIZE, SCENE, hands, np.random.default_rng(0))
    changed = abs(image - grey_portrait()) > 0.5
    assert changed[coverage > 0].mean() > 0.8
    assert not changed[cv2.dilate(coverage, np.ones((3, 3))) == 0].any()


def test_a_hand_with_no_transparency_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "hand.png"), PORTRAIT)
    with pytest.raises(AomtrackError, match="transparent background"):
        occluders.read_cut_out(tmp_path / "hand.png")
