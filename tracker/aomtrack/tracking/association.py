"""Who is who: one assignment of faces to people, by the same-person score."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment


def assign(scores: NDArray[np.float64]) -> dict[int, int]:
    """The likeliest person for each face, given (faces, people) log odds that the two are the same.

    No person gets two faces. A face is left out if it is more likely to be someone new.
    """
    faces, people = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    pairs = zip(faces.tolist(), people.tolist(), strict=True)
    return {face: person for face, person in pairs if scores[face, person] > 0}
