"""Learn my face: the guide, what is covered so far, and the ensemble that comes of it."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.learning import Coverage, Lesson, Phase
from aomtrack_gui.session.messages import sentence
from aomtrack_gui.views.ink import Align
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport

_PROMPTS = {
    "left": "Turn slowly to the left",
    "right": "Turn slowly to the right",
    "up": "Lift your chin",
    "down": "Lower your chin",
    "mouth": "Talk, and open wide",
}
_IN_A_MIRROR = {"left": "right", "right": "left"}
_INVITATION = (
    "Turn your head and talk for a few seconds. The frames are fitted all together,"
    " and make a model of your own face.\n\nNothing is written to disk unless you save it."
)


def paint(scene: Scene, area: QRectF) -> Viewport:
    ink, learning = scene.ink, scene.session.learning
    left, card = ink.columns(ink.inset(area, 0.6), 2, 3)
    if learning.phase.value == Phase.GATHERING:
        _guide(scene, card, learning.coverage.value)
    elif learning.phase.value == Phase.SOLVING:
        _explain(scene, card, "Solving…", "Tracking goes on meanwhile.")
    elif learning.fault.value:
        _explain(
            scene, card, "That was not enough", f"{sentence(learning.fault.value)}\n\nPress L to try again."
        )
    elif learning.lesson.value:
        left, strip = scene.split_off_figures(left)
        _compare(scene, strip)
        _show_lesson(scene, card, learning.lesson.value)
    else:
        _explain(scene, card, "Learn my face", f"{_INVITATION}\n\nPress L to start.")
    viewport = scene.pane(left)
    if learning.lesson.value:
        words, dot = (
            ("Personal model", theme.GOOD) if learning.in_use.value else ("Generic model", theme.MUTED)
        )
        ink.pill(ink.inset(left), Align.AlignLeft | Align.AlignBottom, words, dot)
    return viewport


def _headed(scene: Scene, card: QRectF, title: str) -> QRectF:
    """Paint a card with a title, and give the room under it."""
    scene.ink.box(card, theme.PANEL)
    head, body = scene.ink.rows(scene.ink.inset(card, 3), 1, 3)
    scene.ink.text(head, title, theme.TEXT, 24, bold=True)
    return body


def _explain(scene: Scene, card: QRectF, title: str, words: str) -> None:
    scene.ink.text(_headed(scene, card, title), words, theme.MUTED, 16, Align.AlignHCenter | Align.AlignTop)


def _guide(scene: Scene, card: QRectF, coverage: Coverage) -> None:
    ink = scene.ink
    if scene.mirrored:
        coverage = {name: coverage.get(_IN_A_MIRROR.get(name, name), 0) for name in coverage}
    wanted = next((name for name, share in coverage.items() if share < 1), "")
    prompt = _PROMPTS.get(wanted, "Keep moving and talking") if scene.shot.face else "Face the camera"
    body = _headed(scene, card, prompt)
    if not coverage:
        return
    for row, (name, share) in zip(ink.rows(body, *[1] * len(coverage)), coverage.items(), strict=True):
        label, gauge = ink.columns(row, 1, 3)
        ink.text(label, name.capitalize(), theme.TEXT, 15, Align.AlignLeft | Align.AlignVCenter)
        spare = gauge.height() / 2 - 5 * ink.scale
        ink.bar(gauge.adjusted(0, spare, 0, -spare), 0, share, theme.GOOD if share >= 1 else theme.ACCENT)


def _show_lesson(scene: Scene, card: QRectF, lesson: Lesson) -> None:
    rows, strip = scene.split_off_figures(card)
    images = {
        "Aligned key frames": lesson.aligned,
        "Low-rank part: your face": lesson.low_rank,
        "Sparse part: all else": lesson.sparse,
    }
    for row, (caption, image) in zip(scene.ink.rows(rows, 1, 1, 1), images.items(), strict=True):
        scene.ink.tile(row, image, caption, scene.mirrored)
    scene.figures(
        strip,
        [
            (str(lesson.frame_count), "key frames"),
            (str(lesson.appearance_rank), "appearance rank"),
            (str(lesson.shape_rank), "shape rank"),
        ],
    )


def _compare(scene: Scene, strip: QRectF) -> None:
    jitters = [rival.jitter for rival in scene.session.feed.reading.rivals]
    generic, personal = ("–" if jitter is None else f"{jitter:.2f}%" for jitter in (*jitters, None, None)[:2])
    scene.figures(strip, [(generic, "jitter, generic"), (personal, "jitter, personal")])
