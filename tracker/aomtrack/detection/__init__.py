"""Detection proposes where faces may be. `aomtrack.fitting` decides."""

import functools
import os

from aomtrack.detection.network import NetworkProposer
from aomtrack.detection.proposals import Proposer
from aomtrack.detection.yunet import YuNetProposer
from aomtrack.model.model import Model

_LEAST_LOGIT, _LEAST_LOGIT_IN_STILLS = -2.0, -2.5


def proposer_for(
    model: Model, yunet: str | os.PathLike[str] | None = None, *, still: bool = False
) -> Proposer:
    """The model's own detector, or YuNet if its file is given. For a `still` it proposes more."""
    if yunet is not None:
        return YuNetProposer(yunet, model.cascade.shape)
    return _own_proposer(model, still)


@functools.lru_cache(maxsize=8)
def _own_proposer(model: Model, still: bool) -> Proposer:
    return NetworkProposer(model.detector, _LEAST_LOGIT_IN_STILLS if still else _LEAST_LOGIT)
