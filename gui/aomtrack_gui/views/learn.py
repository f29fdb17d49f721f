"""Learn my face: the guide, what is covered so far, and the ensemble that comes of it."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.learning import Coverage, PersonalisationResult, Phase
from aomtrack_gui.session.messages import sentence
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import Align
from aomtrack_gui.views.viewport import Viewport

_PROMPTS = {
    "left": "Turn slowly to the left",
    "right": "Turn slowly to the right",
    "up": "Lift your chin",
    "down": "Lower your chin",
    "mouth": "Talk, and open wide",
}
_MIRRORED = {"left": "right", "right": "left"}
_INVITATION = (
    "Turn your head and talk for a few seconds. The frames are fitted all together,"
    " and make a model of your own face.\n\nNothing is written to disk unless you save it."
)


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, learning = context.painter, context.session.learning
    left, card = painter.columns(painter.inset(area, 0.6), 2, 3)
    if learning.phase.value == Phase.COLLECTING:
        _guide(context, card, learning.coverage.value)
    elif learning.phase.value == Phase.SOLVING:
        _explain(context, card, "Solving…", "Tracking goes on meanwhile.")
    elif learning.error.value:
        _explain(
            context, card, "That was not enough", f"{sentence(learning.error.value)}\n\nPress L to try again."
        )
    elif learning.result.value:
        left, strip = context.split_off_figures(left)
        _compare(context, strip)
        _show_result(context, card, learning.result.value)
    else:
        _explain(context, card, "Learn my face", f"{_INVITATION}\n\nPress L to start.")
    viewport = context.draw_pane(left)
    if learning.result.value:
        words, dot = (
            ("Personal model", theme.GOOD) if learning.in_use.value else ("Generic model", theme.MUTED)
        )
        painter.pill(painter.inset(left), Align.AlignLeft | Align.AlignBottom, words, dot)
    return viewport


def _titled_card(context: PaintContext, card: QRectF, title: str) -> QRectF:
    """Paint a card with a title, and give the room under it."""
    context.painter.box(card, theme.PANEL)
    head, body = context.painter.rows(context.painter.inset(card, 2), 1, 3)
    context.painter.text(head, title, theme.TEXT, 24, bold=True)
    return body


def _explain(context: PaintContext, card: QRectF, title: str, words: str) -> None:
    context.painter.text(
        _titled_card(context, card, title), words, theme.MUTED, 16, Align.AlignHCenter | Align.AlignTop
    )


def _guide(context: PaintContext, card: QRectF, coverage: Coverage) -> None:
    painter = context.painter
    if context.mirrored:
        coverage = {name: coverage.get(_MIRRORED.get(name, name), 0) for name in coverage}
    wanted = next((name for name, share in coverage.items() if share < 1), "")
    prompt = (
        _PROMPTS.get(wanted, "Keep moving and talking") if context.display_frame.face else "Face the camera"
    )
    body = _titled_card(context, card, prompt)
    if not coverage:
        return
    for row, (name, share) in zip(painter.rows(body, *[1] * len(coverage)), coverage.items(), strict=True):
        label, gauge = painter.columns(row, 1, 3)
        painter.text(label, name.capitalize(), theme.TEXT, 15, Align.AlignLeft | Align.AlignVCenter)
        spare = gauge.height() / 2 - 5 * painter.scale
        painter.gauge(
            gauge.adjusted(0, spare, 0, -spare), 0, share, theme.GOOD if share >= 1 else theme.ACCENT
        )


def _show_result(context: PaintContext, card: QRectF, result: PersonalisationResult) -> None:
    rows, strip = context.split_off_figures(card)
    images = {
        "Aligned key frames": result.aligned,
        "Low-rank part: your face": result.low_rank,
        "Sparse part: all else": result.sparse,
    }
    for row, (caption, image) in zip(context.painter.rows(rows, 1, 1, 1), images.items(), strict=True):
        context.painter.tile(row, None if context.picture_hidden else image, caption, context.mirrored)
    context.draw_figures(
        strip,
        [
            (str(result.frame_count), "key frames"),
            (str(result.appearance_rank), "appearance rank"),
            (str(result.shape_rank), "shape rank"),
        ],
    )


def _compare(context: PaintContext, strip: QRectF) -> None:
    jitters = [comparison.jitter for comparison in context.session.feed.reading.comparisons]
    generic, personal = ("–" if jitter is None else f"{jitter:.2f}%" for jitter in (*jitters, None, None)[:2])
    context.draw_figures(strip, [(generic, "jitter, generic"), (personal, "jitter, personal")])
