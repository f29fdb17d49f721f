"""Learning the same-person score, from people filmed in turn by one made-up camera after another.

How often each kind of trial occurs is the score's prior: it sets how much proof a cut or a return needs.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from numpy.typing import NDArray

from aomtrack.kernels.looks import COLOURS, COMPARISON, EVIDENCE, REFERENCES, SHAPE, TRAIT_COUNT, TRAITS
from aomtrack.landmarks import as_points, radius
from aomtrack.model.model import Model
from aomtrack.model.same_person import Dense, SamePersonModel
from aomtrack.tracking.looks import Gallery, Recogniser, Sighting
from aomtrack.training.parallel import each_random
from aomtrack.training.takes import Camera, Colour, Photo, film, log_uniform
from aomtrack.training.warping import Warper

Person = Sequence[Photo]

# For each (is the same person, follows smoothly from the last frame). A stranger does so only in a dissolve.
WEIGHTS = {(True, True): 6.0, (False, True): 1.5, (True, False): 0.6, (False, False): 10.0}

_CAST, _TAKES, _TRIALS = 5, 16, 2400  # People for each camera; takes of each; trials for each camera.
_SAME_POSE = 0.35  # Radians of yaw.
_NEXT_POSE = 1.1
_MOST_ERROR = 0.25  # In rms. A fit that is further off has left the face.
_SHRINKAGE = 0.1
_STILL = 0.45  # The share of trials in which both faces hold still, as their photos show them.
_SELDOM = 0.03  # The chance of what is unlikely, but must not be thought impossible.
_SMALL_FACE = 18.0  # Pixels per rms. Dissolves are between closer shots.
_CHANGED_SHAPE = 0.15  # The deformation that still strangers seldom differ by.
_RESTLESS = 0.65  # The steadiness under which a person's usual look is a blur of many.
_OTHER_COLOURS = 2.0  # The distance between traits that people in one light seldom reach.
_UNITS, _STEPS, _BATCH, _DECAY = (48, 24), 16000, 1024, 1e-4


class _Filmed(NamedTuple):
    before: Sighting
    sighting: Sighting
    photo: int
    yaw: float
    is_warped: bool
    is_relit: bool
    is_spoilt: bool


class Trials(NamedTuple):
    evidence: NDArray[np.float32]
    is_same: NDArray[np.bool_]
    is_smooth: NDArray[np.bool_]


class SamePersonTrainer:
    """Each of `groups` is a list of people who could be taken for each other, with their photos."""

    def __init__(self, model: Model, groups: Sequence[Sequence[Person]], hands: Sequence[Colour]) -> None:
        self._model, self._groups, self._hands = model, groups, hands
        self._warper = Warper(model.shape, model.head.depth)

    def train(self, cameras: int, random: np.random.Generator) -> SamePersonModel:
        whitening = self.whitening(cameras // 8, random)
        return fit_network(whitening, self.trials(whitening, cameras, random), random)

    def whitening(self, cameras: int, random: np.random.Generator) -> NDArray[np.float32]:
        recogniser = self._recogniser(np.zeros((2, TRAIT_COUNT, TRAIT_COUNT), np.float32))
        changes: tuple[list[Any], list[Any]] = [], []
        for _ in range(cameras):
            camera = Camera.random(random)
            for takes in self._film_cast(recogniser, camera, random):
                clear = [take for take in takes if not take.is_spoilt]
                for first, second in itertools.pairwise(clear):
                    change = first.sighting.look[TRAITS:SHAPE] - second.sighting.look[TRAITS:SHAPE]
                    changes[first.is_relit or second.is_relit or not camera.is_good].append(change)
        return np.array([_whitening(np.array(each)) for each in changes], np.float32)

    def trials(self, whitening: NDArray[np.float32], cameras: int, random: np.random.Generator) -> Trials:
        recogniser = self._recogniser(whitening)

        def for_one_camera(_: int, random: np.random.Generator) -> list[tuple[Any, bool, bool]]:
            return list(_trials(self._film_cast(recogniser, Camera.random(random), random), random))

        found = [trial for trials in each_random(for_one_camera, cameras, random) for trial in trials]
        return Trials(*map(np.array, zip(*found, strict=True)))

    def _recogniser(self, whitening: NDArray[np.float32]) -> Recogniser:
        """It gives the evidence, and no score."""
        nothing = Dense(np.zeros((1, 0), np.float32), np.zeros(1, np.float32))
        return Recogniser(self._model, SamePersonModel(whitening, nothing, nothing, nothing))

    def _film_cast(
        self, recogniser: Recogniser, camera: Camera, random: np.random.Generator
    ) -> list[list[_Filmed]]:
        group = self._groups[int(random.integers(len(self._groups)))]
        cast = []
        for person in (group[at] for at in random.choice(len(group), _CAST, replace=False)):
            # People face a camera more often than not.
            shares = np.array([4 if abs(photo.yaw) < _SAME_POSE else 1 for photo in person])
            photos = random.choice(len(person), _TAKES, p=shares / shares.sum()).tolist()
            takes = (self._filmed(recogniser, person, photo, camera, random) for photo in photos)
            cast.append([take for take in takes if take])
        return [takes for takes in cast if len(takes) > 1]

    def _filmed(
        self, recogniser: Recogniser, person: Person, photo: int, camera: Camera, random: np.random.Generator
    ) -> _Filmed | None:
        take, cascade = film(person[photo], camera, self._warper, self._hands, random), recogniser.cascade
        sightings, view = [], -1
        for frame, truth in zip(take.frames, take.shapes, strict=True):
            fit = cascade.follow(frame, cascade.follow(frame, truth).shape, 0j, view)
            error = abs(fit.shape - truth).mean() / radius(as_points(truth))
            if fit.logit < self._model.thresholds.drop or not error < _MOST_ERROR:
                return None
            view = fit.view
            sightings.append(Sighting(recogniser, frame, fit))
        return _Filmed(
            sightings[0],
            sightings[1],
            photo,
            person[photo].yaw,
            take.is_warped,
            take.is_relit,
            take.is_spoilt,
        )


def _whitening(changes: NDArray[np.float32]) -> NDArray[np.float64]:
    """Shrunk towards each trait's own scatter, since few people were seen."""
    scatter = changes.T.astype(np.float64) @ changes / len(changes)
    own = np.diag(scatter).copy()
    # Colours scatter mostly in brightness. Shrinking by that much would hide what their hues say.
    own[:COLOURS] = own[:COLOURS].mean() * 0.05 + 0.05 * own[:COLOURS]
    return np.linalg.inv(np.linalg.cholesky((1 - _SHRINKAGE) * scatter + _SHRINKAGE * np.diag(own)))


def _trials(
    cast: Sequence[Sequence[_Filmed]], random: np.random.Generator
) -> Iterator[tuple[NDArray[np.float32], bool, bool]]:
    def pick(takes: Sequence[_Filmed]) -> _Filmed:
        return takes[int(random.integers(len(takes)))]

    for _ in range(_TRIALS if len(cast) > 1 else 0):
        own, other = (cast[at] for at in random.choice(len(cast), 2, replace=False))
        is_same, is_smooth, is_still = (random.random(3) < (0.4, 0.5, _STILL)).tolist()
        if is_still:
            own, other = ([take for take in takes if not take.is_warped] or takes for takes in (own, other))
        first = pick(own)
        # Most people have been seen only as they are in one photo.
        alike = [take for take in own if take.photo == first.photo] if random.random() < 0.7 else own
        known = [first, *(pick(alike) for _ in range(random.integers(2 if is_still else 6)))]
        reach = _SAME_POSE if random.random() < 0.6 else _NEXT_POSE if is_smooth else np.pi
        takes = [take for take in (own if is_same else other) if abs(take.yaw - known[-1].yaw) < reach]
        if not (takes := [take for take in takes if not any(take is each for each in known)]):
            continue
        take = pick(takes)
        is_spoilt = take.is_spoilt or (known[-1].is_spoilt and not is_smooth)
        gallery = _gallery(known, take if is_smooth else None, is_same, random)
        _, evidence = take.sighting.weigh(gallery, *_circumstances(is_same, is_smooth, is_spoilt, random))
        yield evidence, is_same or (is_smooth and _stands_in(take, evidence)), is_smooth


def _gallery(
    known: Sequence[_Filmed], next_take: _Filmed | None, is_same: bool, random: np.random.Generator
) -> Gallery:
    """Of someone seen in the `known` takes, whose track has gone smoothly on to any `next_take`."""
    gallery = Gallery(known[0].before)
    for take in known:
        gallery.see(take.sighting)
        gallery.learn(*gallery.last)
    earlier = known[-2].sighting if len(known) > 1 and random.random() < 0.3 else known[-1].before
    view, recent = gallery.recent = earlier.fit.view, earlier.look
    if next_take:
        gallery.last = next_take.before.fit.view, next_take.before.look
        if view == next_take.before.fit.view:
            # The recent look may be from any part of the way there, but never from a dissolve's second half.
            share = np.clip(random.uniform(-0.3, 1.2) if is_same else random.uniform(-0.5, 0.45), 0, 1)
            gallery.recent = view, recent + np.float32(share) * (next_take.before.look - recent)
    return gallery


def _circumstances(
    is_same: bool, is_smooth: bool, is_spoilt: bool, random: np.random.Generator
) -> tuple[float, float]:
    """How far from the expected place a face is, in rms, and how many seconds have passed.

    A face that is lost behind a hand or in a fast move is seldom replaced by a stranger's, or found far away.
    """
    in_next_frame = random.random() < (0.85 if is_smooth else 0.3)
    seconds = log_uniform(1 / 240, 1 / 10, random) if in_next_frame else log_uniform(1 / 10, 10, random)
    if is_smooth:
        return log_uniform(0.005, 0.5, random), seconds
    far = (_SELDOM if is_same else 1 - _SELDOM) if is_spoilt and seconds < 1 else 0.2 if is_same else 0.4
    if random.random() < far:
        return random.uniform(2, 20), seconds
    return random.exponential(0.3 + min(seconds, 2)), seconds


def _stands_in(take: _Filmed, evidence: NDArray[np.float32]) -> bool:
    """Whether a stranger who follows smoothly is to count as the same person, and not as a dissolve.

    A real face can change beyond recognition as it moves, blurs or is covered, which no warped photo does.
    Strangers stand in for that, unless their colours are quite different.
    """
    usual = dict(zip(COMPARISON, evidence[(REFERENCES - 1) * len(COMPARISON) :].tolist(), strict=False))
    has_moved = usual["deformation"] > _CHANGED_SHAPE or evidence[EVIDENCE.index("steadiness")] < _RESTLESS
    is_unclear = take.is_spoilt or take.sighting.fit.region.radius < _SMALL_FACE
    return is_unclear or bool(has_moved and usual["traits"] < _OTHER_COLOURS)


def fit_network(
    whitening: NDArray[np.float32], trials: Trials, random: np.random.Generator
) -> SamePersonModel:
    mean, spread = trials.evidence.mean(axis=0), trials.evidence.std(axis=0)
    inputs, signs = (trials.evidence - mean) / spread, np.where(trials.is_same, 1, -1).astype(np.float32)
    kinds = list(zip(trials.is_same.tolist(), trials.is_smooth.tolist(), strict=True))
    shares = {kind: weight / kinds.count(kind) for kind, weight in WEIGHTS.items()}
    weights = np.array([shares[kind] for kind in kinds], np.float32) * len(kinds) / sum(WEIGHTS.values())

    def loss(layers: Any, values: Any, signs: Any, weights: Any) -> Any:
        for matrix, biases in layers[:-1]:
            values = jax.nn.relu(values @ matrix.T + biases)
        scores = (values @ layers[-1].weights.T + layers[-1].biases)[:, 0]
        decay = _DECAY * sum((layer.weights**2).sum() for layer in layers)
        return (weights * jax.nn.softplus(-signs * scores)).mean() + decay

    optimiser = optax.adam(optax.cosine_decay_schedule(0.01, _STEPS))

    @jax.jit
    def step(layers: Any, state: Any, *batch: Any) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(layers, *batch), state)
        return optax.apply_updates(layers, updates), state

    layers = [
        Dense(random.normal(0, before**-0.5, (after, before)).astype(np.float32), np.zeros(after, np.float32))
        for before, after in itertools.pairwise((len(EVIDENCE), *_UNITS, 1))
    ]
    state = optimiser.init(layers)
    for batch in random.integers(len(inputs), size=(_STEPS, _BATCH)):
        layers, state = step(layers, state, inputs[batch], signs[batch], weights[batch])
    (matrix, biases), *others = jax.tree.map(np.array, layers)
    return SamePersonModel(whitening, Dense(matrix / spread, biases - matrix @ (mean / spread)), *others)
