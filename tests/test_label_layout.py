"""Where the labels go, in the window and on an annotated video."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.landmarks import as_complex, as_points
from aomtrack.outputs import drawing
from aomtrack.outputs.label_layout import place_labels
from media import faces


def overlap(a, b):
    return (np.maximum(a[:2], b[:2]) < np.minimum(a[2:], b[2:])).all()


@pytest.mark.parametrize(("pitch", "least_placed"), [(70, 64), (36, 1)])
def test_labels_on_a_crowd_cover_no_label_and_no_face(pitch, least_placed):
    boxes = [(x, y, x + 30, y + 30) for x, y in itertools.product(range(30, 30 + 8 * pitch, pitch), repeat=2)]
    sizes = [[(150, 26), (18, 12)]] + [[(18, 12)]] * 63
    labels = [each.box for each in place_labels(boxes, sizes, (0, 0, 640, 640), 3) if each]
    assert len(labels) >= least_placed and np.min(labels) >= 0 and np.max(labels) <= 640
    assert not any(overlap(a, b) for a, b in itertools.combinations(labels, 2))
    assert not any(overlap(a, b) for a, b in itertools.product(labels, boxes))


def test_a_face_that_fills_the_picture_gets_no_label():
    assert place_labels([(-50, -50, 700, 500)], [[(150, 26)]], (0, 0, 640, 480), 3) == [None]


@pytest.mark.parametrize("middle", [200 + 200j, 200 + 30j, 370 + 370j])
@pytest.mark.parametrize("roll", [1, 1j, -1])
def test_a_drawn_label_is_off_the_face_and_its_forehead(monkeypatch, middle, roll):
    face, blank = aomtrack.find_faces(faces(1)[0])[0], np.zeros((400, 400, 3), np.uint8)
    shape = as_complex(face.points)
    shape = (shape - shape.mean()) * 50 / shape.std() * roll + middle
    face = replace(face, points=as_points(shape))
    labelled = aomtrack.draw(blank, face)
    monkeypatch.setattr(drawing, "_draw_labels", lambda *_: None)
    label = (labelled != aomtrack.draw(blank, face)).any(axis=2)
    head = as_points(np.r_[shape, shape[17:27] + (shape[27] - shape[8]) / 2]).astype(np.int32)
    covered = cv2.fillConvexPoly(blank[..., 0].copy(), cv2.convexHull(head), 1) > 0
    assert label.sum() > 50 and not label[covered].any()
