"""Evolution strategies for a sparse network, of which only some weights are tuned.

A round tries changes that are the rows of a Hadamard matrix, each against its opposite. Because they are orthogonal,
one weight's effect does not blur the estimate of another's, as it does among a few random changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from graphshop.learn.evolution import damped
from graphshop.learn.settings import Settings
from graphshop.learn.steps import Step

PAIRS = 32  # in a round
LEARNING_RATE = 0.45
_PARTS = 8  # a round's step is taken in parts, so that the learning rate follows its schedule even with few rounds

Change = Mapping[str, np.ndarray]


class Trial(NamedTuple):
    change: Change
    gain: float  # the log of the ratio by which the change beat its opposite
    decisions: int


def orthogonal_changes(scales: Change, rng: np.random.Generator) -> list[Change]:
    """Each weight goes up or down by its scale. With more weights than pairs, some share a column, anew each round."""
    names = sorted(scales)
    sizes = np.concatenate([scales[name].ravel() for name in names])
    (varied,) = np.nonzero(sizes)
    rows = np.zeros((PAIRS, len(sizes)), np.float32)
    columns = hadamard(PAIRS)[:, rng.permutation(len(varied)) % PAIRS]
    rows[:, varied] = columns * rng.choice([-1, 1], len(varied)) * sizes[varied]
    ends = np.cumsum([scales[name].size for name in names])[:-1]
    return [
        {name: part.reshape(scales[name].shape) for name, part in zip(names, np.split(row, ends), strict=True)}
        for row in rows
    ]


def evolve(network: nn.Module, trials: Sequence[Trial], settings: Settings, rng: np.random.Generator) -> Iterator[Step]:
    """Follow the changes, each weighted by its gain. Outliers are damped."""
    gains = np.array([trial.gain for trial in trials])
    spread = float(np.abs(gains).mean())
    shares = (damped(gains) / _PARTS).tolist()
    upwards = {
        name: torch.as_tensor(sum(share * trial.change[name] for share, trial in zip(shares, trials, strict=True)))
        for name in trials[0].change
    }
    for _ in range(_PARTS):
        pull = torch.stack([(network.get_parameter(name) * change).sum() for name, change in upwards.items()]).sum()
        yield Step(-pull, sum(trial.decisions for trial in trials) / _PARTS, {"spread of costs": spread})


class PlainSteps:
    """Gradient descent with no momentum or decay, so that a weight that is not varied stays as it is."""

    def __init__(self, network: nn.Module) -> None:
        self._weights = list(network.parameters())

    def step(self, loss: Tensor, learning_rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._weights, allow_unused=True)
        with torch.no_grad():
            for weight, gradient in zip(self._weights, gradients, strict=True):
                if gradient is not None:
                    weight.sub_(gradient, alpha=learning_rate)

    def state(self) -> dict[str, np.ndarray]:
        return {}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """It keeps nothing from one step to the next."""
