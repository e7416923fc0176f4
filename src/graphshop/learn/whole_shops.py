"""Training a policy to plan whole shops."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from graphshop.dispatch.planning import Planning, roll_out
from graphshop.dispatch.rules import every_rule
from graphshop.engine.problem import Problem
from graphshop.learn.agent import Agent, fastest_scorer
from graphshop.learn.curriculum import VALIDATION_SEED, Curriculum
from graphshop.learn.settings import Settings
from graphshop.learn.shops import Source, open_source
from graphshop.learn.teacher import SearchTeacher
from graphshop.policy.policy_file import Design, PolicyFile

_VALIDATION_SHOPS = 40
_EVOLUTION_SHOPS = 1500  # they are used again and again, since making one costs as much as planning it twice


class WholeShops(Curriculum):
    def __init__(self, settings: Settings, design: Design) -> None:
        super().__init__(settings)
        self._source = source = open_source(settings, design)
        self._begin = partial(_planning, source, design.for_real_shops)
        self._costs = partial(_costs_of_plans, source)
        shops = [source.draw(VALIDATION_SEED + number) for number in range(_VALIDATION_SHOPS)]
        self._mean_operations = float(np.mean([len(shop.ops) for shop in shops]))
        self.tasks_per_round = max(2, round(settings.round_size / self._mean_operations))
        self._validation = shops
        self._by_rules = self._total(lambda shop: min(roll_out(shop, rule).cost.value for rule in every_rule(shop)))

    def validate(self, policy: PolicyFile) -> float:
        scorer = fastest_scorer(policy)
        return (1 + self._total(lambda shop: roll_out(shop, scorer).cost.value)) / (1 + self._by_rules)

    def _total(self, cost: Callable[[Problem], float]) -> float:
        """Over the validation shops. A folder's may be drawn many times, but each is planned only once."""
        distinct = {id(shop): shop for shop in self._validation}
        costs = {key: cost(shop) for key, shop in distinct.items()}
        return sum(costs[id(shop)] for shop in self._validation)

    def _teacher(self, agent: Agent) -> SearchTeacher:
        return SearchTeacher(self._source, agent, self._settings.teacher_effort)


def _planning(source: Source, non_delay: bool, seed: int) -> Planning:
    return Planning(source.draw(seed), non_delay=non_delay)


@lru_cache(_EVOLUTION_SHOPS)
def _drawn(source: Source, seed: int) -> Problem:
    return source.draw(2**61 + seed)


def _costs_of_plans(source: Source, policies: Sequence[PolicyFile], seed: int) -> tuple[list[float], int]:
    problem = _drawn(source, seed % _EVOLUTION_SHOPS)
    # Without this offset, the ratio of two small costs could be huge.
    offset = problem.mean_span * problem.mean_price * (1 if problem.makespan else len(problem.jobs))
    costs = [roll_out(problem, fastest_scorer(policy)).cost.value + offset for policy in policies]
    return costs, len(policies) * len(problem.ops)
