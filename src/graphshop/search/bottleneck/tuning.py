"""A search whose every step is a whole plan, so that a step gains the same share in a plant of any size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.runtime.budget import Budget
from graphshop.runtime.workers import Workers
from graphshop.search.bottleneck.dispatching import dispatch
from graphshop.search.bottleneck.priorities import EARLIEST_DUE_DATE, STEPS, Congestion, Settings
from graphshop.search.effort import Effort

LEAST_OPERATIONS = 800  # in a smaller shop every rule is quick, and annealing gains more

_GENERATIONS, _PAIRS = 8, 4
_PARENTS = (0.55, 0.3, 0.15)  # the weights of a generation's best in the next one's settings
_ITERATIONS_PER_PLAN = 1000  # where effort is counted in moves
_OPERATIONS_PER_REBUILD = 25
_MOST_KEPT, _REBUILD_STEP = 0.8, 0.6


def best_first(plans: Iterable[Solution | None], tried: np.ndarray) -> list[tuple[Solution, np.ndarray]]:
    """The finished plans, each with its row of `tried`. Broken pins do not count, as they are put right afterwards."""
    finished = ((plan, row) for plan, row in zip(plans, tried, strict=True) if plan)
    return sorted(finished, key=lambda pair: pair[0].cost[1:])


@dataclass(frozen=True)
class _Dispatch:
    problem: Problem
    congestion: Congestion
    budget: Budget
    kept: np.ndarray | None = None

    def __call__(self, settings: np.ndarray) -> Solution | None:
        if self.budget.spent:
            return None
        return dispatch(self.problem, self.congestion.priorities(Settings(*settings)), self.budget, self.kept)


class Tuner:
    """Finds the settings that suit one shop. Each method yields the plans that are worth a look."""

    def __init__(self, problem: Problem, workers: Workers, seed: int) -> None:
        self._problem, self._workers, self._rng = problem, workers, np.random.default_rng(seed)
        self._settings, self._congestion = np.array(Settings()), Congestion(problem)

    def first_plans(self, budget: Budget) -> Iterator[Solution]:
        """By the usual settings; then by due date alone, which is hard to beat where few jobs need be late."""
        tasks = [self._settings, np.array(EARLIEST_DUE_DATE)]
        return filter(None, self._workers.map(_Dispatch(self._problem, self._congestion, budget), tasks))

    def tune(self, start: Solution, effort: Effort) -> Iterator[Solution]:
        """An evolution strategy with mirrored steps. The machines' prices come from `start`."""
        for generation in range(_GENERATIONS):
            if effort.spent:
                return
            if generation == 0:
                self._congestion = Congestion(self._problem, start)
            effort.take(2 * _PAIRS * _ITERATIONS_PER_PLAN)
            steps = self._rng.normal(0, STEPS, (_PAIRS, len(STEPS)))
            tried = self._settings + np.concatenate([steps, -steps])
            plans = self._workers.map(_Dispatch(self._problem, self._congestion, effort.budget), tried)
            if ranked := best_first(plans, tried):
                parents = [settings for _, settings in ranked[: len(_PARENTS)]]
                self._settings = np.average(parents, axis=0, weights=_PARENTS[: len(parents)])
                yield ranked[0][0]

    def rebuild(self, start: Solution, effort: Effort) -> Iterator[Solution]:
        """Keep ever more of the best plan's front, and dispatch the rest anew with slightly different settings."""
        best, count, lanes = start, len(self._problem.ops), effort.lanes(self._workers)
        rounds = count // _OPERATIONS_PER_REBUILD // lanes
        for number in range(rounds):
            if effort.spent:
                return
            effort.take(lanes * _ITERATIONS_PER_PLAN)
            front = best.order[: int(_MOST_KEPT * count * max((number + 1) / rounds, effort.share_used))]
            tried = self._rng.normal(self._settings, _REBUILD_STEP * np.array(STEPS), (lanes, len(STEPS)))
            task = _Dispatch(self._problem, self._congestion, effort.budget, best.choice[front])
            for plan in self._workers.map(task, tried):
                if plan and plan.cost < best.cost:
                    yield (best := plan)
