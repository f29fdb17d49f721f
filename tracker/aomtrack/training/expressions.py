"""Random expressions that people can make, as ARKit's weights, and the gaze that goes with them."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import INDICES, MIRROR, NAMES

Weights = NDArray[np.float64]
"""(52,) in the order of NAMES."""

SIDEWAYS, UPWARDS, DOWNWARDS = np.radians([35, 28, 40]).tolist()
"""How far an eye turns in the head at an eyeLook weight of 1."""

_ONE_SIDED = 0.3
# A gesture is its chance, its shape, and the most of each other shape that may come with it.
# A name with no side stands for both sides, or now and then for one.
_Gesture = tuple[float, str, dict[str, float]]
_BROWS: list[_Gesture] = [
    (0.14, "browDown", {"eyeSquint": 0.6, "browInnerUp": 0.3}),
    (0.14, "browOuterUp", {"browInnerUp": 1}),
    (0.08, "browInnerUp", {"browOuterUp": 0.5}),
]
_LIPS: list[_Gesture] = [
    (0.2, "mouthSmile", {"cheekSquint": 1, "eyeSquint": 0.8, "mouthUpperUp": 0.8, "mouthLowerDown": 0.7}),
    (0.06, "mouthLeft", {"jawLeft": 0.6}),
    (0.06, "mouthRight", {"jawRight": 0.6}),
    (0.03, "jawLeft", {"jawOpen": 0.3}),
    (0.03, "jawRight", {"jawOpen": 0.3}),
    (0.06, "mouthPucker", {"mouthFunnel": 0.4}),
    (0.05, "mouthFunnel", {"mouthPucker": 0.6}),
    (0.05, "mouthFrown", {"mouthShrugLower": 0.5}),
    (0.04, "mouthStretch", {"mouthLowerDown": 1}),
    (0.03, "mouthUpperUp", {"mouthLowerDown": 0.8}),
    (0.03, "mouthLowerDown", {"mouthStretch": 0.4}),
    (0.02, "mouthDimple", {"mouthPress": 0.6}),
    (0.02, "mouthPress", {"mouthRollLower": 0.3}),
    (0.02, "mouthRollLower", {"mouthRollUpper": 1}),
    (0.02, "mouthRollUpper", {"mouthRollLower": 1}),
    (0.02, "mouthShrugLower", {"mouthShrugUpper": 0.8}),
    (0.04, "noseSneer", {"browDown": 0.8, "eyeSquint": 0.7, "mouthUpperUp": 0.5}),
    (0.03, "cheekPuff", {"mouthPucker": 0.3}),  # No output reads it, and the others learn to ignore it.
]
_LIDS: list[_Gesture] = [
    (0.2, "eyeWide", {"browOuterUp": 0.8, "browInnerUp": 0.8}),
    (0.08, "eyeSquint", {"cheekSquint": 1}),
    (0.1, "eyeBlink", {}),
]
_JAW: _Gesture = (0.35, "jawOpen", {"mouthUpperUp": 0.7, "mouthLowerDown": 0.7, "mouthFunnel": 0.4})
_HARD_MOUTHS: list[_Gesture] = [
    (0.08, "mouthSmileLeft", {"mouthLeft": 1, "mouthUpperUpLeft": 0.8, "cheekSquintLeft": 1}),
    (0.05, "mouthLeft", {"mouthSmileLeft": 1, "mouthUpperUpLeft": 0.8, "cheekSquintLeft": 1}),
]
_HARD_EYES: list[_Gesture] = [
    (0.14, "eyeLookDown", {"eyeSquint": 0.5}),
    (0.14, "eyeBlink", {"eyeSquint": 0.5}),
    (0.06, "eyeSquint", {"cheekSquint": 1, "eyeBlink": 0.3}),
]
_SHUT_SHARE, _SEALED_SHARE, _LOOKING_SHARE = 0.14, 0.08, 0.65
_SEALED_LIPS = [
    INDICES[name] for name in ("cheekPuff", "mouthShrugLower", "mouthPressLeft", "mouthPressRight")
]


def of_eyes(shape: str) -> list[int]:
    """The indices of a shape such as "eyeBlink", with the image's left eye first."""
    return [INDICES[f"{shape}Right"], INDICES[f"{shape}Left"]]


def look_weights(right: float, down: float) -> Weights:
    """The eyeLook weights of eyes that turn by these radians in the head, as seen in the image."""
    weights = np.zeros(len(NAMES))
    weights[of_eyes("eyeLookIn")] = right / SIDEWAYS, -right / SIDEWAYS
    weights[of_eyes("eyeLookOut")] = -right / SIDEWAYS, right / SIDEWAYS
    weights[of_eyes("eyeLookDown")], weights[of_eyes("eyeLookUp")] = down / DOWNWARDS, -down / UPWARDS
    return weights.clip(0, 1)


def look_of(weights: Weights) -> NDArray[np.float64]:
    """(3,): the unit vector in the head's axes along which the eyes look."""
    inwards = weights[of_eyes("eyeLookIn")] - weights[of_eyes("eyeLookOut")]
    right = SIDEWAYS * (inwards[0] - inwards[1]) / 2
    down = (DOWNWARDS * weights[of_eyes("eyeLookDown")] - UPWARDS * weights[of_eyes("eyeLookUp")]).mean()
    return np.array([np.sin(right) * np.cos(down), np.sin(down), -np.cos(right) * np.cos(down)])


def random_expression(random: np.random.Generator) -> Weights:
    """Rare shapes are far more common here than in life."""
    weights = np.zeros(len(NAMES))
    for gestures in (_BROWS, _LIPS, _LIDS):
        weights = np.maximum(weights, _one_of(gestures, random))
    if random.random() < _JAW[0] and not weights[_SEALED_LIPS].any():
        weights = np.maximum(weights, _performed(_JAW, random) * random.uniform(0.4, 1.3)).clip(0, 1)
        if (opening := weights[INDICES["jawOpen"]]) < 0.5 and random.random() < _SEALED_SHARE:
            weights[INDICES["mouthClose"]] = opening * random.uniform(0.5, 0.9)
    if random.random() < _LOOKING_SHARE:
        # A stare holds the lids up, so it does not go with a look far down.
        lowest = 0.2 if weights[of_eyes("eyeWide")].any() else DOWNWARDS
        weights += look_weights(random.normal(0, 0.28), np.clip(random.normal(0.07, 0.28), -1, lowest))
    if random.random() < _SHUT_SHARE:
        sides = _sides(random) == 1
        weights[of_eyes("eyeBlink")], weights[of_eyes("eyeWide")] = sides, 0
        if not sides.all():  # A wink lifts the cheek.
            weights[of_eyes("cheekSquint")] = sides * random.random()
    return weights


def with_hard_case(weights: Weights, random: np.random.Generator) -> Weights:
    """Now and then, the mouth or the eyes are replaced by a case that is easily taken for another."""
    mouth, eyes = _one_of(_HARD_MOUTHS, random), _one_of(_HARD_EYES, random)
    for case, part in ((mouth, ("jaw", "mouth", "cheek", "nose")), (eyes, ("eye",))):
        if case.any():
            weights = np.maximum(weights * [not name.startswith(part) for name in NAMES], case)
    if down := eyes[of_eyes("eyeLookDown")].max():  # Both eyes make a glance, and it is often aside too.
        weights[of_eyes("eyeLookDown")] = 0
        weights += look_weights(random.normal(0, 0.35), (0.3 + 0.7 * down) * DOWNWARDS)
    return weights[MIRROR] if random.random() < 0.5 else weights


def random_turn(random: np.random.Generator) -> NDArray[np.float64]:
    """Radians of pitch, yaw and roll, no larger than one photo can be turned by."""
    return random.normal(0, (0.2, 0.2, 0.1)).clip(-0.45, 0.45)


def _one_of(gestures: list[_Gesture], random: np.random.Generator) -> Weights:
    """Or none, with the chance that is left."""
    chosen = np.searchsorted(np.cumsum([chance for chance, _, _ in gestures]), random.random())
    return _performed(gestures[chosen], random) if chosen < len(gestures) else np.zeros(len(NAMES))


def _performed(gesture: _Gesture, random: np.random.Generator) -> Weights:
    _, shape, companions = gesture
    weights, sides, strength = np.zeros(len(NAMES)), _sides(random), random.uniform(0.2, 1)
    shares = {name: most * max(random.uniform(-0.5, 1), 0) for name, most in companions.items()}
    for name, share in {shape: 1, **shares}.items():
        if name in INDICES:
            weights[INDICES[name]] = strength * share
        else:
            weights[of_eyes(name)] = strength * share * (1 if shape in ("eyeWide", "jawOpen") else sides)
    return weights


def _sides(random: np.random.Generator) -> NDArray[np.float64]:
    weak = max(random.uniform(-0.3, 0.5), 0) if random.random() < _ONE_SIDED else 1
    return random.permutation([1.0, weak])
