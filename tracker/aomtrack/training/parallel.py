"""Spreading training over the cores, with results that do not depend on how many there are."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from aomtrack.cores import core_count

Result = TypeVar("Result")
_CHUNK = 64
_MOST_THREADS = 4  # Past this they only queue for the GIL.


@functools.cache
def _threads() -> ThreadPoolExecutor:
    """One pool, because each new thread takes a heap of its own and memory would grow with every round."""
    return ThreadPoolExecutor(min(core_count(), _MOST_THREADS))


def each(job: Callable[[int], Result], count: int) -> list[Result]:
    """[job(0), ..., job(count - 1)], on threads: the kernels and OpenCV release the GIL."""

    def run_chunk(first: int) -> list[Result]:
        return [job(index) for index in range(first, min(first + _CHUNK, count))]

    return [result for chunk in _threads().map(run_chunk, range(0, count, _CHUNK)) for result in chunk]


def each_random(
    job: Callable[[int, np.random.Generator], Result], count: int, random: np.random.Generator
) -> list[Result]:
    """Like `each`, giving every job a generator of its own."""
    seed = int(random.integers(2**63))
    return each(lambda index: job(index, np.random.default_rng((seed, index))), count)
