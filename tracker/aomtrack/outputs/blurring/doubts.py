"""A second search, for whatever may be a face and was not tracked."""

import math
from collections.abc import Sequence

import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import (
    FACE_WIDTH,
    Proposal,
    Region,
    between_octaves,
    ranked_proposals,
    search_levels,
)
from aomtrack.fitting import cascade_for
from aomtrack.fitting.confirmation import confirm
from aomtrack.frames import checked_frame
from aomtrack.limits import MAX_FRAME_SIDE
from aomtrack.model.file import load_model
from aomtrack.sources.base import Image

_SIDES, _SMALLEST_FACES = (288, 480, 1080, MAX_FRAME_SIDE), (12, 20, 20, MAX_FRAME_SIDE / 54)
"""The smallest face to look for, by the picture's shorter side, in pixels. A small picture costs little."""
_LEAST_LOGIT, _ITS_AREA = 2.5, 250
"""The detector gives nearly every face this much, and clutter once in about thirty such `Tile.area`s."""
_LARGE = 0.5  # Of the shorter side. At that size the detector often takes a whole scene for a face.
_OWN_PART, _OWN_SIZE = 1.5, 2.5
"""In a known face's rms. A proposal this near it, and no larger, is its chin, its ear or its whole head."""
_MAX_REJECTED = 8


class Doubts:
    """It takes the word of either the detector or the verifier, where the tracker needs both."""

    def __init__(self, config: TrackerConfig) -> None:
        model = load_model(config.model)
        self._proposer, self._cascade = proposer_for(model, still=True), cascade_for(model)
        self._min_face = config.min_face or math.inf

    def search(self, image: Image, known: Sequence[Region], *, smallest_too: bool = True) -> list[Region]:
        """The smallest faces take three quarters of the time."""
        frame, found, weaker = checked_frame(image), list(known), []
        height, width, _ = frame.shape
        smallest = min(float(np.interp(min(height, width), _SIDES, _SMALLEST_FACES)), self._min_face)
        for tiles in reversed(search_levels(height, width, smallest)[0 if smallest_too else 1 :]):
            # A larger search gives clutter more chances, so it needs more evidence.
            least = _LEAST_LOGIT + math.log(max(sum(tile.area for tile in tiles) / _ITS_AREA, 1))
            for proposal in ranked_proposals(self._proposer, frame, [*tiles, *between_octaves(tiles, 1 / 2)]):
                if proposal.logit < least or not (region := self._plausible(frame, proposal)):
                    weaker.append(proposal)
                elif not _is_part_of(region, found):
                    found.append(region)
        weaker = [each for each in weaker if not _is_part_of(each.region, found)]
        found += [fit.region for fit, _ in confirm(self._cascade, frame, weaker, found, _MAX_REJECTED)]
        return found[len(known) :]

    def _plausible(self, frame: Image, proposal: Proposal) -> Region | None:
        """A large face has detail enough that the verifier should give it at least even odds."""
        if proposal.region.radius * FACE_WIDTH < _LARGE * min(frame.shape[:2]):
            return proposal.region
        screened = self._cascade.run(self._cascade.screening, frame, proposal.start)
        fit = self._cascade.follow(frame, screened.shape)
        return fit.region if fit.logit > 0 else None


def _is_part_of(region: Region, faces: Sequence[Region]) -> bool:
    return any(
        abs(region.centre - face.centre) < _OWN_PART * face.radius and region.radius < _OWN_SIZE * face.radius
        for face in faces
    )
