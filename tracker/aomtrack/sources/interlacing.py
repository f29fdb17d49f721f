"""Whole pictures from frames that are flagged as two interlaced fields, by FFmpeg's filter."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple, SupportsFloat, cast

import av
import av.filter

_FILTER = "bwdif", "mode=send_frame:deint=interlaced"
"""One picture for each frame, at the time of its first field. Frames that are not flagged pass unchanged."""


class Decoded(NamedTuple):
    frame: av.VideoFrame
    pixel_ratio: SupportsFloat | None
    """The decoder's when it gave this frame. The filter reads ahead, so that cannot be asked for later."""


def deinterlaced(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """Video that is never flagged does not meet the filter."""
    for _, alike in groupby(
        frames, lambda each: (each.frame.width, each.frame.height, each.frame.format.name)
    ):
        for each in alike:
            if each.frame.interlaced_frame:
                yield from _filtered(each, alike)  # noqa: B031 - it goes on from this frame
            else:
                yield each


def _filtered(first: Decoded, others: Iterator[Decoded]) -> Iterator[Decoded]:
    graph, like = av.filter.Graph(), first.frame
    source = graph.add_buffer(width=like.width, height=like.height, format=like.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add(*_FILTER), graph.add("buffersink")).configure()
    waiting: deque[Decoded] = deque()
    for each in chain([first], others, [None]):
        if each:
            waiting.append(each)
        graph.push(each.frame if each else None)
        while waiting:
            try:
                whole = cast(av.VideoFrame, graph.pull())
            except (av.BlockingIOError, av.EOFError):
                break
            fields, ratio = waiting.popleft()
            whole.pts, whole.dts = fields.pts, fields.dts  # The filter halves the unit of time.
            yield Decoded(whole, ratio)
