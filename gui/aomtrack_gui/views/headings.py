"""Each view's title, and one plain line on what it shows."""

from PyQt6.QtCore import QRectF, Qt

from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import View
from aomtrack_gui.views.painter import Align, Painter

HEADINGS = {
    View.TRACK: (
        "Active Orientation Models",
        "68 points follow each face, by the directions of its edges and not by its brightness.",
    ),
    View.INSIDE: (
        "Inside an Active Orientation Model",
        "It flattens the face, reads the direction of each edge, and redraws what it knows.",
    ),
    View.STEP: (
        "One fit, step by step",
        "Each step moves the shape less, and it matches the model better.",
    ),
    View.SHAPES: ("The shape model", "A face's shape is the mean shape, plus a little of each mode."),
    View.COMPARE: ("Two fitters", "The same frames, fitted in two ways."),
    View.LEARN: ("A personal model", "Many frames of one person are fitted together, as an ensemble."),
    View.SHADOW: (
        "Why orientations?",
        "Shadows and patches change a face's brightness, but few of its edges' directions.",
    ),
    View.AVATAR: (
        "The whole face",
        "The pose, the gaze and ARKit's blendshapes drive a 3D head, with no GPU.",
    ),
}
FITTER_LINES = {
    "cascade": "Learned steps, then the Active Orientation Model",
    "project-out": "Active Orientation Model, with one fixed template",
    "alternating": "Active Orientation Model, with a template that adapts",
    "simultaneous": "Active Orientation Model, solving shape and looks at once",
    "aam": "Active Appearance Model: the baseline, on brightness",
}
_ONE_LINE, _TWO_LINES = 34, 54


def heading_area(painter: Painter, area: QRectF, presenting: bool) -> QRectF:
    height = (_TWO_LINES if presenting else _ONE_LINE) * painter.scale
    return QRectF(area.left(), area.top(), area.width(), height)


def draw_heading(painter: Painter, strip: QRectF, view: View, presenting: bool) -> None:
    """In the window the line follows the title, and on the stage it is under it."""
    title, line = HEADINGS[view]
    room = strip.adjusted(painter.margin, painter.margin / 2, -painter.margin, 0)
    if presenting:
        painter.line(room, title, theme.TEXT, 22, Align.AlignLeft | Align.AlignTop, bold=True)
        painter.line(room, line, theme.MUTED, 15, Align.AlignLeft | Align.AlignBottom)
    else:
        left = Align.AlignLeft | Align.AlignVCenter
        width = painter.line(room, title, theme.TEXT, 14, left, bold=True)
        painter.line(room.adjusted(width + painter.margin, 0, 0, 0), line, theme.MUTED, 13, left)


def draw_warning(painter: Painter, strip: QRectF, words: str, colour: str) -> None:
    """In place of the heading's line, where a stage with no second display says what is wrong."""
    room = strip.adjusted(painter.margin, strip.height() * 0.62, -painter.margin, 0)
    painter.box(painter.inset(room, -0.1), theme.BACKDROP, 0)
    short = painter.font(12).elidedText(words, Qt.TextElideMode.ElideRight, room.width())
    painter.line(room, short, colour, 12, Align.AlignLeft | Align.AlignVCenter)
