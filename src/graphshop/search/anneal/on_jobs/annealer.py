"""Iterated greedy search: take a few jobs out, put them back one by one, and swap neighbours while that helps."""

from typing import NamedTuple

import numpy as np

from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution, best_of, decode
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.randomness import below, uniform
from graphshop.runtime.records import record, table
from graphshop.search.anneal.on_jobs.insertion import insert_job
from graphshop.search.anneal.on_jobs.paths import COMPLETION, Paths, open_paths, rewind
from graphshop.search.anneal.on_jobs.swaps import sweep
from graphshop.search.constraints import lengths_of

_MOST_JOBS, _MOST_OPERATIONS = 64, 1000
_ROUNDS_PER_PASS = 4  # so many rounds take about as long as one move for each operation does in the other annealers

_MOST_TAKEN, _DRAWS = 4, 3  # each further job is the one of so many that ends nearest to the first
_AT_ONCE = 0.5  # the chance that a job is put back as early as it pays, and not near where another one was
_STRETCH, _JITTER = 1.3, 0.6  # in the job's own work: how long it is expected to take, and by how much it may shift
_MOST_SWEEPS, _HOPELESS = 6, 3.0  # sweeps stop early at a cost so many temperatures too high
_TOLERANCE = 0.2  # of a swap, in what it costs when an average job ends one average operation later

JOB = record(first_op="i8", end_op="i8", work="f8", price="f8", completion="f8", taken="?")
COSTS = record(current="f8", best="f8", tolerance="f8")


class Search(NamedTuple):
    paths: Paths
    jobs: np.ndarray
    current: np.ndarray
    best: np.ndarray
    taken: np.ndarray
    trial: np.ndarray
    costs: np.ndarray  # one record


def suits(problem: Problem) -> bool:
    small = len(problem.jobs) <= _MOST_JOBS and len(problem.ops) <= _MOST_OPERATIONS
    return small and not (problem.makespan or problem.flexible or problem.ops["hold"].any()) and problem.plain


class JobAnnealer:
    heat, polish = 2.0, 0.02

    def __init__(self, problem: Problem, status: np.ndarray, random: np.ndarray) -> None:
        self._problem, self._status, self._random, self._remainder = problem, status, random, 0
        # The paths count no lateness from before now.
        self._overdue = float(problem.jobs["price"] @ np.maximum(0, -problem.jobs["target"]))

    def begin(self, solution: Solution) -> None:
        problem, given, paths = self._problem, self._problem.jobs, open_paths(self._problem, solution)
        jobs = table(JOB, len(given), first_op=given["first_op"], end_op=given["end_op"])
        jobs["work"] = np.add.reduceat(lengths_of(problem) + problem.ops["lag"], given["first_op"])
        jobs["price"] = np.maximum(given["price"], 0.1 * problem.mean_price)
        costs = table(COSTS, 1, current=np.inf, tolerance=_TOLERANCE * problem.mean_span * problem.mean_price)
        taken = np.zeros(min(_MOST_TAKEN, len(jobs)), np.int64)
        self._start = solution
        self._search = Search(paths, jobs, paths.order.copy(), paths.order.copy(), taken, paths.fronts.copy(), costs)

    def advance(self, steps: int) -> bool:
        # In whole numbers, since rounding errors would make the rounds depend on how the clock slices the steps.
        rounds, self._remainder = divmod(self._remainder + steps * _ROUNDS_PER_PASS, len(self._problem.ops))
        state = self._status[0]
        return _anneal(self._search, state["temperature"], state["bound"] - self._overdue, self._random, rounds)

    def best(self) -> Solution:
        return best_of([self._start, decode(self._problem, self._search.best, self._start.choice)])


@kernel
def _anneal(search: Search, temperature: float, bound: float, random: np.ndarray, rounds: int) -> bool:
    """Return whether the best value has reached the bound."""
    paths, costs = search.paths, search.costs[0]
    if costs.current == np.inf:
        costs.current = costs.best = rewind(paths, len(paths.order))
        _accept(search, costs.current)
    for _ in range(rounds):
        if costs.best <= bound:
            break
        _rebuild(search, random)
        limit, cost = costs.current - temperature * np.log(uniform(random)), np.inf
        for number in range(_MOST_SWEEPS):
            cost = sweep(paths, costs.tolerance, random)
            if number > 0 and cost > limit + _HOPELESS * temperature:
                break
        if cost <= limit:
            _accept(search, cost)
    return costs.best <= bound


@helper
def _rebuild(search: Search, random: np.ndarray) -> None:
    paths, jobs, count = search.paths, search.jobs, 0
    taken = search.taken[: 1 + below(random, len(search.taken))]
    for index in range(len(taken)):
        taken[index] = _draw_job(jobs, taken[0] if index else -1, random)
    for op in search.current:
        paths.order[count] = op
        count += not jobs[paths.nodes[op].job].taken
    for index in range(len(taken)):
        job, other = jobs[taken[index]], jobs[taken[(index + 1) % len(taken)]]
        wanted = other.completion + job.work * (_JITTER * (2 * uniform(random) - 1) - _STRETCH)
        price = job.price * np.exp(2 * uniform(random) - 1)
        insert_job(paths, search.trial, count, job, 0.0 if uniform(random) < _AT_ONCE else wanted, price)
        count, job.taken = count + job.end_op - job.first_op, False


@helper
def _draw_job(jobs: np.ndarray, near: int, random: np.ndarray) -> int:
    """Take out a job that is still in."""
    found, nearest, draws = -1, np.inf, 0
    while found < 0 or draws < _DRAWS:
        job, draws = below(random, len(jobs)), draws + 1
        distance = abs(jobs[job].completion - jobs[near].completion) if near >= 0 else 0.0
        if distance < nearest and not jobs[job].taken:
            found, nearest = job, distance
    jobs[found].taken = True
    return found


@helper
def _accept(search: Search, cost: float) -> None:
    paths, costs = search.paths, search.costs[0]
    for position in range(len(paths.order)):
        search.current[position] = paths.order[position]
        if cost < costs.best:
            search.best[position] = paths.order[position]
    costs.current, costs.best = cost, min(cost, costs.best)
    for job in range(len(search.jobs)):
        search.jobs[job].completion = paths.vectors[COMPLETION, job]
