"""The network as a search: keep ever more of the best plan's front, and dispatch the rest with changed weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.front import place_front
from graphshop.dispatch.planning import Planning
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.budget import Budget
from graphshop.runtime.workers import Workers
from graphshop.search.bottleneck.tuning import best_first
from graphshop.search.effort import Effort

_SPREAD = 0.07  # of the changes to the weights of the score
_PARENTS = (0.4, 0.2)  # the weights move so far towards a round's best change, and its second best
_MOST_KEPT = 0.75
_LEAST_PAIRS = 3
_ITERATIONS_PER_PLAN = 4000  # where effort is counted in moves
_OPERATIONS_PER_PLAN = 10  # more plans than this allows gain less than annealing does


@dataclass(frozen=True)
class _Dispatch:
    problem: Problem
    policy: ShopPolicy
    front: np.ndarray
    budget: Budget

    def __call__(self, weights: np.ndarray) -> Solution | None:
        if self.budget.spent:
            return None
        place_front((planning := Planning(self.problem, non_delay=True)).plan, self.front)
        self.policy.with_score_weights(weights).run(planning, self.budget)
        return planning.solution() if planning.complete else None


def rebuild(
    problem: Problem, policy: ShopPolicy, start: Solution, effort: Effort, workers: Workers, seed: int
) -> Iterator[Solution]:
    """Yield each plan that is the best so far."""
    best, weights, rng = start, policy.score_weights, np.random.default_rng(seed)
    pairs = max(_LEAST_PAIRS, effort.lanes(workers) // 2)
    rounds = max(1, len(problem.ops) // _OPERATIONS_PER_PLAN // (2 * pairs))
    for number in range(rounds):
        if effort.spent:
            return
        kept = int(_MOST_KEPT * len(problem.ops) * max(number / rounds, effort.share_used))
        effort.take(2 * pairs * _ITERATIONS_PER_PLAN)
        changes = rng.normal(0, _SPREAD, (pairs, len(weights)))
        changes = np.concatenate([changes, -changes])
        plans = workers.map(
            _Dispatch(problem, policy, best.choice[best.order[:kept]], effort.budget), weights + changes
        )
        ranked = best_first(plans, changes)
        weights = weights + sum(share * change for share, (_, change) in zip(_PARENTS, ranked, strict=False))
        if ranked and ranked[0][0].cost[1:] < best.cost[1:]:
            yield (best := ranked[0][0])
