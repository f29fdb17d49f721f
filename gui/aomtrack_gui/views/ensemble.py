"""The second paper: frames of one face slide into register, and a hand moves into the sparse part."""

import time
from collections import deque
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PyQt6.QtCore import QRectF

from aomtrack.results.index import DOUBTFUL
from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, plain_label, spacer
from aomtrack_gui.session.covers import CloseUp
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.ensemble import (
    ENERGY,
    FACE_COUNT,
    HANDS,
    ROUNDS,
    SPLIT_ITERATIONS,
    Alignment,
    Split,
    misalign_and_solve,
    most_alike,
    placed,
)
from aomtrack_gui.session.images import Image, to_bgra
from aomtrack_gui.session.jobs import CancellableJob
from aomtrack_gui.session.playhead import Playhead
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.convergence_chart import draw_axes, draw_curve
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport, letterboxed

if TYPE_CHECKING:
    from aomtrack_gui.controls.commands import Commands


_KEPT = 2 * FACE_COUNT
_INTERVAL, _HURRIED_INTERVAL = 0.4, 0.12
"""Seconds between two close-ups: during the other slides, and while this one waits for them."""
_ROUND_SECONDS, _ITERATION_SECONDS = 0.8, 0.16
_COLUMNS, _SIDE = 5, 288
_SPLIT_CUE = 2
_GLOW = np.array([0.15, 1.3, 2.6], np.float32)
"""The blue, green and red of a sparse error of one level."""


class EnsembleView(View):
    name, key = "The ensemble", "9"
    title = "Many pictures, fitted together"
    lines = (
        f"{FACE_COUNT} frames of this face. We misaligned them on purpose, and drew a hand on {len(HANDS)}.",
        "The second paper's solver moves them all at once, so that their rank falls.",
        "The same solver, on their colours: what they share has low rank, and a hand is sparse.",
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.solved: tuple[Alignment, Split] | None = None
        self.playhead = Playhead(session.jobs)
        self._close_ups: deque[CloseUp] = deque(maxlen=_KEPT)
        self._taken: tuple[float, DisplayFrame | None] = (0.0, None)
        self._job: CancellableJob | None = None
        self._placed: tuple[float, Image, Image] | None = None
        self.playhead.position.connect(self.repaint)
        session.feed.display_frame.connect(self._collect)
        connect_all(self._forget, session.player.location, session.presenting)

    def heading(self) -> tuple[str, str]:
        return super().heading() if self.solved else (self.title, "First we take some frames of this face.")

    def enter(self) -> None:
        self.playhead.jump(0)
        if self.solved is None:
            self.prepare()
        elif self.cue == _SPLIT_CUE:
            self.playhead.glide(SPLIT_ITERATIONS, _ITERATION_SECONDS)
        elif self.cue:
            self.playhead.glide(ROUNDS, _ROUND_SECONDS)

    def leave(self) -> None:
        if self._job:
            self._job.cancel()
        self.playhead.jump(0)
        self.solved = self._job = self._placed = None
        if not self.session.presenting.value:
            self._close_ups.clear()

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        for cue, name in enumerate(("Misalign", "Align", "Split off the hands")):
            bar.add_command(name, self.lines[cue], partial(self.show, cue))
        bar.addWidget(spacer())
        bar.addWidget(plain_label("The frames are kept in memory only", muted=True))
        return ()

    def paint(self, context: PaintContext, area: QRectF) -> Viewport | None:
        room = context.painter.inset(area, 0.6)
        if context.picture_hidden or not (self.solved or self._close_ups):
            return context.draw_absence(area)
        if self.solved is None:
            return self._paint_collecting(context, room)
        if self.cue == _SPLIT_CUE:
            self._paint_split(context, room, self.solved[1])
        else:
            self._paint_alignment(context, room, self.solved[0])
        return None

    def _paint_collecting(self, context: PaintContext, room: QRectF) -> Viewport:
        left, right = context.painter.columns(room, 9, 4)
        pictures = [each.bgra[80:-80, 80:-80].copy() for each in self._close_ups][:FACE_COUNT]
        grid, strip = context.split_off_figures(left)
        _draw_grid(context, grid, pictures)
        note = "frames so far" if self.playing else "frames so far: this needs a camera or a playing video"
        context.draw_figures(strip, [(f"{len(pictures)} of {FACE_COUNT}", note)])
        return context.draw_pane(right)

    def _paint_alignment(self, context: PaintContext, room: QRectF, alignment: Alignment) -> None:
        painter, position, step = context.painter, self.playhead.position.value, self.playhead.step
        if self._placed is None or self._placed[0] != position:
            pictures = placed(alignment.close_ups, self.playhead.between(alignment.placements), _SIDE)
            self._placed = (
                position,
                pictures,
                (pictures.sum(axis=0, dtype=np.uint16) // len(pictures)).astype(np.uint8),
            )
        left, right = painter.columns(room, 9, 4)
        grid, strip = context.split_off_figures(left)
        _draw_grid(context, grid, list(self._placed[1]))
        progress = (
            (f"Iteration {step} of {ROUNDS}", "of the solver") if step else ("Misaligned", "on purpose")
        )
        meaning = f"is enough for {ENERGY:.0%} of their contrast"
        context.draw_figures(strip, [progress, (f"Rank {alignment.ranks[step]}", meaning)])
        mean, card = painter.rows(right, 2, 1)
        painter.tile(mean, self._placed[2], "Their mean", context.mirrored)
        painter.box(card, theme.PANEL)
        ticks = {0.0: "0", 1.0: str(FACE_COUNT)}
        plot = draw_axes(
            painter, painter.inset(card, 0.8), "Rank", str(alignment.ranks[step]), theme.GOOD, ticks
        )
        heights = np.array(alignment.ranks[: step + 1]) / FACE_COUNT
        draw_curve(painter, plot, np.arange(step + 1) / ROUNDS, heights, step + 1, theme.GOOD)

    def _paint_split(self, context: PaintContext, room: QRectF, split: Split) -> None:
        painter, sparse = context.painter, self.playhead.between(split.sparse)
        colours = split.aligned[..., :3]
        parts = {
            ("Aligned", "the pictures with a hand"): colours,
            ("=  Low rank", "the face that all share"): colours - sparse,
            ("+  Sparse", "what only this picture has"): abs(sparse).max(axis=-1, keepdims=True) * _GLOW,
        }
        above, strip = context.split_off_figures(room)
        for column, (words, pictures) in zip(painter.columns(above, 1, 1, 1), parts.items(), strict=True):
            first, *others = (to_bgra(each) for each in pictures.clip(0, 255).astype(np.uint8))
            large, small = painter.rows(letterboxed(2, 3, context.draw_title(column, *words)), 2, 1)
            for picture, cell in zip((first, *others), (large, *painter.columns(small, 1, 1)), strict=True):
                painter.picture(picture, Viewport(bounds(picture), cell, context.mirrored))
        context.draw_figures(
            strip, [(f"Iteration {self.playhead.step} of {SPLIT_ITERATIONS}", "of the solver")]
        )

    def _collect(self, shown: DisplayFrame | None) -> None:
        """Throughout the talk, so that this slide need not wait."""
        wanted = self.on_show and self._job is None
        if not (shown and shown.face and (wanted or self.session.presenting.value)):
            return
        (then, last), now, face = self._taken, time.perf_counter(), shown.face
        if last and last.face and last.face.id != face.id:
            self._close_ups.clear()
        due = now - then >= (_HURRIED_INTERVAL if wanted else _INTERVAL)
        if due and face.confidence >= DOUBTFUL and not (last and last.result.frame is shown.result.frame):
            self._taken = now, shown
            self._close_ups.append(CloseUp.of(shown, face.points))
            if wanted:
                self.prepare()

    def prepare(self) -> None:
        model = self.session.setup.model.value
        if not (model and self._job is None and len(self._close_ups) >= FACE_COUNT):
            return

        def show(solved: tuple[Alignment, Split]) -> None:
            self.solved = solved
            if self.on_show:
                self.show(self.cue)

        chosen, self._job = most_alike(self._close_ups), CancellableJob(self.session.jobs)
        self._job.run(
            "ensemble", lambda: misalign_and_solve(chosen, model), show, self.session.messages.error
        )

    def _forget(self) -> None:
        self._close_ups.clear()
        self._taken = (0.0, None)
        self.leave()
        self.repaint()


def _draw_grid(context: PaintContext, area: QRectF, pictures: list[Image]) -> None:
    painter, rows = context.painter, FACE_COUNT // _COLUMNS
    painter.box(area, theme.PANEL)
    grid = letterboxed(_COLUMNS, rows, painter.inset(area, 0.4))
    side = grid.width() / _COLUMNS
    for number, picture in enumerate(pictures):
        row, column = divmod(number, _COLUMNS)
        cell = painter.inset(QRectF(grid.left() + column * side, grid.top() + row * side, side, side), 0.12)
        painter.picture(picture, Viewport(bounds(picture), cell, context.mirrored))
