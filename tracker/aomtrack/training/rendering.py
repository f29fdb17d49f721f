"""Giving a photo of a resting face any expression, gaze and turn, with exact labels.

The 3D head is laid over the photo's landmarks and takes the photo as its texture. What the photo does not
show is drawn: the inside of the mouth, lowered lids, and eyes that look elsewhere.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from aomtrack import landmarks
from aomtrack.analysis.head_mesh import Part
from aomtrack.analysis.morphable import shipped_head
from aomtrack.blendshapes import INDICES
from aomtrack.kernels.rasteriser import draw_triangles, unit_normals
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import POINT_COUNT, as_complex, as_points
from aomtrack.training.completion import fit_heads
from aomtrack.training.drawn_eyes import EYES, EyeColours, EyeStyle, draw_eyeball, draw_lashes
from aomtrack.training.expressions import Weights, look_of, of_eyes
from aomtrack.training.face_rig import Floats, face_rig

Array = NDArray[np.float64]

_UPPER_LIDS, _LOWER_LIDS = EYES[:, [1, 2]], EYES[:, [5, 4]]
# In mm: the point that the pupil turns about, from the mean of the eye's landmarks, and the pupil's distance.
_EYE_PIVOTS, _EYE_RADIUS = np.array([[1.4, -1.2, 10.5], [-1.4, -1.2, 10.5]]), 11.0
_STARE_GAIN = 1.2  # The head's own eyeWide hardly uncovers the iris.
_DROOPS = (0.9, 1.55)  # People differ in how far their lids follow a look down.
_LID_SHAPES = [
    index for name in ("Wide", "LookDown", "LookUp", "Squint") for index in of_eyes(f"eye{name}")
] + of_eyes("cheekSquint")
_EYEBALL_SHAPES = [index for name, index in INDICES.items() if name.startswith(("eyeLook", "eyeWide"))]
_MOST_LID_PAINT = 0.9
_TEETH_DROP_MM = (-0.5, 2.5)  # People differ in how much of their upper teeth they show.
_TEETH, _FLESH = (
    np.array([0.9, 1, 1.05]),
    np.array([0.72, 0.72, 1.5]),
)  # Blue, green and red, for a grey of 1.
_COARSE = 4  # The surroundings follow the face on a grid of this many pixels.

# A resting face, seen from the front. Angles are in radians, and the rest in shares of the eye span.
_MOST_YAW, _MOST_PITCH, _LEAST_SIZE = 0.35, 0.35, 30.0
_MOST_LIP_GAP, _MOST_MOUTH_WIDTH, _EYE_GAPS = 0.05, 0.66, (0.055, 0.145)
_LEAST_LIGHT = 0.55  # Of the skin's brightness. Eyes that are darker are behind sunglasses or hair.


class Rendering(NamedTuple):
    """Pairs have the image's left eye first."""

    image: NDArray[np.uint8]
    """(side, side, channels)"""
    shape: Shape
    weights: Weights
    pupils: NDArray[np.complex128]
    """(2,) NaN if the photo's own eyes were kept,"""
    gaze: complex
    """and so is x + iy of the gaze's unit vector."""
    openings: Array
    """(2,) the gap between each eye's lids, as a share of that in the photo."""
    rotation: Array
    """(3, 3) of the head."""

    @property
    def yaw(self) -> float:
        return _yaw(self.rotation)


class RestingFace:
    """A photo, (height, width, channels) in grey or BGR, and its 68 points as x + iy."""

    def __init__(self, image: NDArray[np.uint8], shape: Shape) -> None:
        fit = fit_heads(shipped_head(), as_points(shape)[None])
        self.image, self.shape = image, shape
        self._rotation, self._scale = fit.rotations[0], float(fit.scales[0])
        self._shift = complex(*fit.shifts[0])
        self._eyes = EyeColours.of(image, shape)
        self._skin = self._colour_at(np.r_[shape[[29, 30]], (shape[[41, 46]] + shape[[48, 54]]) / 2])

    def is_frontal(self) -> bool:
        """Whether it is frontal and large enough to be turned. For that it need not be at rest."""
        is_level = abs(_yaw(self._rotation)) < _MOST_YAW and abs(self._rotation[2, 1]) < _MOST_PITCH
        return bool(is_level and self.shape.std() > _LEAST_SIZE)

    def is_resting(self) -> bool:
        """Whether it is frontal, with open eyes in view, closed lips and no smile."""
        shape = self.shape / abs(self.shape[45] - self.shape[36])
        gaps = abs(shape[_UPPER_LIDS] - shape[_LOWER_LIDS]).mean(axis=1)
        under_eyes = self._colour_at(0.9 * self.shape[_LOWER_LIDS.ravel()] + 0.1 * self.shape[57])
        return bool(
            self.is_frontal()
            and abs(shape[landmarks.UPPER_LIP] - shape[landmarks.LOWER_LIP]) < _MOST_LIP_GAP
            and abs(shape[54] - shape[48]) < _MOST_MOUTH_WIDTH
            and _EYE_GAPS[0] < gaps.min() <= gaps.max() < _EYE_GAPS[1]
            and min(self._eyes.white.mean(), under_eyes.mean()) > _LEAST_LIGHT * self._skin.mean()
        )

    def render(
        self,
        weights: Weights,
        turn: Array,
        random: np.random.Generator,
        *,
        resolution: float = 56.0,
        side: float = 5.0,
        own_eyes: bool = False,
    ) -> Rendering:
        """A square picture with the face in its middle.

        Args:
            weights: the expression. Its eyeLook shapes turn the eyes.
            turn: radians of pitch (down), yaw (to the image's left) and roll, on top of the photo's own.
            random: varies the light, and the look of what is drawn.
            resolution: in pixels per rms.
            side: in rms.
            own_eyes: keep the photo's eyeballs, unless the weights turn them or uncover more of them.
        """
        rig, zoom, pixels = face_rig(), resolution / self.shape.std(), int(side * resolution)
        rest = self._at_rest()
        rest[np.isin(rig.parts, (Part.GUMS, Part.TEETH)), 1] += random.uniform(*_TEETH_DROP_MM)
        posed, openings = _with_expression(rest, weights, random.uniform(*_DROOPS))
        rotation = Rotation.from_euler("xyz", turn).as_matrix() @ self._rotation
        millimetre = self._scale * zoom
        corner = _flat(posed[:POINT_COUNT], rotation).mean() * millimetre - pixels * (0.5 + 0.5j)
        texture = _flat(rest, self._rotation) * self._scale + self._shift
        places = _flat(posed, rotation) * millimetre - corner
        # The spline passes only near the labels, so what it leaves is added to the points.
        shape = (
            places[_contour(posed, rotation)] + (self.shape - texture[_contour(rest, self._rotation)]) * zoom
        )
        lowered = (1 - openings).clip(0, 1)
        paint = self._paint(posed, lowered, random)
        flow = as_points(texture - places / zoom)
        corners = np.column_stack(
            [as_points(places), posed @ rotation[2], flow, _relit(rest, posed, random), paint]
        )
        image = self._drawn(corners.astype(np.float32), shape, zoom, pixels)

        pupils, gaze, style = (
            np.full(2, np.nan * (1 + 1j)),
            np.nan * (1 + 1j),
            EyeStyle.random(self._eyes, random),
        )
        if drawn := not own_eyes or weights[_EYEBALL_SHAPES].any():
            look = look_of(weights)
            in_head = rest[EYES].mean(axis=1) + _EYE_PIVOTS + _EYE_RADIUS * look
            pupils, gaze = _flat(in_head, rotation) * millimetre - corner, complex(*rotation[:2] @ look)
        for eye, lids in enumerate(shape[EYES]):
            if drawn:
                draw_eyeball(image, lids, pupils[eye], gaze, millimetre, style)
            if drawn or lowered[eye] > 0.3:
                draw_lashes(image, lids, lowered[eye], millimetre, style)
        return Rendering(
            image.clip(0, 255).astype(np.uint8), shape, weights, pupils, gaze, openings, rotation
        )

    def _at_rest(self) -> Floats:
        """The rig's vertices, moved across the line of sight until its landmarks lie on the photo's."""
        rig = face_rig()
        seen = _flat(rig.mean[_contour(rig.mean, self._rotation)], self._rotation)
        return rig.mean + rig.spread(
            as_points((self.shape - self._shift) / self._scale - seen) @ self._rotation[:2]
        )

    def _colour_at(self, points: Shape) -> Floats:
        columns, rows = as_points(points).astype(int).clip(0, np.array(self.image.shape[1::-1]) - 1).T
        return np.asarray(np.median(self.image[rows, columns], axis=0), np.float32)

    def _paint(self, posed: Floats, lowered: Array, random: np.random.Generator) -> Array:
        """(vertices, 1 + channels): how far paint covers the photo, and that share of its colour."""
        rig, channels = face_rig(), self.image.shape[2]
        cover, colours = np.zeros(len(posed)), np.empty((len(posed), channels))
        # A lowered lid unfolds skin that the photo has in the shadow of the lashes.
        for index, amount in zip(
            of_eyes("eyeBlink"), lowered * random.uniform(0.4, _MOST_LID_PAINT), strict=True
        ):
            cover += amount * (rig.shapes[index, :, 1] / 2.5).clip(0, 1)
        colours[:] = self._skin * random.uniform(0.65, 1)
        inside = np.flatnonzero(np.isin(rig.parts, (Part.MOUTH, Part.GUMS, Part.TEETH)))
        parts, light = rig.parts[inside, None], (self._skin.mean() + self._eyes.white.mean()) / 2
        teeth, flesh = (each if channels == 3 else np.ones(1) for each in (_TEETH, _FLESH))
        shades = np.select(
            [parts == Part.TEETH, parts == Part.GUMS],
            [teeth * random.uniform(0.9, 1.5), flesh * random.uniform(0.4, 1)],
            flesh * random.uniform(0.25, 0.55),
        )
        behind = np.maximum(posed[inside, 2:] - posed[landmarks.UPPER_LIP, 2] - 6, 0)
        reach = random.uniform(25, 110) * np.where(parts == Part.TEETH, 0.5, 1)  # Of the light, in mm.
        mottle = random.normal(1, 0.08, behind.shape)
        cover[inside], colours[inside] = 1, light * shades * mottle * np.exp(-behind / reach)
        return np.column_stack([cover, colours * cover[:, None]])

    def _drawn(self, corners: Floats, shape: Shape, zoom: float, pixels: int) -> Floats:
        """`corners` has each vertex's place and depth, its flow from the photo, its gain and its paint."""
        layers = np.zeros((pixels, pixels, corners.shape[1] - 3), np.float32)
        depths = np.full((pixels, pixels), np.inf, np.float32)
        draw_triangles(corners, face_rig().triangles, depths, layers)
        # The rig has no neck, so from below the back of the mouth would show under the chin.
        lips = np.zeros(depths.shape, np.uint8)
        cv2.fillPoly(lips, [as_points(shape[landmarks.OUTER_LIPS]).round().astype(np.int32)], (1,))
        stray = (layers[..., 3] > _MOST_LID_PAINT) & (lips == 0)
        layers[stray] = 0
        moves = _extended(layers[..., :3].copy(), np.isfinite(depths) & ~stray)
        steps = np.arange(pixels, dtype=np.float32) / np.float32(zoom)
        source: Any = cv2.GaussianBlur(self.image, (0, 0), 0.35 / zoom) if zoom < 0.8 else self.image
        photo = cv2.remap(
            source,
            moves[..., 0] + steps,
            moves[..., 1] + steps[:, None],
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
        paint = cv2.GaussianBlur(layers[..., 3:], (3, 3), 0.7)
        gains = cv2.GaussianBlur(moves[..., 2], (0, 0), 1.2 * self._scale * zoom)[..., None]
        return np.asarray((np.atleast_3d(photo) * (1 - paint[..., :1]) + paint[..., 1:]) * gains, np.float32)


def _with_expression(rest: Floats, weights: Weights, droop: float) -> tuple[Floats, Array]:
    """The vertices, and how open each eye is. Lids move in proportion to their gap, so a blink just shuts."""
    rig, weights = face_rig(), weights.copy()
    blinks = weights[of_eyes("eyeBlink")]
    weights[_LID_SHAPES] *= np.resize(1 - 0.7 * blinks, len(_LID_SHAPES))
    weights[of_eyes("eyeWide")] *= _STARE_GAIN
    weights[of_eyes("eyeLookDown")] *= droop
    moves = rig.moves(weights)
    average, own, change = (each[_LOWER_LIDS, 1] - each[_UPPER_LIDS, 1] for each in (rig.mean, rest, moves))
    openings = np.where(blinks < 1, (1 + change / average).mean(axis=1).clip(0), 0)
    wanted = own * openings[:, None].clip(0, 1) + average * (openings[:, None] - 1).clip(0)
    corrections = np.zeros((POINT_COUNT, 3))
    corrections[_UPPER_LIDS, 1] = own + change - wanted
    # Shapes that each raise the lower lip must not push it through the upper one.
    lips = (rest + moves)[[landmarks.UPPER_INNER_LIP, landmarks.LOWER_INNER_LIP], 1]
    corrections[landmarks.LOWER_INNER_LIP, 1] = (lips[0] - lips[1]).clip(0)
    return rest + moves + rig.spread(corrections), openings


def _relit(rest: Floats, posed: Floats, random: np.random.Generator) -> Floats:
    """(vertices,) the new Lambert shading over the old, under a random light."""
    light, ambient = random.normal((0, -0.6, -1), (0.4, 0.3, 0)), random.uniform(0.25, 0.8)
    light /= np.linalg.norm(light)
    old, new = (
        (unit_normals(each, face_rig().triangles) @ light).clip(0) + ambient for each in (rest, posed)
    )
    return np.asarray((new / old).clip(0.6, 1.2) ** random.uniform(0.5, 1), np.float32)


def _extended(values: Floats, drawn: NDArray[np.bool_]) -> Floats:
    """Each pixel that was not drawn copies the nearest that was, so that hair and neck follow the face."""
    nearest = distance_transform_edt(~drawn[::_COARSE, ::_COARSE], None, False, True)
    coarse = cv2.GaussianBlur(values[::_COARSE, ::_COARSE][tuple(nearest)], (0, 0), 1.5)
    filled: Any = cv2.resize(coarse, drawn.shape)
    return np.asarray(cv2.copyTo(values, drawn.view(np.uint8), filled), np.float32)


def _flat(vertices: NDArray[np.floating], rotation: Array) -> Shape:
    return as_complex(vertices @ rotation[:2].T)


def _yaw(rotation: Array) -> float:
    return float(np.arctan2(-rotation[2, 0], np.hypot(*rotation[2, 1:])))


def _contour(vertices: Floats, rotation: Array) -> NDArray[np.intp]:
    """(68,) the landmarks' vertices, with the far jaw on the silhouette."""
    return np.asarray(shipped_head().silhouette(vertices[None], np.array([_yaw(rotation)]))[0])
