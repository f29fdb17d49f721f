import numpy as np
import pytest

from aomtrack import find_faces, load_model
from aomtrack.landmarks import as_complex
from aomtrack.tracking.looks import Gallery, Recogniser, Sighting
from aomtrack.training.takes import Photo
from scenes import POINTS, PORTRAIT, stranger

same_person = pytest.importorskip("aomtrack.training.same_person", reason="needs the train extra")


def test_a_short_training_tells_its_people_apart(monkeypatch):
    monkeypatch.setattr(same_person, "_STEPS", 300)
    monkeypatch.setattr(same_person, "_TRIALS", 400)
    monkeypatch.setattr(same_person, "_TAKES", 6)
    model, random, hand = load_model(), np.random.default_rng(0), np.full((40, 20, 4), 200, np.uint8)
    images = [
        (stranger(PORTRAIT, POINTS, seed) * random.uniform(0.5, 1, 3)).astype(np.uint8) for seed in range(5)
    ]
    photos = [Photo(image, as_complex(find_faces(image)[0].points), 0.0) for image in images]
    trainer = same_person.SamePersonTrainer(model, [[[photo] for photo in photos]], [hand])
    whitening = trainer.whitening(4, random)
    recogniser = Recogniser(
        model, same_person.fit_network(whitening, trainer.trials(whitening, 6, random), random)
    )
    faces = [Sighting(recogniser, image, recogniser.cascade.fit(image, shape)) for image, shape, _ in photos]
    scores = np.array([[face.weigh(Gallery(known), 0.5, 1.0)[0] for known in faces] for face in faces])
    np.testing.assert_array_equal(scores > 0, np.eye(5))
