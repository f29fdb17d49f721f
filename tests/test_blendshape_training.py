import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack import signals
from aomtrack.blendshapes import INDICES, NAMES
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import as_complex
from aomtrack.sources.demo import DemoSource
from aomtrack.training.blendshape_samples import NO_PAIR, Labels, Portrait, samples_of
from aomtrack.training.rendering import RestingFace


@pytest.fixture
def rendered(tmp_path, monkeypatch):
    monkeypatch.setattr(RestingFace, "has_resting_mouth", lambda _: True)  # The demo's face smiles.
    path, model, image = tmp_path / "face.png", aomtrack.load_model(), DemoSource().render(0)
    cv2.imwrite(str(path), image)
    shape = as_complex(aomtrack.find_faces(image)[0].points)

    def rendered(**shapes):
        """The eye's and the mouth's targets in each copy that was given an expression."""
        weights = np.zeros(len(NAMES))
        weights[[INDICES[name] for name in shapes]] = list(shapes.values())
        portrait = Portrait(path, Labels(shape, weights, np.zeros(2), NO_PAIR, NO_PAIR), copies=0)
        samples = list(
            samples_of(portrait, cascade_for(model), model.cascade.shape, np.random.default_rng(0))
        )
        return [np.array([sample.targets[part] for sample in samples]) for part in (0, 1)]

    return rendered


def test_a_resting_face_teaches_both_parts(rendered):
    eyes, mouths = rendered()
    assert set(eyes[:, signals.SHUT]) >= {0, 1}
    assert np.nanmax(mouths) > 0.5


def test_a_smiling_face_teaches_only_the_eyes(rendered):
    eyes, mouths = rendered(mouthSmileLeft=0.8)
    assert np.isfinite(eyes[:, signals.SHUT]).any() and np.isnan(mouths).all()


def test_a_face_that_looks_down_teaches_only_the_mouth(rendered):
    eyes, mouths = rendered(eyeLookDownLeft=0.8)
    assert np.isnan(eyes).all() and np.isfinite(mouths).any()


def test_a_face_with_no_part_at_rest_is_given_no_expression(rendered):
    assert [len(each) for each in rendered(jawOpen=0.8, eyeBlinkLeft=0.8)] == [0, 0]
