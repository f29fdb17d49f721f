"""OSC bundles whose layout never changes: they are built once, and each frame only fills in its numbers."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

SLOT = math.inf
"""Stands for a float that `BundleTemplate.fill` supplies."""

Message = tuple[str, Sequence[float | str]]


def bundle(messages: Iterable[Message]) -> bytes:
    builder = OscBundleBuilder(IMMEDIATELY)
    for address, values in messages:
        message = OscMessageBuilder(address)
        for value in values:
            message.add_arg(value)
        builder.add_content(message.build())
    return builder.build().dgram


class BundleTemplate:
    def __init__(self, messages: Iterable[Message]) -> None:
        self._words = np.frombuffer(bundle(messages), ">f4").copy()
        self._slots = np.flatnonzero(self._words == SLOT)

    def fill(self, values: ArrayLike) -> bytes:
        self._words[self._slots] = values
        return self._words.tobytes()
