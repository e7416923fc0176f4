"""What imitation and PPO share: shuffled batches, and the step that each hands to the training loop."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor


class Step(NamedTuple):
    loss: Tensor
    decisions: float  # how many it uses up
    measures: Mapping[str, float]


def batches(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(count), max(1, count // size)) if count else []
