"""The search looks again only where the picture has changed."""

from dataclasses import replace

import numpy as np
import pytest

from aomtrack import Tracker
from aomtrack.detection.network import NetworkProposer
from aomtrack.detection.proposals import Region, Tile
from aomtrack.frames import checked_frame
from aomtrack.tracking.changes import Changes
from scenes import EMPTY, FACE_WIDTH, paste, scene, watch

TILE, HELD = Tile(0, 0, 640, 480, 40), [Region(100 + 100j, 30)]


def searched(changes, frame, held=HELD):
    part = changes.part_of(TILE, checked_frame(frame), held)
    return [part] if part else []


def noisy(frame, seed):
    return np.clip(frame + np.random.default_rng(seed).normal(0, 3, frame.shape), 0, 255).astype(np.uint8)


@pytest.fixture
def changes():
    changes = Changes()
    assert searched(changes, noisy(EMPTY, 0)) == [TILE]
    return changes


def test_noise_is_no_change_but_the_whole_tile_has_a_turn_now_and_then(changes):
    turns = [searched(changes, noisy(EMPTY, seed)) for seed in range(1, 17)]
    assert turns == ([[]] * 7 + [[TILE]]) * 2


@pytest.mark.parametrize(("x", "y"), [(400, 300), (0, 0), (640, 480), (640, 17)])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[..., 0]])
def test_a_patch_the_size_of_a_face_is_searched_once(changes, x, y, view):
    frame = EMPTY.copy()
    frame[max(y - 20, 0) : y + 20, max(x - 20, 0) : x + 20] = 110
    ((left, top, right, bottom, face),) = searched(changes, frame[view])
    assert left <= max(x - 30, 0) and min(x + 30, 640) <= right < left + 130
    assert top <= y <= bottom < top + 130 and face == TILE.face
    assert searched(changes, frame[view]) == []


def test_a_slow_change_adds_up(changes):
    assert [bool(searched(changes, EMPTY + 3 * step)) for step in (1, 2, 5)] == [False, False, True]


def test_a_held_face_may_move_and_start_no_search(changes):
    frame = EMPTY.copy()
    frame[55:145, 55:145] = 0
    assert searched(changes, frame) == []
    assert searched(changes, frame, held=[]) != []


def test_a_still_scene_is_hardly_searched_and_a_newcomer_is_found_as_soon(monkeypatch):
    tracker, areas, propose = Tracker(), [], NetworkProposer.propose
    monkeypatch.setattr(
        NetworkProposer,
        "propose",
        lambda self, frame, tile: areas.append(tile.area) or propose(self, frame, tile),
    )
    alone = scene((170, 0.7))
    watch(tracker, alone, 60)
    areas.clear()
    watch(tracker, alone, 90)
    assert sum(areas) < TILE.area
    assert len(watch(tracker, paste(alone, 480, 240, 0.7, 1), 15)) == 2


def test_a_face_in_the_dark_is_a_change():
    changes, dark = Changes(), EMPTY // 15
    searched(changes, dark)
    dark[200:240, 300:340] += 3
    assert searched(changes, dark)


def test_a_small_face_that_looks_over_a_shoulder_is_found_within_two_seconds():
    tracker, alone = Tracker(), scene((320, 1.6))
    (face,) = watch(tracker, alone, 70)
    assert len(watch(tracker, paste(alone, face.box[2] + 25, 240, 50 / FACE_WIDTH, 1), 60)) == 2


def test_a_still_face_that_was_left_out_gets_the_place_that_falls_free():
    tracker = Tracker(1)
    watch(tracker, scene((170, 0.9), (480, 0.6, 1)), 200)
    assert tracker.left_out == 1
    (face,) = watch(tracker, scene((480, 0.6, 1)), 15)
    assert face.points[:, 0].mean() > 400


@pytest.mark.parametrize("wait", [40, 50, 60])
def test_a_newcomer_is_found_as_soon_as_ever_once_there_is_room(wait):
    tracker = Tracker(1)
    watch(tracker, scene((170, 0.9)), wait)
    tracker.set_config(replace(tracker.config, max_faces=2))
    assert len(watch(tracker, scene((170, 0.9), (480, 0.9, 1)), 15)) == 2


@pytest.mark.parametrize(
    ("setting", "path"),
    [("detector", "peers/face_detection_yunet_2023mar.onnx"), ("model", "released/personal_format1.npz")],
)
def test_a_face_that_is_left_out_stays_counted_with_the_other_detectors(shared_data, setting, path):
    tracker, frame = Tracker(1, **{setting: shared_data / path}), scene((170, 0.9), (480, 0.6, 1))
    assert {(len(tracker.update(frame)), tracker.left_out) for _ in range(300)} == {(1, 1)}
