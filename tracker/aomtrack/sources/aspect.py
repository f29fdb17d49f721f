"""The shape of each frame's pixels, which broadcasts change between programmes."""

from fractions import Fraction
from itertools import pairwise

import av
import av.filter

_PROBE_WIDTH = 4096


class PixelAspect:
    """The decoder's own ratio changes some frames early, so the frames are asked until they agree with it."""

    def __init__(self, first: av.VideoFrame, stated: Fraction | None) -> None:
        """`stated` is the container's ratio, which overrides the one that the video starts with."""
        self._first = self._current = _ratio_of(first)
        self.initial = float(stated or self._first)

    def of(self, frame: av.VideoFrame, decoder_ratio: Fraction | None) -> float:
        if abs(self._current - float(decoder_ratio or 1)) > 2 / _PROBE_WIDTH:
            self._current = _ratio_of(frame)
        return self.initial if self._current == self._first else self._current


def _ratio_of(frame: av.VideoFrame) -> float:
    """PyAV does not show a frame's ratio, but the scale filter can turn it into a width."""
    graph = av.filter.Graph()
    nodes = [
        graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)),
        graph.add("crop", "w='min(iw,4)':h='min(ih,4)'"),
        graph.add("setparams", "colorspace=unknown:color_trc=unknown:color_primaries=unknown"),
        graph.add("scale", f"w={_PROBE_WIDTH}*sar:h=2:eval=frame:flags=neighbor"),
        graph.add("buffersink"),
    ]
    for source, target in pairwise(nodes):
        source.link_to(target)
    try:
        graph.push(frame)
        return graph.vpull().width / _PROBE_WIDTH
    except av.FFmpegError:  # A ratio too wild to scale by.
        return 1.0
