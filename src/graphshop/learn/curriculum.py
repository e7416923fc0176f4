"""What a policy is trained and validated on. Each kind of case has a subclass, in a file of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.learn.agent import Agent
from graphshop.learn.episodes import Sampler
from graphshop.learn.evolution import AntitheticPair, Costs
from graphshop.learn.rollouts import Group, PlanRollouts
from graphshop.learn.settings import Settings
from graphshop.learn.teacher import Demonstration
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.workers import Workers

VALIDATION_SEED = 2**62  # training draws its seeds from below this


class Curriculum(ABC):
    tasks_per_round: int
    # These go to the workers, and so are plain functions.
    _begin: Callable[[int], Rollout]
    _costs: Costs

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        """Do what must come before a method, yielding the share done. What is put in `kept` survives a resume."""
        return iter(())

    def experience(self, method: str, policy: PolicyFile) -> Callable[[int], Any]:
        """A task for the workers: from a seed to a `Demonstration`, an `Episode`, a `Group` or a `Perturbation`."""
        if method == "evolution":
            return AntitheticPair(policy, self._settings.spread, self._costs)
        if method == "imitation":
            return self._teacher(Agent(policy))
        return self._rollouts(Agent(policy)) if self._settings.rollouts > 1 else Sampler(self._begin, Agent(policy))

    def gather(self, method: str, policy: PolicyFile, pool: Workers, rng: np.random.Generator) -> list[Any]:
        """The experience of one round."""
        tasks = max(1, self.tasks_per_round // self._settings.rollouts) if method == "ppo" else self.tasks_per_round
        return list(pool.map(self.experience(method, policy), rng.integers(2**62, size=tasks).tolist()))

    @abstractmethod
    def validate(self, policy: PolicyFile) -> float:
        """The greedy policy's cost over the best rule's, on cases that take no part in training."""

    def _rollouts(self, agent: Agent) -> Callable[[int], Group]:
        return PlanRollouts(self._begin, agent, self._settings)

    @abstractmethod
    def _teacher(self, agent: Agent) -> Callable[[int], Demonstration]: ...
