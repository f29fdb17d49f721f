"""Learning the stages that only still images run. They give up no precision for steadiness or speed."""

from collections.abc import Sequence

import numpy as np

from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.kernels.fit import NO_FINISH
from aomtrack.model.cascade import Cascade
from aomtrack.model.layout import BOTH
from aomtrack.model.model import Model
from aomtrack.training.examples import Example
from aomtrack.training.networks import DENSE, Architecture
from aomtrack.training.stages import BATCH, Batch, StageLearner
from aomtrack.training.starts import next_starts, recovered, rough_starts

_ARCHITECTURES = (
    Architecture(DENSE, (34,), rank=12, gates=128, parities=BOTH),
    Architecture(DENSE, (56,), rank=12, gates=64, parities=BOTH),
)
_ERRORS = 0.045, 0.035
_SAMPLES = 512


def learn_refinement(
    model: Model, copies: Sequence[Example], steps: int, random: np.random.Generator
) -> Cascade:
    """The model's cascade, with a refinement route that leaves the tracking route after its first stage."""
    cascade, fitter, samples = model.cascade, CascadeFitter(model), Batch.of(copies[:_SAMPLES])
    shape, first = cascade.shape, fitter.tracking._replace(route=cascade.tracking[:1], iterations=NO_FINISH)
    stages = [
        StageLearner(shape, *each, samples, random) for each in zip(_ARCHITECTURES, _ERRORS, strict=True)
    ]
    truths = np.array([copy.shape for copy in copies])
    starts = rough_starts(shape, truths, random, (0.5, 1))
    fits = np.array(
        [
            fitter.run(fitter.screening, copy.frame, start).shape
            for copy, start in zip(copies, starts, strict=True)
        ]
    )
    fits = recovered(shape, fits, truths, 0.3, random)
    for share in np.linspace(0, 1, steps, endpoint=False):
        indices = random.integers(len(copies), size=BATCH)
        chosen, starts = [copies[index] for index in indices], next_starts(shape, fits[indices], random)
        shapes = np.array(
            [fitter.run(first, copy.frame, start).shape for copy, start in zip(chosen, starts, strict=True)]
        )
        batch = Batch.of(chosen)
        for stage in stages:
            shapes = stage.learn(batch, shapes, share)
    route = np.r_[first.route, len(cascade.stages) + np.arange(len(stages))].astype(np.int32)
    return cascade._replace(stages=(*cascade.stages, *(stage.export() for stage in stages)), refinement=route)
