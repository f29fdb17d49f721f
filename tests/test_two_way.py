import cv2
import numpy as np
import pytest

from aomtrack import Tracker, TrackerConfig
from aomtrack.finders import fit_frame
from aomtrack.outputs.base import Output, OutputError
from aomtrack.outputs.two_way import smoothed_both_ways
from aomtrack.sources.base import Frame
from aomtrack.sources.demo import DemoSource
from scenes import POINTS, PORTRAIT


class Collected(Output):
    def __init__(self, room=1000):
        self.results, self.room, self.complete = [], room, None

    def write(self, result):
        if len(self.results) == self.room:
            raise OutputError("full")
        self.results.append(result)

    def close(self, complete=True):
        self.complete = complete


@pytest.fixture(scope="module", params=[False, True], ids=["clear", "masked"])
def drifting(request):
    """A face that moves one pixel in each frame."""
    image, tracker = PORTRAIT.copy(), Tracker()
    if request.param:
        cv2.fillConvexPoly(image, POINTS[[*range(2, 15), 29]].astype(np.int32), (225, 200, 170))
    return [
        fit_frame(tracker, Frame(np.roll(image, index, axis=1), index, index / 30)) for index in range(45)
    ]


def test_smoothing_both_ways_leaves_no_lag(drifting):
    collected = Collected()
    output = smoothed_both_ways(collected, DemoSource(), TrackerConfig())
    for result in drifting:
        output.write(result)
    output.close()

    def lag(results):
        faces = [result.primary for result in results[10:-10]]
        return np.mean([face.convergence.shapes[-1].real - face.points[:, 0] for face in faces])

    assert [each.frame.index for each in collected.results] == list(range(45)) and collected.complete
    assert abs(lag(collected.results)) < 0.03


def test_no_smoothing_leaves_the_results_alone():
    collected = Collected()
    assert smoothed_both_ways(collected, DemoSource(), TrackerConfig(smoothing=0)) is collected


def test_a_fault_in_the_last_frames_leaves_the_file_unfinished(drifting):
    collected = Collected(room=2)
    output = smoothed_both_ways(collected, DemoSource(), TrackerConfig())
    for result in drifting[:5]:
        output.write(result)
    with pytest.raises(OutputError):
        output.close()
    assert collected.complete is False
