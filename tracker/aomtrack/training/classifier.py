"""Logistic regression, for the detector and the verifier."""

import numpy as np
import scipy.optimize
import scipy.special
from numpy.typing import NDArray

_ITERATIONS = 45


def learn_classifiers(
    features: NDArray[np.float32],
    signed_weights: NDArray[np.float32],
    ridge: float,
    gates: NDArray[np.float32] | None = None,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Weights (d, k) and biases (k,) of k classifiers on (n, d) features, which are standardised in place.

    signed_weights, (n, k), is positive for a classifier's positives and negative for its negatives.
    With `gates`, (n, k), there is one classifier, whose score is the gated sum of k linear functions.
    """
    centre = features.mean(axis=0)
    features -= centre
    # The square root evens the features' scales only halfway, so that the faintest are still held back most.
    spread = (np.einsum("nd,nd->d", features, features) / len(features) + 1e-8) ** 0.25
    features /= spread
    signs, importance = np.sign(signed_weights), abs(signed_weights) / abs(signed_weights).sum(axis=0)
    count = (signs if gates is None else gates).shape[1]

    def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        solution = flat.reshape(-1, count).astype(np.float32)
        weights, biases = solution[:-1], solution[-1]
        scores = features @ weights + biases
        margins = signs * (scores if gates is None else (scores * gates).sum(axis=1, keepdims=True))
        slopes = -importance * signs * scipy.special.expit(-margins) * (1 if gates is None else gates)
        loss = (importance * np.logaddexp(0, -margins)).sum(dtype=np.float64) + ridge / 2 * (weights**2).sum()
        gradient = np.vstack([(slopes.T @ features).T + ridge * weights, slopes.sum(axis=0)])
        return float(loss), gradient.astype(np.float64).ravel()

    start = np.zeros((features.shape[1] + 1) * count)
    result = scipy.optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}
    )
    solution = result.x.reshape(-1, count).astype(np.float32)
    weights = solution[:-1] / spread[:, None]
    return weights, solution[-1] - centre @ weights
