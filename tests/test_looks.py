"""The kernels that tell people apart, against plain NumPy."""

import av
import numpy as np
import pytest

from aomtrack import load_model
from aomtrack.fitting.cascade import FINISH_LEVEL
from aomtrack.frames import checked_frame
from aomtrack.kernels.looks import COLOURS, COMPARISON, SHAPE, SIGNATURE, TRAITS
from aomtrack.landmarks import as_complex
from aomtrack.model.file import load_same_person_model
from aomtrack.sources import open_source
from aomtrack.tracking.looks import Gallery, Sighting, recogniser_for
from scenes import DEMO

MODEL = load_model()
RECOGNISER = recogniser_for(MODEL)


def sighting(index, change=lambda image: image):
    frame = checked_frame(change(DEMO.render(index)))
    return Sighting(RECOGNISER, frame, RECOGNISER.cascade.fit(frame, as_complex(DEMO.truth(index))))


@pytest.mark.parametrize("view", [0, 3])
def test_a_signature_is_what_the_appearance_model_leaves_unexplained(view):
    face = sighting(5)
    z = RECOGNISER.cascade.in_view(checked_frame(DEMO.render(5)), face.fit, view).features
    basis = MODEL.views[view].appearances[FINISH_LEVEL].components.astype(float)
    rest = z - basis @ z @ basis
    assert face.look_in(view)[SIGNATURE:] @ rest / np.linalg.norm(rest) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("colour", [(90,), (10, 120, 250), (10, 120, 250, 7)])
def test_the_colours_of_a_plain_frame(colour):
    frame, fit = np.full((40, 30, len(colour)), colour, np.uint8), sighting(5).fit
    found = RECOGNISER.look(frame, fit)[TRAITS:][:COLOURS].reshape(-1, 3)
    np.testing.assert_allclose(found - np.log(np.add(colour[:3], 4)), 0, atol=1e-4)


def test_the_evidence_and_its_score():
    first, second, weights = sighting(5), sighting(170), load_same_person_model()
    score, evidence = second.weigh(Gallery(first), 0.5, 0.3)
    one, other = first.look.astype(float), second.look.astype(float)
    last = dict(zip(COMPARISON, evidence, strict=False))
    shapes = [as_complex(each[SHAPE:SIGNATURE].reshape(-1, 2)) for each in (one, other)]
    distances = ((weights.whitening @ (one - other)[TRAITS:SHAPE]) ** 2).mean(axis=1)
    assert last["likeness"] == pytest.approx(one[SIGNATURE:] @ other[SIGNATURE:], abs=0.01)
    assert last["deformation"] == pytest.approx(np.sqrt(1 - abs(np.corrcoef(shapes)[0, 1]) ** 2), abs=1e-3)
    assert (last["traits"], last["relit traits"]) == pytest.approx(np.log1p(distances), rel=1e-3)
    for layer in (weights.first, weights.second):
        evidence = np.maximum(layer.weights @ evidence + layer.biases, 0)
    assert score == pytest.approx((weights.last.weights @ evidence + weights.last.biases)[0], abs=1e-3)


def test_a_person_is_known_in_grey_and_in_dim_light():
    for change in (lambda image: image[..., 1], lambda image: image // 4):
        assert sighting(20, change).weigh(Gallery(sighting(5, change)), 5.0, 60.0)[0] > 3


@pytest.mark.parametrize("encoding", [{}, {"pix_fmt": "yuv444p10le"}, {"pix_fmt": "yuvj420p"}])
def test_a_videos_grey_plane_gives_its_colours_too(tmp_path, encoding):
    with av.open(tmp_path / "clip.mp4", "w") as file:
        stream = file.add_stream("libx264", 30, width=640, height=480, **encoding)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(DEMO.render(5), "bgr24")), *stream.encode()])
    with open_source(tmp_path / "clip.mp4") as source:
        frame, fit = source.read(), sighting(5).fit
    plane, image, cropped = (
        RECOGNISER.look(checked_frame(each), fit)[TRAITS:][:COLOURS].reshape(-1, 3)
        for each in (frame.pixels, frame.image, frame.pixels[:-2])
    )
    np.testing.assert_allclose(plane, image, atol=0.06)
    assert np.ptp(plane, axis=1).mean() > 0.2 and not np.ptp(cropped, axis=1).any()
