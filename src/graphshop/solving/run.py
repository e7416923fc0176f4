"""One call of the solver: its clock, its best solution so far, and the plan that comes of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property

from graphshop.dispatch.front import place_front
from graphshop.dispatch.own_rule import Describer, described, for_warm_up
from graphshop.dispatch.planning import Planning, roll_out
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.build import build_problem
from graphshop.engine.plans import refuse_what_has_no_time, to_plan
from graphshop.engine.problem import NEVER, Problem
from graphshop.engine.solution import Solution
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.budget import Budget
from graphshop.runtime.collector import collector_paused
from graphshop.runtime.workers import Workers
from graphshop.search.bottleneck.tuning import LEAST_OPERATIONS, Tuner
from graphshop.search.bounds import lower_bound, time_alone
from graphshop.search.effort import Effort
from graphshop.shop.checker import check
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.plan import Plan, Result

# Set aside from the time limit for building and checking the plan.
_SECONDS_PER_OPERATION, _SECONDS_WITH_PEOPLE = 1.2e-5, 3.5e-5
_SECONDS_TO_STOP = 0.02


class Run:
    budget: Budget
    bound: float

    def __init__(
        self,
        shop: Shop,
        problem: Problem,
        objective: str,
        workers: Workers,
        *,
        seed: int,
        on_progress: Callable[[float, float], None] | None = None,
    ) -> None:
        self.shop, self.problem, self.objective, self.workers = shop, problem, objective, workers
        self.seed, self.notes = seed % 2**62, list[str]()
        self._on_progress, self._best = on_progress, list[Solution]()
        if problem.resources and (never := time_alone(problem)[1] >= NEVER).any():
            refuse_what_has_no_time(shop, problem, never)
        self.keep_pins: Callable[[Solution], Solution] = lambda solution: solution
        if problem.ops["pinned"].any():
            from graphshop.search.anneal.pins import Pins

            self.keep_pins = Pins(shop, problem).keep
        # The engine counts flow time from when a job can run, and a plan counts it from the job's release.
        waits = (shop.earliest_start(job) - (shop.now if job.release is None else job.release) for job in shop.jobs)
        self._offset = sum(waits) if objective == "flowtime" else 0

    def compile(self, scorers: Sequence[Scorer], *, searches: bool) -> None:
        """Run what will be needed on a toy, so that neither compiling nor loading counts against the time."""
        shop, toy, solution = _toy(with_resources=self.problem.resources is not None)
        for scorer in scorers:
            roll_out(toy, described(for_warm_up(scorer), lambda: Describer.of(shop)))
        if searches and self.by_tabu and toy.resources:
            from graphshop.search.plain.dual.tabu import dual_tabu_search

            dual_tabu_search(toy, solution, iterations=1, seed=0)
        elif searches and self.by_tabu:
            from graphshop.search.plain import windows
            from graphshop.search.plain.dive import dive
            from graphshop.search.plain.tabu import tabu_search

            if not self.problem.flexible:
                dive(toy, 0, Budget())
            tabu_search(toy, solution, iterations=1, seed=0)
            if windows.is_large(self.problem):
                next(windows.sweep(toy, solution, 0, Effort(Budget(), 1), Workers(1), 0))
        elif searches:
            from graphshop.search.anneal.annealing import LONG_RUN, anneal
            from graphshop.search.anneal.on_jobs.annealer import suits

            anneal(toy, solution, iterations=1, seed=0)
            if suits(self.problem):
                anneal(toy._replace(makespan=False), solution, iterations=LONG_RUN * len(toy.ops), seed=0)
            if self.by_prices:
                next(Tuner(toy, Workers(1), 0).first_plans(Budget()))
            if self.by_prices and any(isinstance(scorer, ShopPolicy) for scorer in scorers):
                place_front(Planning(toy).plan, solution.choice[:0])
        if self.problem.ops["pinned"].any():
            self.keep_pins(Planning(self.problem).solution())

    @contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        per_operation = _SECONDS_WITH_PEOPLE if self.shop.people else _SECONDS_PER_OPERATION
        self.budget = Budget(seconds - _SECONDS_TO_STOP - per_operation * len(self.problem.ops))
        with self.budget.stopped_by_ctrl_c():
            self.bound = lower_bound(self.problem)
            yield

    @cached_property
    def by_tabu(self) -> bool:
        if not (self.problem.makespan and self.problem.resources):
            return self.problem.makespan and self.problem.plain
        from graphshop.search.plain.dual.tabu import can_model

        return can_model(self.shop, self.problem)

    @property
    def by_prices(self) -> bool:
        """Whether the shop is so large that a search begins by tuning a dispatcher."""
        return len(self.problem.ops) >= LEAST_OPERATIONS and not self.by_tabu

    @property
    def best(self) -> Solution:
        return self._best[0]

    @property
    def proven(self) -> bool:
        return bool(self._best) and not self.best.cost.broken and self.best.cost.value <= self.bound

    def consider(self, solution: Solution) -> None:
        """Keep a solution if it is the best so far, once its pins hold."""
        solution = self.keep_pins(solution)
        if not self._best or solution.cost < self.best.cost:
            self._best = [solution]
            if self._on_progress:
                self._on_progress(self.budget.elapsed, self._in_units(solution.cost.value))

    @collector_paused()
    def plan(self, method: str, solution: Solution | None = None) -> Plan:
        solution = solution or self.best
        plan = to_plan(self.shop, self.problem, solution)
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


@cache
def _toy(*, with_resources: bool) -> tuple[Shop, Problem, Solution]:
    steps = (Operation("0", {"a": 1}), Operation("1", {"a": 2}, release=1 if with_resources else None))
    shop = Shop((Job("0", steps), Job("1", steps)), (Machine("a"),))
    lower_bound(problem := build_problem(shop, "makespan"))
    return shop, problem, Planning(problem).solution()
