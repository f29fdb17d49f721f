"""A video frame's grey plane, with its colour planes at hand."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Chroma(NamedTuple):
    """Each plane covers the whole picture, at any resolution."""

    blue: NDArray[np.uint8]
    red: NDArray[np.uint8]
    is_full_range: bool
    """Whether grey levels run from 0 to 255, and not from 16 to 235."""


class Luma(np.ndarray):
    """An ordinary array of grey levels. The tracker samples its `chroma` to tell people apart.

    Converting the whole frame to colour would cost more than tracking it. A slice or a copy has none, since
    the planes would no longer match.
    """

    chroma: Chroma | None = None


def with_chroma(grey: NDArray[np.uint8], chroma: Chroma | None) -> NDArray[np.uint8]:
    luma = grey.view(Luma)
    luma.chroma = chroma
    return luma
