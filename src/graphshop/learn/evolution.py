"""Antithetic evolution strategies (Salimans et al. 2017). They tune the greedy policy's true cost, with no labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import nn

from graphshop.learn.settings import Settings
from graphshop.learn.steps import Step

LEARNING_RATE = 2e-3

# From policies and the seed of a case to each policy's cost on it, and the number of decisions that they took.
Costs = Callable[[Sequence[Any], int], tuple[list[float], int]]


class Evolvable(Protocol):
    """A dataclass that holds weights by name, as a `PolicyFile` does."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def tensors(self) -> Mapping[str, np.ndarray]: ...


AnyEvolvable = TypeVar("AnyEvolvable", bound=Evolvable)


class Perturbation(NamedTuple):
    seed: int
    gain: float  # the log of the ratio by which the change beat its opposite
    decisions: int


@dataclass(frozen=True)
class AntitheticPair:
    """A random change of all weights against its opposite, on one case."""

    policy: Evolvable
    spread: float
    costs: Costs

    def __call__(self, seed: int) -> Perturbation:
        change = direction(seed, self.policy.tensors)
        (plus, minus), decisions = self.costs(both_ways(self.policy, change, self.spread), seed)
        return Perturbation(seed, float(np.log(minus / plus)), decisions)


def both_ways(policy: AnyEvolvable, change: Mapping[str, np.ndarray], spread: float) -> list[AnyEvolvable]:
    """The policy with the change, and with its opposite."""
    tensors = policy.tensors
    return [
        replace(policy, tensors={**tensors, **{name: tensors[name] + step * change[name] for name in change}})
        for step in (spread, -spread)
    ]


def damped(gains: np.ndarray) -> np.ndarray:
    """The weight of each change in a step, so that outliers count for less."""
    return np.tanh(gains / (1.5 * np.abs(gains).mean() + 1e-12)) / len(gains) ** 0.5


def direction(seed: int, like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    rng = np.random.default_rng([seed, 1])
    return {name: (rng.random(like[name].shape, np.float32) - 0.5) * 12**0.5 for name in sorted(like)}


def ascent(perturbations: Sequence[Perturbation], like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The changes, each weighted by its gain. Outliers are damped, and entries are about 1 in size."""
    gains = damped(np.array([perturbation.gain for perturbation in perturbations]))
    total = {name: np.zeros_like(tensor) for name, tensor in like.items()}
    for perturbation, gain in zip(perturbations, gains.tolist(), strict=True):
        for name, change in direction(perturbation.seed, like).items():
            total[name] += gain * change
    return total


def evolve(
    network: nn.Module, perturbations: Sequence[Perturbation], settings: Settings, rng: np.random.Generator
) -> Iterator[Step]:
    upwards = ascent(perturbations, {name: tensor.numpy() for name, tensor in network.state_dict().items()})
    pulls = [(weight * torch.as_tensor(upwards[name])).sum() for name, weight in network.named_parameters()]
    spread = float(np.mean([abs(perturbation.gain) for perturbation in perturbations]))
    yield Step(
        -torch.stack(pulls).sum(),
        sum(perturbation.decisions for perturbation in perturbations),
        {"spread of costs": spread},
    )
