"""The avatar's renderer, which is made in the background when first needed, and its latest picture."""

import importlib
from typing import TYPE_CHECKING

from aomtrack_gui.avatar.renderer import Renderer
from aomtrack_gui.avatar.rig import Posture
from aomtrack_gui.session.images import Image
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.face import Face


class Avatar:
    def __init__(self, jobs: JobRunner, messages: Messages) -> None:
        self.renderer: Value[Renderer | None] = Value(None)
        """Once there is one, `face.mesh` has nothing left to load either."""
        self._jobs, self._messages, self._asked = jobs, messages, False
        self._latest: tuple[tuple[Face | None, int, int], Image] | None = None

    def prepare(self) -> None:
        if not self._asked:
            self._asked = True
            self._jobs.run("avatar", _load, self.renderer.set, self._fail)

    def picture(self, face: "Face | None", side: int, background: int) -> Image | None:
        """At rest if there is no face, and None until the renderer is ready."""
        if self.renderer.value is None:
            return None
        if self._latest is None or self._latest[0] != (face, side, background):
            posture = Posture.of(face) if face else Posture()
            self._latest = (face, side, background), self.renderer.value.render(posture, side, background)
        return self._latest[1]

    def _fail(self, cause: str) -> None:
        self._asked = False
        self._messages.error(f"The 3D head cannot be drawn: {cause}")


def _load() -> Renderer:
    importlib.import_module("scipy.optimize")  # Or the first `face.mesh` would stall the GUI thread on it.
    return Renderer()
