"""Annealing on machine sequences, where a move retimes only what it changes. For shops with nothing but machines."""

import numpy as np

from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution, decode
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.randomness import uniform
from graphshop.runtime.records import record, table
from graphshop.search.anneal.proposals import HURRIED, THOROUGH, Chances, propose
from graphshop.search.anneal.status import limits_decide, tolerance
from graphshop.search.anneal.timetable import Timetable, begin_edits, latest_end, open_timetable, retime, undo

_NOTED_PER_STEP = 30  # operations; keeping the best solution copies them all, so a large shop does it less often

BEST = record(op="i8", option="i8", hold="i8")


class SequenceAnnealer:
    heat, polish = 1.0, 0.04
    chances = THOROUGH

    def __init__(self, problem: Problem, status: np.ndarray, random: np.ndarray, previous: np.ndarray) -> None:
        self._problem, self._status, self._random, self._previous = problem, status, random, previous
        self._best, self._since_noted = table(BEST, len(problem.ops)), np.zeros(1, np.int64)

    def begin(self, solution: Solution) -> None:
        self._timetable = open_timetable(self._problem, solution, self._previous)

    def advance(self, steps: int) -> bool:
        room = self._timetable, self._status, self._best, self._since_noted
        return _anneal(self._problem, *room, self.chances, self._random, steps)

    def best(self) -> Solution:
        self.advance(0)
        self._problem.ops["hold"] = self._best["hold"]
        return decode(self._problem, self._best["op"], self._best["option"])


class HurriedAnnealer(SequenceAnnealer):
    """For the tardiness or flow time of a plan that is too large for the time given."""

    chances = HURRIED


@kernel
def _anneal(
    problem: Problem,
    timetable: Timetable,
    status: np.ndarray,
    best: np.ndarray,
    since_noted: np.ndarray,
    chances: Chances,
    random: np.ndarray,
    steps: int,
) -> bool:
    """Return whether the best value has reached the bound. With no steps, only note the current solution.

    The clock decides where one call ends and the next begins, so nothing is noted there: a run would not repeat.
    """
    state, totals = status[0], timetable.totals[0]
    if steps == 0:
        _note(problem, timetable, status, best)
    energy = _energy(problem, timetable, status)
    for _ in range(steps):
        if state.broken == state.breach == 0 and state.value <= state.bound:
            break
        since_noted[0] += 1
        begin_edits(timetable)
        propose(problem, timetable, chances, random)
        if totals.edits == 0:
            continue
        allowance = -state.temperature * np.log(uniform(random))
        timed = retime(problem, timetable, (0.0 if state.polishing else allowance) + state.margin, chances.most_delayed)
        worse_value = state.polishing and totals.cost > totals.cost_before + tolerance(totals.cost_before)
        ticks = allowance / problem.mean_price
        verdict = limits_decide(totals.broken, totals.broken_before, totals.breach, totals.breach_before, ticks)
        too_dear = not timed or worse_value or _energy(problem, timetable, status) > energy + allowance
        if not timed or verdict < 0 or (verdict == 0 and too_dear):
            undo(problem, timetable)
            continue
        energy = _energy(problem, timetable, status)
        at_bound = totals.cost <= state.bound and not problem.makespan
        if since_noted[0] >= len(best) // _NOTED_PER_STEP or at_bound or verdict > 0:
            _note(problem, timetable, status, best)
            since_noted[0] = 0
    return state.broken == state.breach == 0 and state.value <= state.bound


@helper
def _energy(problem: Problem, timetable: Timetable, status: np.ndarray) -> float:
    """What is cooled. A slight pull on all jobs' ends gives a slope where the objective is flat."""
    totals = timetable.totals[0]
    finish = latest_end(timetable) if problem.makespan or status[0].polishing else 0
    return totals.cost + finish + status[0].guide * totals.ends


@kernel
def _note(problem: Problem, timetable: Timetable, status: np.ndarray, best: np.ndarray) -> None:
    """Keep the current solution if it is the best so far."""
    state, value = status[0], timetable.totals[0].cost + (latest_end(timetable) if problem.makespan else 0)
    limits, margin = (timetable.totals[0].broken, timetable.totals[0].breach), tolerance(value)
    better = value < state.value - margin or (value < state.value + margin and latest_end(timetable) < state.finish)
    if limits < (state.broken, state.breach) or (limits == (state.broken, state.breach) and better):
        state.broken, state.breach = limits
        state.value, state.finish = value, latest_end(timetable)
        for index in range(len(best)):
            row = best[index]
            row.op, row.option, row.hold = (
                timetable.order[index],
                timetable.nodes[index].option,
                problem.ops[index].hold,
            )
