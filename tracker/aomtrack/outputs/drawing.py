"""Landmarks, pose axes, gaze and ids, drawn on a frame."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.landmarks import CLOSED_CONTOURS, OPEN_CONTOURS, Points, radius
from aomtrack.outputs.base import Result
from aomtrack.outputs.label_layout import place_labels, with_forehead
from aomtrack.sources.base import Image

if TYPE_CHECKING:
    from aomtrack.sources.given import ImageLike

Colour = tuple[int, int, int]

FACE_COLOURS: tuple[Colour, ...] = (
    *((86, 180, 233), (230, 159, 0), (0, 158, 115), (240, 228, 66)),
    *((204, 121, 167), (213, 94, 0), (0, 114, 178)),
)
"""RGB. Okabe and Ito's palette, which colour-blind people can tell apart."""
AXIS_COLOURS: tuple[Colour, ...] = (FACE_COLOURS[5], FACE_COLOURS[2], FACE_COLOURS[6])
"""The head's right, down and forward."""
GAZE_COLOUR: Colour = (255, 90, 160)
_BRIDGE_AND_CHIN = [27, 8]
GAZE_LENGTH = 0.35
"""As a share of the distance between those, for a gaze at right angles to the camera's."""
RADIUS_PER_LINE_WIDTH = 60
MIN_DETAILED_RADIUS = 25
"""Pixels. Dots would hide a smaller face, and its label has only its id."""
_LABEL_GAP = 6
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4


def face_colour(face_id: int) -> Colour:
    return FACE_COLOURS[face_id % len(FACE_COLOURS)]


def gaze_lines(face: Face) -> Points:
    """(eyes, 2, 2) pixels: the pupil of each eye that has a gaze, and the far end of its line.

    A look into the lens gives a line of no length, wherever the face is in the picture.
    """
    camera, lines = face.camera, []
    length = GAZE_LENGTH * math.dist(*face.points[_BRIDGE_AND_CHIN].tolist())
    for (x, y), (right, down, away) in zip(face.pupils.tolist(), face.gaze.vectors.tolist(), strict=True):
        right -= away * (x - camera.centre_x) / camera.focal
        down -= away * (y - camera.centre_y) / camera.focal
        if not math.isnan(right):
            lines.append(((x, y), (x + length * right, y + length * down)))
    return np.array(lines).reshape(-1, 2, 2)


def _fixed_point(points: Points) -> NDArray[np.int32]:
    return np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)


def annotate(result: Result) -> Image:
    return draw(result.frame.image, result.faces)


def listed_faces(faces: Face | Iterable[Face]) -> list[Face]:
    listed = list(faces) if isinstance(faces, Iterable) else [faces]
    for face in listed:
        if not isinstance(face, Face):
            raise AomtrackError(f"Only a Face, or a list of them, can be drawn, not {type(face).__name__}.")
    return listed


def bgr_frame(image: "ImageLike") -> Image:
    """Any image that `find_faces` takes. It is not copied if it is BGR already."""
    from aomtrack.sources.given import frame_from  # Brings in Numba, which the window must not wait for.

    frame = frame_from(image)
    return frame.repeat(3, axis=2) if frame.shape[2] == 1 else frame[:, :, :3]


def draw(image: "ImageLike", faces: Face | Iterable[Face]) -> Image:
    """A BGR copy of any image that `find_faces` takes, with each face's points, axes, gaze and id on it."""
    image, faces = bgr_frame(image).copy(), listed_faces(faces)
    for face in faces:
        colour = face_colour(face.id)[::-1]
        size = float(radius(face.points))
        detailed = size >= MIN_DETAILED_RADIUS
        width = _line_width(size)
        style = width, cv2.LINE_AA, _SUBPIXEL_BITS
        points = _fixed_point(face.points)
        for contours, closed in ((OPEN_CONTOURS, False), (CLOSED_CONTOURS, True)):
            cv2.polylines(image, [points[contour] for contour in contours], closed, colour, *style)
        dot = (3 * width << _SUBPIXEL_BITS) // 2
        for point in points.tolist() if detailed else ():
            cv2.circle(image, point, dot, colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
        tip, *ends = _fixed_point(face.pose_axes()).tolist()
        for end, axis_colour in zip(ends, AXIS_COLOURS, strict=True):
            cv2.line(image, tip, end, axis_colour[::-1], width + detailed, cv2.LINE_AA, _SUBPIXEL_BITS)
        for pupil, end in _fixed_point(gaze_lines(face)).tolist() if detailed else ():
            cv2.line(image, pupil, end, GAZE_COLOUR[::-1], *style)
            cv2.circle(image, pupil, dot, GAZE_COLOUR[::-1], cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    _draw_labels(image, faces)
    return image


def _line_width(face_radius: float) -> int:
    return max(1, round(face_radius / RADIUS_PER_LINE_WIDTH))


class _Label(NamedTuple):
    words: str
    scale: float
    width: int

    @classmethod
    def forms(cls, face: Face) -> list["_Label"]:
        """The preferred one first."""
        size, short = float(radius(face.points)), f"#{face.id}"
        texts = [f"{short}  {face.confidence:.2f}", short] if size >= MIN_DETAILED_RADIUS else [short]
        return [cls(words, max(0.4, size / 140), _line_width(size)) for words in texts]

    @property
    def size(self) -> tuple[int, int]:
        """With its shadow. No character in it reaches below the baseline."""
        (width, height), _ = cv2.getTextSize(self.words, _FONT, self.scale, self.width)
        return width + self.width, height + self.width

    def draw(self, image: Image, left: float, bottom: float, colour: Colour) -> None:
        for ink, shift in (((0, 0, 0), 0), (colour, self.width)):
            at = round(left) + self.width - shift, round(bottom) - shift
            cv2.putText(image, self.words, at, _FONT, self.scale, ink, self.width, cv2.LINE_AA)


def _draw_labels(image: Image, faces: list[Face]) -> None:
    faces = sorted(faces, key=lambda face: face.id)  # Labels then keep their places when the order changes.
    boxes, forms = [with_forehead(face.box, face.points) for face in faces], list(map(_Label.forms, faces))
    sizes, within = (
        [[label.size for label in labels] for labels in forms],
        (0, 0, image.shape[1], image.shape[0]),
    )
    for face, labels, place in zip(faces, forms, place_labels(boxes, sizes, within, _LABEL_GAP), strict=True):
        if place:
            left, _, _, bottom = place.box
            labels[place.choice].draw(image, left, bottom, face_colour(face.id)[::-1])
