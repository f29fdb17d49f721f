"""From a detector's proposals to fitted, verified faces."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Proposal, Region
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.mirror import Mirror
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.landmarks import NOSE_BRIDGE, NOSE_TIP, roll_of
from aomtrack.signals import LEAST_VISIBILITY

_WORTH_FITTING = (-6.5, -1.0)  # The scores that earn a first pass after screening, and a second.
_SAME_PROPOSAL = 0.5  # In rms.
_HEAD = 1.5  # In rms. This near a held face, a proposal is mostly its chin or ear, and gets only one try.
_TURNS_AND_SIZES = np.r_[np.exp(1j * np.radians([45, -45, 100, -100, 180])), 0.78, 1.28]
_LARGER, _FURTHER_BACK = 1.3, 0.5  # The second is a share of the way from the centroid to the nose.
_NEARLY_UPRIGHT = 0.93  # The roll's cosine.
_POSES_FITTED = 3
_INVERTED = 3.0  # In logits. Few faces are upside down, and a forehead under eyes can pass for a masked one.


class Candidate(NamedTuple):
    fit: ScoredFit
    score: float
    """The fit's merit, and the detector's bonus."""


def confirm(
    cascade: CascadeFitter,
    frame: NDArray[np.uint8],
    proposals: Iterable[Proposal],
    taken: Iterable[Region],
    max_rejected: float,
) -> Iterator[Candidate]:
    """The faces among `proposals`, away from those in `taken`, until `max_rejected` fail in a row.

    Doubtful ones come last, the best first, so that none stands in the way of a clearer face.
    """
    held = list(taken)
    taken, tried, doubtful, misses = held.copy(), list[Region](), list[Candidate](), 0
    for proposal in sorted(proposals, key=lambda proposal: -proposal.logit):
        region = proposal.region
        if any(map(region.overlaps, taken)) or any(
            region.distance_to(other) < _SAME_PROPOSAL for other in tried
        ):
            continue
        on_a_head = any(abs(region.centre - centre) < _HEAD * radius for centre, radius in held)
        candidate = settle(cascade, frame, proposal, other_poses=not on_a_head)
        if not candidate or any(map(candidate.fit.seen.overlaps, taken)):
            tried.append(region)
            if (misses := misses + 1) >= max_rejected:
                break
            continue
        misses = 0
        if candidate.score > cascade.thresholds.clear:
            taken.append(candidate.fit.seen)
            yield candidate
        else:
            tried.append(region)
            doubtful.append(candidate)
    for candidate in sorted(doubtful, key=lambda candidate: -candidate.score):
        if not any(map(candidate.fit.seen.overlaps, taken)):
            taken.append(candidate.fit.seen)
            yield candidate


def settle(
    cascade: CascadeFitter, frame: NDArray[np.uint8], proposal: Proposal, *, other_poses: bool = True
) -> Candidate | None:
    """Fit from a proposal, if that leads to a face worth keeping."""
    keep, clear = cascade.thresholds.keep, cascade.thresholds.clear
    bonus, fits = proposal.bonus, [cascade.run(cascade.screening, frame, proposal.start)]
    if other_poses and bonus > 0 and fits[0].logit < clear:
        # The detector is surer of a face than of its pose.
        others = (cascade.run(cascade.screening, frame, start) for start in _other_poses(cascade, proposal))
        fits = sorted([*fits, *others], key=lambda fit: -fit.logit)[:_POSES_FITTED]
    for least in _WORTH_FITTING:
        fits = [cascade.follow(frame, fit.shape) for fit in fits if fit.logit + bonus > least]
    if not fits or not (fit := max(fits, key=lambda fit: fit.merit)).logit > 0:
        return None
    # The verifier has little to go by on a covered face, so the detector's doubt counts for more.
    bonus += (
        min(bonus, 0) * float((fit.visibility[NOSE_BRIDGE[0] :] < LEAST_VISIBILITY).mean()) * (not fit.view)
    )
    score = fit.merit + bonus - _INVERTED * (1 - roll_of(fit.shape).real) ** 2 / 4
    if keep < score < clear:
        # Clutter that passes for a face seldom does so in the mirror too.
        mirror = Mirror(frame, fit.region)
        score += (cascade.follow(mirror.image, mirror.reflect(fit.shape)).merit - fit.merit) / 2
    return Candidate(fit, score) if score > keep else None


def _other_poses(cascade: CascadeFitter, proposal: Proposal) -> NDArray[np.complex128]:
    """Its start at other rolls and sizes, and each view's mean shape at its roll and upright.

    A turned face's front can pass for a smaller face, so side views also start larger and further back.
    """
    offsets, (centre, radius) = proposal.start - proposal.region.centre, proposal.region
    roll = roll_of(offsets)
    rolls = np.array([roll] if roll.real > _NEARLY_UPRIGHT else [roll, 1])
    sides = cascade.view_means[1:]
    views = np.vstack([cascade.view_means, _LARGER * (sides - _FURTHER_BACK * sides[:, [NOSE_TIP]].real)])
    return centre + np.vstack([offsets * _TURNS_AND_SIZES[:, None], *(radius * rolls[:, None, None] * views)])
