"""How much of each frame is searched, and when."""

import cv2
import numpy as np
import pytest

from aomtrack import Tracker
from aomtrack.detection.network import NetworkProposer
from aomtrack.detection.proposals import Proposal, Region, all_tiles
from aomtrack.fitting import confirmation
from aomtrack.tracking.following import Follower
from aomtrack.tracking.search import EMPTY_PACE, THOROUGH_PACE, Search
from scenes import EMPTY, POINTS, PORTRAIT, paste, scene, watch


@pytest.fixture
def tiles(monkeypatch):
    """Those that the detector is given."""
    given, propose = [], NetworkProposer.propose
    monkeypatch.setattr(
        NetworkProposer, "propose", lambda self, frame, tile: given.append(tile) or propose(self, frame, tile)
    )
    return given


class Recorder(list):
    def propose(self, frame, tile):
        self.append(tile)
        return []


def searched(height, width, pace, seconds):
    search, recorder = Search(height, width, 40, distant=False), Recorder()
    for _ in range(30 * seconds):
        search.is_due(1 / 30, pace)
        search.next_tiles(recorder, EMPTY, pace, [])
    return recorder


def test_a_large_frame_is_searched_no_faster_than_can_be_afforded():
    small, large = (
        sum(tile.area for tile in searched(*size, EMPTY_PACE, 6)) for size in ((480, 640), (1080, 1920))
    )
    assert small < large < 3.5 * small


def test_with_no_face_the_search_hurries():
    assert len(searched(480, 640, EMPTY_PACE, 3)) > 2 * len(searched(480, 640, THOROUGH_PACE, 3))


def test_a_face_that_is_missed_at_one_size_is_tried_at_others():
    sizes = sorted({tile.face for tile in searched(480, 640, EMPTY_PACE, 2)})
    assert max(np.diff(np.log2(sizes))) < 0.4


def test_a_huge_frame_is_searched_no_more_than_one_in_1080p(tiles):
    Tracker().update(np.zeros((4320, 7680), np.uint8))
    assert sum(tile.area for tile in tiles) < 1.3 * sum(tile.area for tile in all_tiles(1080, 1920, 40))


def test_a_face_that_keeps_vanishing_does_not_have_every_frame_searched_whole(tiles):
    tracker = Tracker()
    for frame in [PORTRAIT, EMPTY] * 10:
        tracker.update(frame)
    assert sum(tile.face == 80 * 2**0.5 for tile in tiles) == 1


def test_a_crowd_that_vanishes_is_looked_for_in_turns(monkeypatch):
    frame, tracker, looked = np.full((480, 960, 3), 90, np.uint8), Tracker(), []
    for index in range(12):
        paste(frame, 80 + index % 6 * 160, 120 + index // 6 * 240, 0.45)
    assert len(tracker.update(frame)) == 12
    monkeypatch.setattr(Follower, "find_near", lambda self, frame, track, *_: looked.append(track) or [])
    watch(tracker, np.full_like(frame, 90), 3)
    assert len(looked) == len(set(looked)) == 12


def test_clutter_full_of_proposals_is_given_up_on(monkeypatch):
    tried, start = [], POINTS @ (1, 1j)
    monkeypatch.setattr(confirmation, "settle", lambda *_, **__: tried.append(None))
    proposals = [Proposal(start, Region(500.0 * index, 50), 0) for index in range(100)]
    assert Tracker()._follower.find(EMPTY, proposals, (), 0.0) == []
    assert 1 < len(tried) < 20


def test_a_face_that_is_lost_for_a_frame_is_searched_for_where_nothing_has_changed(tiles):
    tracker, both = Tracker(), scene((120, 0.5), (320, 0.5, 1), (520, 0.5, 2))
    watch(tracker, both, 45)
    tracker.update(cv2.rectangle(both.copy(), (440, 0), (640, 480), (90,) * 3, -1))
    tiles.clear()
    watch(tracker, both, 13)
    assert any((tile.left, tile.right, tile.face) == (0, 640, 80) for tile in tiles)
