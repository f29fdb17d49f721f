"""The live blendshapes as bars. A pair shares a row, and each grows towards its side of the picture."""

import math
import re
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor

from aomtrack.blendshapes import NAMES
from aomtrack_gui import theme
from aomtrack_gui.views.painter import Align, Painter

if TYPE_CHECKING:
    from aomtrack.face import Face

_STEMS = [re.sub("(Left|Right)$", "", name) for name in NAMES]
ROWS = {stem: (f"{stem}Right", f"{stem}Left") if stem not in NAMES else (stem, stem) for stem in _STEMS}
"""Each row's shapes on the image's left and right."""
PLAIN_NAMES = {
    **{"eyeBlink": "Blink", "eyeSquint": "Squint", "eyeWide": "Eyes wide"},
    **{
        "eyeLookDown": "Look down",
        "eyeLookUp": "Look up",
        "eyeLookIn": "Look inwards",
        "eyeLookOut": "Look outwards",
    },
    **{"jawForward": "Jaw forward", "jaw": "Jaw sideways", "jawOpen": "Jaw open", "tongueOut": "Tongue out"},
    **{
        "mouthClose": "Lips closed",
        "mouthFunnel": "Lips rounded",
        "mouthPucker": "Pucker",
        "mouth": "Lips sideways",
    },
    **{
        "mouthSmile": "Smile",
        "mouthFrown": "Corners down",
        "mouthDimple": "Dimple",
        "mouthStretch": "Lips stretched",
    },
    **{"mouthRollLower": "Lower lip in", "mouthRollUpper": "Upper lip in", "mouthPress": "Lips pressed"},
    **{"mouthShrugLower": "Chin raised", "mouthShrugUpper": "Upper lip out"},
    **{"mouthLowerDown": "Lower lip down", "mouthUpperUp": "Upper lip up"},
    **{"browDown": "Brows down", "browInnerUp": "Inner brows up", "browOuterUp": "Outer brows up"},
    **{"cheekPuff": "Cheeks puffed", "cheekSquint": "Cheeks raised", "noseSneer": "Nose wrinkled"},
}
# Where there is no room for every row, these stay.
_MAIN_ROWS = (
    *("eyeBlink", "eyeLookDown", "eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeSquint", "eyeWide", "jawOpen"),
    *("mouthFunnel", "mouthPucker", "mouthSmile", "mouthLowerDown", "mouthUpperUp"),
    *("browDown", "browInnerUp", "browOuterUp"),
)
_COLOURS = {"eye": theme.ACCENT, "jaw": theme.WARNING, "mou": theme.PINK, "bro": theme.GOOD}
_LEAST_ROW_HEIGHT, _TEXT_SIZE, _LABEL_SHARE = 13, 11, 0.5
_ACTIVE = 0.15


def draw_blendshapes(painter: Painter, area: QRectF, face: "Face | None", mirrored: bool) -> None:
    """A hidden part of the face has no track behind its bar."""
    painter.box(area, theme.PANEL)
    room = painter.inset(area, 0.7)
    stems = list(ROWS) if room.height() > len(ROWS) * _LEAST_ROW_HEIGHT * painter.scale else _MAIN_ROWS
    height, reach = room.height() / len(stems), room.width() * (1 - _LABEL_SHARE) / 2
    for index, stem in enumerate(stems):
        top, colour = room.top() + index * height, QColor(_COLOURS.get(stem[:3], theme.YELLOW))
        weights = [face.blendshapes[name] if face else math.nan for name in ROWS[stem]]
        label = QRectF(room.left(), top, room.width() * _LABEL_SHARE - painter.margin / 2, height)
        ink = theme.TEXT if any(weight > _ACTIVE for weight in weights) else theme.MUTED
        painter.line(label, PLAIN_NAMES[stem], ink, _TEXT_SIZE, Align.AlignRight | Align.AlignVCenter)
        for weight, way in zip(weights, (1, -1) if mirrored else (-1, 1), strict=True):
            if not math.isnan(weight):
                for length, fill in ((1, QColor(theme.RAISED)), (weight, colour)):
                    bar = QRectF(
                        room.right() - reach, top + height * 0.22, way * reach * length, height * 0.56
                    )
                    painter.qt.fillRect(bar.normalized().toRect(), fill)
