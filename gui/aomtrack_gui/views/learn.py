"""Learn my face: the guide, what is covered so far, and the ensemble that comes of it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, spacer
from aomtrack_gui.session.display_frame import ViewWork
from aomtrack_gui.session.learning import PERSONAL_FITTER, Coverage, PersonalisationResult, Phase
from aomtrack_gui.session.messages import sentence
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import Align
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands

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


class LearnView(View):
    name, key, menu, in_talk = "Learn my face", "6", "Tracker", False
    title = "A personal model"
    lines = ("Many frames of one person are fitted together, as an ensemble.",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        learning = session.learning
        connect_all(self.refresh, learning.result, session.setup.options)
        connect_all(self.repaint, learning.phase, learning.in_use, learning.error)
        learning.error.connect(lambda error: self.show() if error else None)

    def work(self, model: "Model") -> ViewWork:
        setup, result = self.session.setup, self.session.learning.result.value
        unsmoothed = replace(setup.config, fitter=PERSONAL_FITTER, smoothing=0)
        models = (setup.generic.value, result.model) if result else ()
        return ViewWork(comparisons=tuple(replace(unsmoothed, model=each) for each in models))

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        session, learning = self.session, self.session.learning
        learn = commands.add("Start or finish learning", "L", self._toggle_learning)
        cancel = commands.add("Cancel learning", "", learning.cancel, short="Cancel")
        for_a_model = [
            commands.switch("Use my model", "O", learning.in_use, learning.use),
            commands.add("Save my model…", "", commands.dialogs.save_personal_model, short="Save…"),
            commands.add("Forget my model", "", learning.forget, short="Forget"),
        ]

        def enable() -> None:
            phase = learning.phase.value
            learn.setIconText("Finish" if phase == Phase.COLLECTING else "Start learning")
            learn.setEnabled(session.tracking and phase != Phase.SOLVING)
            cancel.setEnabled(phase != Phase.IDLE)
            for action in for_a_model:
                action.setEnabled(learning.result.value is not None and phase != Phase.COLLECTING)

        connect_all(enable, learning.phase, learning.result, session.player.pipeline, session.setup.model)
        bar.addActions([learn, cancel])
        if start := bar.widgetForAction(learn):
            start.setObjectName("primary")
        bar.addWidget(spacer())
        bar.addActions(for_a_model)
        return [learn, cancel, *for_a_model]

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter, learning = context.painter, self.session.learning
        left, card = painter.columns(painter.inset(area, 0.6), 2, 3)
        if learning.phase.value == Phase.COLLECTING:
            _guide(context, card, learning.coverage.value)
        elif learning.phase.value == Phase.SOLVING:
            _explain(context, card, "Solving…", "Tracking goes on meanwhile.")
        elif learning.error.value:
            _explain(
                context,
                card,
                "That was not enough",
                f"{sentence(learning.error.value)}\n\nPress L to try again.",
            )
        elif learning.result.value:
            in_use = "Personal model" if learning.in_use.value else "Generic model"
            left, strip = context.split_off_figures(
                context.draw_title(left, in_use, "O switches to the other")
            )
            _compare(context, strip)
            _show_result(context, card, learning.result.value)
        else:
            _explain(context, card, "Learn my face", f"{_INVITATION}\n\nPress L to start.")
        return context.draw_pane(left)

    def _toggle_learning(self) -> None:
        learning = self.session.learning
        self.show()
        (learning.finish if learning.phase.value == Phase.COLLECTING else learning.start)()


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
