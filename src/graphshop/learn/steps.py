"""What imitation and PPO share: shuffled batches, and the step that each hands to the training loop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor


class Step(NamedTuple):
    loss: Tensor
    decisions: float  # how many it uses up
    measures: Mapping[str, float]


def batches(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(count), max(1, count // size)) if count else []


def joined(observations: Sequence[np.ndarray]) -> np.ndarray:
    """NumPy copies records field by field, so they are joined as bytes."""
    if observations[0].dtype == object:
        return np.concatenate(observations)
    return np.concatenate([part.view(np.uint8) for part in observations]).view(observations[0].dtype)
