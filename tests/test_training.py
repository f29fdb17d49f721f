import cv2
import numpy as np
import pytest

from aomtrack import AomtrackError, Tracker, load_model
from aomtrack.landmarks import nme
from aomtrack.sources.demo import DemoSource
from aomtrack.training.examples import augment, load_examples
from aomtrack.training.labels import LabelledFace
from aomtrack.training.train import train
from aomtrack.training.warping import Warper

DEMO = DemoSource((320, 240))


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    for index in range(0, 120, 6):
        cv2.imwrite(str(folder / f"{index}.png"), DEMO.render(index))
    return [LabelledFace(folder / f"{index}.png", DEMO.truth(index)) for index in range(0, 120, 6)]


def test_a_model_trained_from_nothing_tracks_frames_that_it_has_not_seen(faces):
    steps = set()
    model = train(faces, progress=lambda step, share: steps.add(step))
    model.check()
    assert {"Tracking stages", "Detector", "Verifier"} <= steps
    tracker = Tracker(model=model)
    for index in range(340, 360):
        assert nme(tracker.update(DEMO.render(index))[0].points, DEMO.truth(index)) < 5
    assert tracker.update(DEMO.render(0)[::-1]) == []


def test_the_varied_copies_are_seeded(faces):
    originals, model = load_examples(faces), load_model()
    warper = Warper(model.shape, model.head.depth)
    first, same, other = (
        augment(originals, model.shape, warper, 130, np.random.default_rng(seed))[0] for seed in (1, 1, 2)
    )
    assert all(np.array_equal(one.frame, two.frame) for one, two in zip(first, same, strict=True))
    assert not any(np.array_equal(one.frame, two.frame) for one, two in zip(first, other, strict=True))


def test_too_few_faces(faces):
    with pytest.raises(AomtrackError, match="not 3"):
        train(faces[:3])
