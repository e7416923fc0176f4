"""How each method spends its time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphshop.dispatch.partial_plan import switch_to_non_delay
from graphshop.dispatch.planning import Planning
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.budget import Budget
from graphshop.search.bottleneck.tuning import Tuner
from graphshop.search.effort import Effort
from graphshop.search.policy_rebuilding import rebuild
from graphshop.solving.run import Run

SEARCHING = ("auto", "search", "exact")
_TEMPERATURES = (0.14, 0.2, 0.28)  # samples take them in turn, as policies differ in how sure they are
_FIRST_PLAN_SECONDS, _MOST_OVERRUN = 3e-5, 10.0  # for each option; in all
_CLEARLY = 0.8  # a plan is well beaten by one that costs less than this share of it
_HEAT_AFTER_TUNING = 0.4  # a list is slow to recover from heat, and would lose a good start
_POLICY_MAY_TRAIL = 1.1  # so far behind the tuned dispatcher, the network still gains more by rebuilding
_OVERRUN = "The time limit was too short for a first plan, so that plan was given longer."

# Shares of the time that is left.
_RULES_SHARE = 0.5
_RULES_AFTER_TUNING_SHARE = 0.1
# For tuning, and then for rebuilding. They leave more to annealing on sequences, which gains more than on a list.
_BEFORE_SEQUENCES_SHARES, _BEFORE_LIST_SHARES = (0.4, 0.3), (0.6, 0.9)
_DIVE_SHARE = 0.1
_POLICY_SHARE = 0.6
_POLICY_ALONE_SHARE = 0.9
_BEFORE_CP_SAT_SHARE = 0.2
_BEFORE_CP_SAT_ITERATIONS = 1000  # for each operation


class _AtLeast(Budget):
    """The time that another budget has left, or the given seconds if those are more. Ctrl-C ends both."""

    def __init__(self, other: Budget, seconds: float) -> None:
        super().__init__(max(seconds, other.left))
        self._other = other

    @property
    def left(self) -> float:
        return 0.0 if self._other.interrupted else super().left


@dataclass(frozen=True)
class _Rollout:
    """A whole solution from a scorer, or None if the budget ends first."""

    problem: Problem
    budget: Budget

    def __call__(self, task: tuple[Scorer, float, int]) -> Solution | None:
        if self.budget.spent:
            return None
        scorer, temperature, seed = task
        planning = Planning(self.problem, non_delay=scorer.non_delay)
        scorer.run(planning, self.budget, temperature=temperature, seed=seed)
        return planning.solution() if planning.complete else None


@dataclass(frozen=True)
class _Sampler:
    """A population's first members: samples of a scorer."""

    rollout: _Rollout
    scorer: Scorer
    fallback: Solution

    def __call__(self, seed: int) -> Solution:
        return self.rollout((self.scorer, 1.0 if isinstance(self.scorer, Rule) else 0.4, seed)) or self.fallback


def best_rule(run: Run, rules: Sequence[Scorer], budget: Budget, *, least_seconds: float = 0) -> None:
    """The first rule gives a plan whatever the time; the others count as far as the budget goes."""
    rules[0].run(planning := Planning(run.problem, non_delay=rules[0].non_delay), run.budget)
    if not planning.complete and least_seconds and not run.budget.interrupted:
        rules[0].run(planning, Budget(least_seconds))
        run.notes.append(_OVERRUN)
    if not planning.complete:
        run.notes.append(f"Time ran out for the rule after {_progress(planning)}; a simple order did the rest.")
    run.consider(planning.solution())
    _offer_all(run, [(rule, 0.0, 0) for rule in rules[1:]], budget)


def sample(run: Run, policy: Scorer, samples: int) -> None:
    run.notes += _greedy(run, policy, run.budget.part(_POLICY_ALONE_SHARE))[1]
    made = 1 + _offer_all(run, _samples(run, policy, samples), run.budget)
    if made < samples and not run.proven:
        run.notes.append(f"Time allowed {made:,} of the {samples:,} samples.")


def _greedy(run: Run, policy: Scorer, budget: Budget) -> tuple[Solution, list[str]]:
    """Offer the policy's plan, which a rule finishes if need be. Return it, and a note that says so."""
    policy.run(planning := Planning(run.problem, non_delay=policy.non_delay), budget)
    notes = []
    if not planning.complete:
        rule, note = every_rule(run.problem)[0], f"Time ran out for the policy after {_progress(planning)}; "
        switch_to_non_delay(planning.plan)
        rule.run(planning, run.budget)
        notes.append(note + f"{f'the rule {rule.name}' if planning.complete else 'a simple order'} did the rest.")
    run.consider(solution := planning.solution())
    return solution, notes


def search(run: Run, policy: Scorer | None, samples: int, iterations: int | None, *, exact: bool) -> None:
    # A plan that one sort has to finish can cost twenty times a rule's, which is worse than a short wait.
    least_seconds = min(_MOST_OVERRUN, 0.1 + _FIRST_PLAN_SECONDS * len(run.problem.options))
    tuner = Tuner(run.problem, run.workers, run.seed) if run.by_prices else None
    first_budget, by_due_date = _AtLeast(run.budget, least_seconds), None
    if tuner:
        by_due_date = _first_plans(run, tuner, first_budget)
    else:
        best_rule(run, every_rule(run.problem), run.budget.part(_RULES_SHARE), least_seconds=least_seconds)
    if run.by_tabu and run.problem.plain and not run.problem.flexible and not run.proven:
        from graphshop.search.plain.dive import dive

        run.consider(dive(run.problem, run.bound, run.budget.part(_DIVE_SHARE)) or run.best)
    greedy = None
    if policy and not run.proven and not run.budget.spent:
        budget = run.budget.part(_POLICY_SHARE)
        greedy, _ = _greedy(run, policy, budget)
        _offer_all(run, _samples(run, policy, samples), budget)
    if by_due_date and not run.proven:
        _try_earliest_due_date(run, by_due_date, first_budget)
    if tuner and not run.proven:
        on_list = run.problem.resources and not exact
        tuning_share, rebuild_share = _BEFORE_LIST_SHARES if on_list else _BEFORE_SEQUENCES_SHARES
        _tune(run, tuner, Effort(run.budget.part(tuning_share), iterations))
        _rebuild(run, tuner, policy, greedy, Effort(run.budget.part(rebuild_share), iterations))
    if exact:
        effort = Effort(run.budget.part(_BEFORE_CP_SAT_SHARE), _BEFORE_CP_SAT_ITERATIONS * len(run.problem.ops))
    else:
        effort = Effort(run.budget, iterations)
    # Of plans with no tardiness to gain, annealing still looks for one that finishes sooner.
    if not effort.spent and not (run.proven and run.problem.makespan):
        for solution in _improvements(run, policy or Rule("mwkr"), effort):
            run.consider(solution)
    if exact and not run.proven and not run.budget.spent:
        from graphshop.search.exact.cp_sat import prove

        solution, run.bound = prove(run.problem, run.best, run.bound, run.budget, run.workers.count, run.seed)
        run.consider(solution)


def _first_plans(run: Run, tuner: Tuner, budget: Budget) -> Solution | None:
    """In a large plant one rule can outlast the time, so the quick dispatcher goes first. Return its last plan."""
    plans = list(tuner.first_plans(budget))
    for plan in plans or [Planning(run.problem).solution()]:
        run.consider(plan)
    if run.budget.spent and not run.budget.interrupted:
        run.notes.append(_OVERRUN if plans else "Time ran out for a first plan, so a simple order made it.")
    return plans[-1] if plans and not run.problem.makespan else None


def _try_earliest_due_date(run: Run, by_due_date: Solution, budget: Budget) -> None:
    """The dispatcher's plan by due date is only like the rule's. Unless that is well beaten, the rule may be best."""
    every_job_a_step_later = len(run.problem.jobs) * run.problem.mean_span * run.problem.mean_price
    if run.best.cost.value + every_job_a_step_later >= _CLEARLY * by_due_date.cost.value:
        _offer_all(run, [(Rule("edd"), 0.0, 0)], budget)
        if run.budget.spent and not run.budget.interrupted and _OVERRUN not in run.notes:
            run.notes.append(_OVERRUN)


def _tune(run: Run, tuner: Tuner, effort: Effort) -> None:
    _consider_all(run, tuner.tune(run.best, effort))
    _offer_all(run, [(rule, 0.0, 0) for rule in every_rule(run.problem)], run.budget.part(_RULES_AFTER_TUNING_SHARE))


def _rebuild(run: Run, tuner: Tuner, policy: Scorer | None, greedy: Solution | None, effort: Effort) -> None:
    if run.proven:
        return
    if isinstance(policy, ShopPolicy) and greedy and greedy.cost.value <= _POLICY_MAY_TRAIL * run.best.cost.value:
        _consider_all(run, rebuild(run.problem, policy, greedy, effort, run.workers, run.seed))
    else:
        _consider_all(run, tuner.rebuild(run.best, effort))


def _consider_all(run: Run, solutions: Iterator[Solution]) -> None:
    for solution in solutions:
        run.consider(solution)
        if run.proven:
            break


def _improvements(run: Run, scorer: Scorer, effort: Effort) -> Iterator[Solution]:
    if not run.by_tabu:
        from graphshop.search.anneal.reheating import reheat

        heat = _HEAT_AFTER_TUNING if run.by_prices and run.problem.resources else 1.0
        rounds = reheat(run.problem, run.best, run.bound, effort, run.workers, run.seed, heat=heat)
        return (found.solution for found in rounds)
    from graphshop.search.plain import windows
    from graphshop.search.plain.population import evolve

    if run.problem.plain and windows.is_large(run.problem):
        return windows.sweep(run.problem, run.best, run.bound, effort, run.workers, run.seed)
    fresh = _Sampler(_Rollout(run.problem, effort.budget), scorer, run.best)
    return evolve(run.problem, run.best, fresh, run.bound, effort, run.workers, run.seed)


def _samples(run: Run, policy: Scorer, samples: int) -> list[tuple[Scorer, float, int]]:
    return [
        (policy, _TEMPERATURES[number % len(_TEMPERATURES)], run.seed * samples + number)
        for number in range(1, samples)
    ]


def _offer_all(run: Run, tasks: list[tuple[Scorer, float, int]], budget: Budget) -> int:
    """Return how many rollouts were completed."""
    made, budget = 0, budget.part(1)
    for first in range(0, len(tasks), 64 * run.workers.count):
        if budget.spent or run.proven:
            break
        for solution in run.workers.map(_Rollout(run.problem, budget), tasks[first : first + 64 * run.workers.count]):
            if solution and not run.proven:
                run.consider(solution)
                made += 1
            if run.proven:
                budget.stop()
    return made


def _progress(planning: Planning) -> str:
    return f"{planning.placed:,} of {len(planning.problem.ops):,} operations"
