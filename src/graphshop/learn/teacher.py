"""Labels for imitation: the search improves the policy's own plan, and each candidate is judged against the result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.planning import Planning, roll_out
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.learn.agent import Agent, Observer
from graphshop.learn.shops import Source
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import table
from graphshop.search.anneal.annealing import anneal
from graphshop.search.anneal.previous import PREVIOUS
from graphshop.search.anneal.timetable import Timetable, begin_edits, edit, latest_end, open_timetable, retime, undo
from graphshop.search.plain.tabu import tabu_search

_TABU_EFFORT, _ANNEALING_EFFORT = 30, 100


class Demonstration(NamedTuple):
    seen: np.ndarray
    taken: np.ndarray  # the teacher's candidate
    regrets: np.ndarray  # what each candidate would add to the teacher's cost, in mean operations
    ratio: float | None  # the policy's cost over the teacher's


@dataclass(frozen=True)
class SearchTeacher:
    source: Source
    agent: Agent
    effort: int | None

    def __call__(self, seed: int) -> Demonstration:
        problem = self.source.draw(seed)
        own = roll_out(problem, self.agent)
        if problem.makespan and problem.plain:
            better = tabu_search(problem, own, iterations=(self.effort or _TABU_EFFORT) * len(problem.ops), seed=seed)
        else:
            iterations = (self.effort or _ANNEALING_EFFORT) * len(problem.ops)
            better = anneal(problem, own, iterations=iterations, seed=seed).solution
        unit = problem.mean_span * problem.mean_price
        return Demonstration(
            *_follow(problem, better, self.agent), (own.cost.value + unit) / (better.cost.value + unit)
        )


def _follow(problem: Problem, solution: Solution, agent: Agent) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dispatch as near to the solution as the candidates allow."""
    planning, timetable = Planning(problem), open_timetable(problem, solution, table(PREVIOUS, 0))
    observer, taken = Observer(agent, planning.plan, room=len(problem.ops)), list[int]()
    regrets = np.zeros((len(problem.ops), MAX_CANDIDATES), np.float32)
    last_placed, followed = len(problem.ops) + np.arange(len(problem.machines)), 0
    while planning.next_decision():
        observer.observe(planning.plan)
        observer.keep()
        candidate, followed = _judge(planning.plan, timetable, last_placed, followed, regrets[len(taken)])
        taken.append(candidate)
        planning.take(candidate)
    return observer.kept, np.array(taken, np.int64), regrets[: len(taken)] / (problem.mean_span * problem.mean_price)


@kernel
def _judge(
    plan: PartialPlan, timetable: Timetable, last_placed: np.ndarray, followed: int, regrets: np.ndarray
) -> tuple[int, int]:
    """Bring the timetable in line with what has been placed, then try each candidate next on its machine."""
    problem, placed = plan.problem, plan.status[0].placed
    for op in plan.order[followed:placed]:
        _put_next(problem, timetable, last_placed, plan.choice[op])
        last_placed[problem.options[plan.choice[op]].machine] = op
    cost, best, least = _cost(problem, timetable), 0, np.inf
    for candidate in range(plan.decision.header[0].count):
        _put_next(problem, timetable, last_placed, plan.decision.options[candidate])
        regrets[candidate] = _cost(problem, timetable) - cost
        rank = regrets[candidate] if timetable.totals[0].edits else -np.inf
        if rank < least:
            best, least = candidate, rank
        undo(problem, timetable)
    return best, placed


@helper
def _put_next(problem: Problem, timetable: Timetable, last_placed: np.ndarray, option: int) -> None:
    choice = problem.options[option]
    begin_edits(timetable)
    edit(problem, timetable, choice.op, last_placed[choice.machine], option, problem.ops[choice.op].hold)
    retime(problem, timetable, np.inf, np.inf)


@helper
def _cost(problem: Problem, timetable: Timetable) -> float:
    return timetable.totals[0].cost + (latest_end(timetable) if problem.makespan else 0)
