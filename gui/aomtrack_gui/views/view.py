"""What a view is. To add one, write a subclass in a file of its own, and list it in `registry.py`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from psygnal import Signal
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu

from aomtrack.landmarks import Points
from aomtrack_gui.controls.widgets import Bar
from aomtrack_gui.session.display_frame import DisplayFrame, ViewWork
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands

Entries = Sequence[QAction | QMenu]


class View:
    name: str
    """In its menu."""
    key: str
    menu = "Present"
    title: str
    lines: tuple[str, ...]
    """A caption for each cue. In the talk, each press of the clicker is one cue."""
    in_talk = True
    opening_cue = 0
    """The one that its key shows."""
    frozen = False
    """Whether it holds one frame while the source goes on."""
    changed = Signal()
    """It must be painted again."""

    def __init__(self, session: Session) -> None:
        self.session, self.cue = session, self.opening_cue

    @property
    def on_show(self) -> bool:
        return self.session.view.value == self.name

    def show(self, cue: int | None = None) -> None:
        self.cue = self.opening_cue if cue is None else cue
        if self.on_show:
            self.enter()
        self.session.view.set(self.name)
        self.refresh()

    def refresh(self) -> None:
        """Call this after a change to what `work` depends on."""
        if self.on_show:
            model = self.session.setup.model.value
            self.session.view_work.set(self.work(model) if model else ViewWork())
            self.changed.emit()

    def repaint(self) -> None:
        if self.on_show:
            self.changed.emit()

    # A view overrides `paint`, and any of the rest.

    def paint(self, context: PaintContext, area: QRectF) -> Viewport | None:
        """Returns where the frame was painted, if it can be clicked."""
        raise NotImplementedError

    def heading(self) -> tuple[str, str]:
        return self.title, self.lines[self.cue]

    def prepare(self) -> None:
        """Called in the talk when it is one press away, for work that the audience should not wait for."""

    def enter(self) -> None:
        """Called as it comes on show, and again at each cue."""

    def leave(self) -> None:
        """Called as it gives way to another view."""

    def work(self, model: "Model") -> ViewWork:
        return ViewWork()

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        """Make its commands, and fill its bar under the picture. Returns those that go in its menu."""
        return ()

    @property
    def display_frame(self) -> DisplayFrame | None:
        return self.session.feed.display_frame.value

    @property
    def bare(self) -> bool:
        """Whether it paints the whole area with `paint_bare`, because another program captures it."""
        return False

    def paint_bare(self, painter: Canvas, area: QRectF) -> None:
        raise NotImplementedError

    @property
    def playing(self) -> bool:
        return self.session.player.source.value is not None and not self.session.player.paused.value

    def toggle_play(self) -> None:
        self.session.toggle_play()

    def step(self, steps: int) -> None:
        self.session.step(steps)

    def grab(self, place: Points) -> bool:
        """Whether a press of the pointer starts a drag. Otherwise it makes a face primary."""
        return False

    def drag(self, move: Points) -> None:
        """In the frame's pixels."""

    def drop(self) -> None:
        """The drag has ended."""
