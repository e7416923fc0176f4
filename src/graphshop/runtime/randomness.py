"""Random numbers for kernels, from explicit state, so that threads never share a stream (SplitMix64)."""

import numpy as np

from graphshop.runtime.compiling import helper


def random_state(*seeds: int) -> np.ndarray:
    """The state of a stream of its own for each list of seeds."""
    return np.random.SeedSequence([seed % 2**64 for seed in seeds]).generate_state(1, np.uint64)


@helper
def uniform(state: np.ndarray) -> float:
    """A number strictly between 0 and 1."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@helper
def below(state: np.ndarray, count: int) -> int:
    """A whole number from 0 to count - 1."""
    return int(uniform(state) * count)
