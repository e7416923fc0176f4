"""One call of the solver: its clock, its best solution so far, and the plan that comes of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from graphshop.dispatch.scorer import Scorer, finish_at_once
from graphshop.dispatch.state import initial_state
from graphshop.runtime.budget import Budget
from graphshop.runtime.workers import Workers
from graphshop.search.bounds import lower_bound
from graphshop.search.effort import Effort
from graphshop.shop.arrays import ShopArrays, flatten
from graphshop.shop.checker import check
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.plan import Plan, Result
from graphshop.shop.solution import Solution, to_plan

# Set aside from the time limit for building and checking the plan.
_SECONDS_PER_OPERATION = 1.2e-5
_SECONDS_TO_STOP = 0.02


class Run:
    budget: Budget
    bound: float

    def __init__(
        self,
        shop: Shop,
        arrays: ShopArrays,
        objective: str,
        workers: Workers,
        *,
        seed: int,
        on_progress: Callable[[float, float], None] | None = None,
    ) -> None:
        self.shop, self.arrays, self.objective, self.workers = shop, arrays, objective, workers
        self.seed, self.notes = seed % 2**62, list[str]()
        self._on_progress, self._best = on_progress, list[Solution]()
        self.keep_pins: Callable[[Solution], Solution] = lambda solution: solution
        if arrays.ops["pinned"].any():
            from graphshop.search.pins import Pins

            self.keep_pins = Pins(shop, arrays).keep
        releases = (job.release for job in shop.jobs)
        waited = sum(
            shop.earliest_start(j) - (shop.now if r is None else r) for j, r in zip(shop.jobs, releases, strict=True)
        )
        self._offset = waited if objective == "flowtime" else 0

    def compile(self, scorers: Sequence[Scorer], *, searches: bool) -> None:
        """Run what will be needed on a toy, so that neither compiling nor loading counts against the time."""
        steps = (Operation("0", {"a": 1}), Operation("1", {"a": 2}))
        toy = flatten(Shop((Job("0", steps), Job("1", steps)), (Machine("a"),)), "makespan")
        solution = finish_at_once(toy, initial_state(toy, non_delay=False))
        lower_bound(toy)
        for scorer in scorers:
            scorer.rehearse(toy)
        if searches and self.by_tabu:
            from graphshop.search import windows
            from graphshop.search.dive import dive
            from graphshop.search.tabu import tabu_search

            if not self.arrays.flexible:
                dive(toy, 0, Budget())
            tabu_search(toy, solution, iterations=1, seed=0)
            if windows.is_large(self.arrays):
                next(windows.sweep(toy, solution, 0, Effort(Budget(), 1), Workers(1), 0))
        elif searches:
            from graphshop.search.annealing import anneal

            anneal(toy, solution, iterations=1, seed=0)
        if self.arrays.ops["pinned"].any():
            self.keep_pins(finish_at_once(self.arrays, initial_state(self.arrays, non_delay=False)))

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        self.budget = Budget(seconds - _SECONDS_TO_STOP - _SECONDS_PER_OPERATION * len(self.arrays.ops))
        with self.budget.stopped_by_ctrl_c():
            self.bound = lower_bound(self.arrays)
            yield

    @property
    def by_tabu(self) -> bool:
        return self.arrays.makespan and self.arrays.plain

    @property
    def best(self) -> Solution:
        return self._best[0]

    @property
    def proven(self) -> bool:
        return bool(self._best) and self.best.cost.value <= self.bound

    def offer(self, solution: Solution) -> None:
        """Keep a solution if it is the best so far, once its pins hold."""
        solution = self.keep_pins(solution)
        if not self._best or solution.cost < self.best.cost:
            self._best = [solution]
            if self._on_progress:
                self._on_progress(self.budget.elapsed, self._in_units(solution.cost.value))

    def plan(self, method: str, solution: Solution | None = None) -> Plan:
        solution = solution or self.best
        plan = to_plan(self.shop, self.arrays, solution)
        if violations := check(plan):
            raise RuntimeError("graphshop made an invalid plan; please report this.\n" + "\n".join(violations[:10]))
        value = plan.value(self.objective)
        bound = value if solution.cost.value <= self.bound else min(value, self._in_units(self.bound))
        if interrupted := self.budget.interrupted:
            self.notes.append("Interrupted: this is the best plan so far.")
        result = Result(method, self.objective, value, bound, self.budget.elapsed, tuple(self.notes), interrupted)
        return replace(plan, result=result)

    def _in_units(self, ticks: float) -> float:
        value = (ticks + self._offset) / self.shop.clock.unit
        return int(value) if value.is_integer() else value
