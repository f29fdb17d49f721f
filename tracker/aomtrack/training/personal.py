"""Learning one person's model: key frames, their ensemble, and the model that it gives."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.fitting.ensemble import FORMS, Ensemble, FaceCrop, align
from aomtrack.fitting.inspection import checked_shape
from aomtrack.frames import checked_frame
from aomtrack.kernels.grid import sample_face
from aomtrack.landmarks import POINT_COUNT, as_complex, as_points
from aomtrack.model.file import ModelLike, load_model
from aomtrack.model.model import Model
from aomtrack.model.personal import PersonalModel
from aomtrack.tracking.looks import Gallery, Sighting, recogniser_for
from aomtrack.tracking.people import SURE
from aomtrack.training.appearance import summarise

FEWEST_KEY_FRAMES, MOST_KEY_FRAMES = 8, 40
APPEARANCE_RANK, SHAPE_RANK = 10, 12

_LEAST_CONFIDENCE = 0.8
_FAR = 10.0  # In rms: so far from where a face was expected that its place says nothing.
_LEAST_GAP = 0.06  # Between key frames, in shape parameters: above what noise does to a still face.
_PLACEMENT_WEIGHT = 0.3 * POINT_COUNT**0.5  # Roll and size count, but for less than the same move of a lip.
_RESTING_FRAMES = 10  # The pose at the start, over this many frames, is "straight ahead".
# How far each must go to be covered: degrees, and for the mouth millimetres.
_REACH = {"left": 14.0, "right": 14.0, "up": 7.0, "down": 7.0, "mouth": 9.0}


class KeyFrames:
    """The frames of one person that differ most from each other. It keeps a few dozen crops, and no more.

    The person is the first one added. Later faces must look like those taken so far, whatever their ids.
    """

    def __init__(self, model: ModelLike = None) -> None:
        self.model = load_model(model)
        self.crops: list[FaceCrop] = []
        self.offered = 0
        """How many clear views of the person `add` has had."""
        self.strangers = 0
        """How many clear faces it left out, because they looked like someone else."""
        self._modes, self._grid = self.model.shape.packed(), self.model.views[0].appearances[-1].grid()
        self._recogniser = recogniser_for(self.model)
        self._gallery: Gallery | None = None
        self._places = np.zeros((MOST_KEY_FRAMES, len(self.model.shape.basis)))  # In shape space.
        self._gaps = np.full((MOST_KEY_FRAMES, MOST_KEY_FRAMES), np.inf)
        self._resting = np.zeros(3)  # Pitch, yaw and the mouth's opening, as are the next two.
        self._lowest, self._highest = np.full(3, np.inf), np.full(3, -np.inf)

    def __len__(self) -> int:
        return len(self.crops)

    def add(self, frame: NDArray[np.uint8], face: Face) -> None:
        """Offer a frame, and the face that was found in it."""
        if face.confidence < _LEAST_CONFIDENCE:
            return
        image = checked_frame(frame)
        fit = self._recogniser.cascade.verify(image, checked_shape(face.points)[None], 0, 0)
        if fit.view:  # A personal model is of the frontal view.
            return
        sighting = Sighting(self._recogniser, image, fit)
        # The frames may be photos from anywhere, so only looks count.
        if self._gallery and sighting.weigh(self._gallery, _FAR, math.inf)[0] < SURE:
            self.strangers += 1
            return
        self._gallery = self._gallery or Gallery(sighting)
        self._gallery.see(sighting)
        self._gallery.learn(*self._gallery.last)
        self.offered += 1
        self._cover(face)
        place = self._place(face)
        gaps = np.full(MOST_KEY_FRAMES, np.inf)
        gaps[: len(self)] = np.linalg.norm(self._places[: len(self)] - place, axis=1)
        # Farthest-point sampling on a stream: once full, a newcomer replaces one of the closest pair.
        full = len(self) == MOST_KEY_FRAMES
        if gaps.min() <= (self._gaps.min() if full else _LEAST_GAP):
            return
        slot = int(self._gaps.argmin()) % MOST_KEY_FRAMES if full else len(self)
        crop, gaps[slot] = FaceCrop.of(frame, face.points), np.inf
        self.crops[slot : slot + 1] = [crop]
        self._places[slot] = place
        self._gaps[slot] = self._gaps[:, slot] = gaps

    def coverage(self) -> dict[str, float]:
        """From 0 to 1: how far the head has turned to the image's left and right, up, down, and the mouth."""
        (down, left, _), (up, right, _) = self._highest - self._resting, self._resting - self._lowest
        reached = left, right, up, down, self._highest[2] - self._lowest[2]
        shares = np.clip(np.divide(reached, list(_REACH.values())), 0, 1)
        return dict(zip(_REACH, shares.tolist(), strict=True))

    def features(self, crop: FaceCrop) -> NDArray[np.float32]:
        """A face's orientations in the personal model's reference frame."""
        return sample_face(crop.pyramid, self._modes, self._grid, crop.shape)[1]

    def _cover(self, face: Face) -> None:
        now = np.array([*face.pose.degrees[:2], face.expression.mouth_opening])
        if self.offered <= _RESTING_FRAMES:
            self._resting += (now - self._resting) / self.offered
        self._lowest, self._highest = np.fmin(self._lowest, now), np.fmax(self._highest, now)

    def _place(self, face: Face) -> NDArray[np.float64]:
        shape = as_complex(face.points)
        origin, axis = self.model.shape.placement(shape)
        # Not `@`, here or in `add`: on a busy machine, waking BLAS's threads takes longer than a frame.
        place = np.einsum("mpa,pa->m", self.model.shape.basis, as_points((shape - origin) / axis))
        size_and_roll = np.log(axis[0])
        place[:2] = _PLACEMENT_WEIGHT * size_and_roll.real, _PLACEMENT_WEIGHT * size_and_roll.imag
        return place


class Personalised(NamedTuple):
    model: Model
    ensemble: Ensemble


def personalise(key_frames: KeyFrames) -> Personalised:
    """The key frames' model with a personal part, which replaces any that it had."""
    if key_frames.offered < FEWEST_KEY_FRAMES:
        others = f" {key_frames.strangers} more do not look like the first person." * bool(
            key_frames.strangers
        )
        raise AomtrackError(
            f"Too few frames show a face clearly: {key_frames.offered}, of {FEWEST_KEY_FRAMES} needed."
            + others
        )
    if len(key_frames) < FEWEST_KEY_FRAMES:
        raise AomtrackError(
            f"The frames are too alike: {FEWEST_KEY_FRAMES} different views are needed, and they give"
            f" {len(key_frames)}. Face the camera, turn the head a little and talk."
        )
    model = key_frames.model
    ensemble = align(key_frames.crops, model, FORMS["anchored"])
    shapes = as_complex(ensemble.points)
    crops = (crop._replace(shape=shape) for crop, shape in zip(key_frames.crops, shapes, strict=True))
    features = np.array([key_frames.features(crop) for crop in crops])
    rank = min(APPEARANCE_RANK, len(features) // 2)  # Some must be left over, to measure the noise.
    with threadpool_limits(1):
        appearance = summarise(model.views[0].appearances[-1].frame, features, rank, np.random.default_rng(0))
    parameters = model.shape.parameters(shapes)
    centre = parameters.mean(axis=0)
    _, strengths, directions = np.linalg.svd((parameters - centre) / len(shapes) ** 0.5, full_matrices=False)
    personal = PersonalModel(appearance, centre, (strengths[:, None] * directions)[:SHAPE_RANK])
    return Personalised(dataclasses.replace(model, personal=personal), ensemble)
