"""Gradient descent with JAX: what the stages, the verifier and the detector share."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax

Weights = Any
"""A tree of arrays."""

_WARM_UP = 0.02  # Of a phase.

# Otherwise all threads share one queue, and each of the stages' short steps waits for one of the detector's.
jax.config.update("jax_cpu_enable_async_dispatch", False)


class Learner:
    """Holds weights and an optimiser's state. `loss(weights, *batch)` returns the loss and a by-product."""

    def __init__(
        self, weights: Weights, loss: Callable[..., Any], optimiser: optax.GradientTransformation
    ) -> None:
        self.state = weights, optimiser.init(weights)

        def step(state: Any, rate: float, *batch: Any) -> Any:
            weights, moments = state
            gradients, by_product = jax.grad(loss, has_aux=True)(weights, *batch)
            updates, moments = optimiser.update(gradients, moments, weights)
            return (
                jax.tree.map(lambda weight, update: weight + rate * update, weights, updates),
                moments,
            ), by_product

        self._step = jax.jit(step, donate_argnums=0)

    @property
    def weights(self) -> Weights:
        return jax.tree.map(np.array, self.state[0])

    def step(self, share: float, *batch: Any) -> Any:
        """One step, this share of the way through a phase: the rate rises briefly, and then falls to zero."""
        rate = np.float32(min(0.05 + share / _WARM_UP, 1 - share))
        self.state, by_product = self._step(self.state, rate, *batch)
        return by_product

    def arrays(self) -> list[np.ndarray]:
        return [np.array(leaf) for leaf in jax.tree.leaves(self.state)]

    def restore(self, arrays: list[np.ndarray]) -> None:
        self.state = jax.tree.unflatten(
            jax.tree.structure(self.state), [jax.numpy.array(array) for array in arrays]
        )
