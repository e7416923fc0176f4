"""What a policy is trained on: where its experience comes from, and how it is examined."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np

from graphshop.dispatch.policy import CompiledPolicy
from graphshop.dispatch.policy_file import PolicyFile
from graphshop.dispatch.rules import every_rule
from graphshop.dispatch.scorer import roll_out
from graphshop.learn.agent import Agent
from graphshop.learn.evolution import Contest
from graphshop.learn.explorer import Explorer
from graphshop.learn.settings import Settings
from graphshop.learn.shops import Source, open_source
from graphshop.learn.teacher import Teacher
from graphshop.runtime.workers import Workers
from graphshop.shop.arrays import ShopArrays

_EXAM_SEED = 2**62  # training draws its seeds from below this
_EXAM_SHOPS = 40
_DUEL_SHOPS = 1500  # they are used again and again, since making one costs as much as a duel on it


class Course(Protocol):
    tasks_per_round: int

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        """Do what must come before a method, yielding the share done. What is put in `kept` survives a resume."""

    def experience(self, method: str, policy: PolicyFile) -> Callable[[int], Any]:
        """A task for the workers: from a seed to a `Lesson` for imitation, an `Episode` for PPO, or a `Duel`."""

    def examine(self, policy: PolicyFile) -> float:
        """The greedy policy's cost over the best rule's."""


class WholeShops:
    """Planning shops that are known in full. Generated shops of the exam take no part in training."""

    def __init__(self, settings: Settings) -> None:
        self._effort, self._spread = settings.teacher_effort, settings.spread
        self._source = open_source(settings.shops, settings.objective, settings.jobs, settings.machines)
        shops = [self._source.draw(_EXAM_SEED + number) for number in range(_EXAM_SHOPS)]
        size = float(np.mean([len(shop.ops) for shop in shops]))
        self.tasks_per_round = max(2, round(settings.round_size / size))
        self._exam = shops[: self.tasks_per_round]
        self._by_rules = [min(roll_out(shop, rule).cost.value for rule in every_rule(shop)) for shop in self._exam]

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        return iter(())

    def experience(self, method: str, policy: PolicyFile) -> Callable[[int], Any]:
        if method == "evolution":
            return Contest(policy, self._spread, partial(_duel, self._source))
        agent = Agent(policy)
        return Explorer(self._source, agent) if method == "ppo" else Teacher(self._source, agent, self._effort)

    def examine(self, policy: PolicyFile) -> float:
        agent = Agent(policy)
        return (1 + sum(roll_out(shop, agent).cost.value for shop in self._exam)) / (1 + sum(self._by_rules))


@lru_cache(_DUEL_SHOPS)
def _drawn(source: Source, seed: int) -> ShopArrays:
    return source.draw(2**61 + seed)


def _duel(source: Source, policies: Sequence[PolicyFile], seed: int) -> tuple[list[float], int]:
    shop = _drawn(source, seed % _DUEL_SHOPS)
    scorers = (CompiledPolicy(policy) if policy.design.compiled else Agent(policy) for policy in policies)
    floor = (
        shop.mean_span * shop.mean_price * (1 if shop.makespan else len(shop.jobs))
    )  # keeps ratios of small costs tame
    return [roll_out(shop, scorer).cost.value + floor for scorer in scorers], len(policies) * len(shop.ops)
