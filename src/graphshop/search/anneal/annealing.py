"""Simulated annealing, for every objective and every kind of shop."""

from typing import NamedTuple, Protocol

import numpy as np

from graphshop.engine.cost import Cost
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.runtime.budget import Budget
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import table
from graphshop.search.anneal.on_jobs.annealer import JobAnnealer, suits
from graphshop.search.anneal.on_list import ListAnnealer
from graphshop.search.anneal.on_sequences import HurriedAnnealer, SequenceAnnealer
from graphshop.search.anneal.previous import previous_table
from graphshop.search.anneal.status import STATUS
from graphshop.shop.calendar import FOREVER

_HOT, _COLD = 2.0, 0.25  # in what it costs when an average job ends one average operation later
_GUIDE = 0.12  # the pull on each job's end, against the temperature
_FULL_RUN = 300  # iterations for each operation; a shorter run cannot recover from as much heat
_MAKESPAN_HEAT = 0.04  # one tick of makespan is all that a move can gain, where several jobs' tardiness can add up
_MARGIN = 0.5  # by which a move's first effects must be too dear to drop it unfinished; in the units of _HOT
LONG_RUN = 1000  # iterations for each operation; from here on it pays to move whole jobs, where the shop allows
_LARGE, _HURRIED_RUN = 500, 150  # operations; and iterations for each, below which cheap moves gain more
_MOVES_PER_SECOND = 100_000
_STAGES = 100  # the temperature falls at least this often


class Annealed(NamedTuple):
    solution: Solution
    holds: np.ndarray  # which a replan changes
    charged: float  # the objective, plus the price of what moved
    breach: int = 0  # of freezes and deadlines

    @property
    def rank(self) -> tuple[int, int, float, Cost]:
        """Lower is better."""
        return self.solution.cost.broken, self.breach, round(self.charged, 2), self.solution.cost


class Annealer(Protocol):
    """A way to hold a solution and to change it. It reads the temperature from the status that it was made with."""

    heat: float  # the temperature that suits it, against the usual one
    polish: float  # the last share of a run, which goes to finishing sooner at the same value

    def begin(self, solution: Solution) -> None: ...

    def advance(self, steps: int) -> bool:
        """Try so many moves. Return whether the best value has reached the bound."""

    def best(self) -> Solution: ...


def anneal(
    problem: Problem,
    start: Solution,
    *,
    iterations: float,
    seed: int,
    bound: float = 0,
    budget: Budget | None = None,
    heat: float = 1.0,
    previous: np.ndarray | None = None,
) -> Annealed:
    """Cool from `heat` times the usual temperature over the iterations or the budget, whichever ends first.

    `previous` is a table of `PREVIOUS`. With no iterations, the result only says how the start ranks.
    """
    budget = (budget or Budget()).part(1)
    problem = problem._replace(ops=problem.ops.copy())
    count = len(problem.ops)
    status = table(STATUS, 1, guide=0.1 / len(problem.jobs), bound=bound, broken=FOREVER, value=np.inf)
    unit = problem.mean_span * (_MAKESPAN_HEAT if problem.makespan else problem.mean_price)
    # A move that mends a pin is worth any delay, so then each is followed to its end.
    status["margin"] = np.inf if start.cost.broken else _MARGIN * problem.mean_span * problem.mean_price
    done, stage = 0, max(1, int(min(iterations / _STAGES, 10 * count, 5000)))
    # The makespan hangs on one long path, and pins and a replan's prices on any operation: those need all moves.
    may_hurry = count >= _LARGE and previous is None and not (problem.makespan or start.cost.broken)
    hurried = may_hurry and min(iterations, budget.left * _MOVES_PER_SECOND) < _HURRIED_RUN * count
    kind = ListAnnealer if problem.resources else HurriedAnnealer if hurried else SequenceAnnealer
    by_jobs = previous is None and iterations >= LONG_RUN * count and suits(problem)
    arguments = problem, status, random_state(seed), previous_table() if previous is None else previous
    annealer: Annealer = JobAnnealer(*arguments[:3]) if by_jobs else kind(*arguments)
    annealer.begin(start)

    while not (at_bound := annealer.advance(0)) and not budget.spent and iterations:
        progress = max(done / iterations, budget.share_used) / (1 - annealer.polish)
        if progress >= 1:
            break
        expected = min(iterations, done / max(budget.share_used, 1e-12))
        hot = heat * annealer.heat * _HOT * min(1.0, expected / count / _FULL_RUN) + 1e-9
        # The last fifth cools far below the rest, to settle in the valley that has been found.
        cold = min(annealer.heat * _COLD, hot / 8) * (0.1 ** (5 * progress - 4) if progress > 0.8 else 1)
        status["temperature"] = unit * hot * (cold / hot) ** min(1.0, progress / 0.8)
        if not problem.makespan:
            status["guide"] = _GUIDE * status["temperature"] / problem.mean_span
        budget.run(annealer.advance, stage, first=1 + 10_000 // count)
        done += stage  # even if the bound ended it early, as the steps taken until then depend on the clock
    if not problem.makespan and iterations:
        best, share = annealer.best(), annealer.polish
        annealer = kind(*arguments) if by_jobs else annealer
        annealer.begin(best)
        if by_jobs:
            annealer.advance(0)  # moving jobs leaves no best solution in the status, so this notes it
        status["polishing"], status["guide"], status["bound"] = True, 0.1 / len(problem.jobs), -1
        status["temperature"] = 0.02 * problem.mean_span
        budget.run(annealer.advance, int(min(iterations - done, 500 * count) if at_bound else done * share))
    return Annealed(annealer.best(), problem.ops["hold"], float(status["value"][0]), int(status["breach"][0]))
