"""What a model's verifier and detector must say. Their logits have scales of their own."""

import math
from typing import NamedTuple

from aomtrack.model.checks import require


class Thresholds(NamedTuple):
    """All are logits. The defaults suit the verifier that training gives."""

    drop: float = -3.0
    """Under it a tracked face is let go."""
    hold: float = 0.5
    """A tracked face is also let go when its recent mean, with the detector's share, is under this."""
    keep: float = 2.5
    """Over it a new face is worth a few more frames."""
    confirm_slowly: float = 4.2
    """Over it a new face is reported once more frames agree, or in a still."""
    confirm: float = 6.0
    """Over it one frame is enough to report a new face."""
    clear: float = 12.0
    """Over it a fit needs no second opinion."""
    close: float = 3.0
    """The same, for the logit that its points are close."""
    weak: float = -2.0
    """Few proposals with a lower bonus are faces, so the live search leaves them for a later sweep."""
    margin: float = 3.0
    """By how much a second opinion must win. Behind a hand, a wrong fit scores about as well as the right."""

    def check(self) -> None:
        require(all(map(math.isfinite, self)), "its thresholds are not finite")
