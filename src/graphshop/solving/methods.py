"""How each method spends its time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphshop.dispatch.planning import Planning
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.solution import Solution
from graphshop.runtime.budget import Budget
from graphshop.search.bottleneck.tuning import Tuner
from graphshop.search.effort import Effort
from graphshop.solving.large_plants import first_plans, try_earliest_due_date, tune_and_rebuild
from graphshop.solving.rollouts import OVERRUN, WholePlan, offer_all, offer_greedy, progress_of, sample_tasks
from graphshop.solving.run import Run

SEARCHING = ("auto", "search", "exact")
_FIRST_PLAN_SECONDS, _MOST_OVERRUN = 3e-5, 10.0  # for each option; in all
_HEAT_AFTER_TUNING = 0.4  # a list is slow to recover from heat, and would lose a good start

# Shares of the time that is left.
_RULES_SHARE = 0.5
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
class _Sampler:
    """A population's first members: samples of a scorer."""

    rollout: WholePlan
    scorer: Scorer
    fallback: Solution

    def __call__(self, seed: int) -> Solution:
        return self.rollout((self.scorer, 1.0 if isinstance(self.scorer, Rule) else 0.4, seed)) or self.fallback


def best_rule(run: Run, rules: Sequence[Scorer], budget: Budget, *, least_seconds: float = 0) -> None:
    """The first rule gives a plan whatever the time; the others count as far as the budget goes."""
    rules[0].run(planning := Planning(run.problem, non_delay=rules[0].non_delay), run.budget)
    if not planning.complete and least_seconds and not run.budget.interrupted:
        rules[0].run(planning, Budget(least_seconds))
        run.notes.append(OVERRUN)
    if not planning.complete:
        run.notes.append(f"Time ran out for the rule after {progress_of(planning)}; a simple order did the rest.")
    run.consider(planning.solution())
    offer_all(run, [(rule, 0.0, 0) for rule in rules[1:]], budget)


def sample(run: Run, policy: Scorer, samples: int) -> None:
    run.notes += offer_greedy(run, policy, run.budget.part(_POLICY_ALONE_SHARE))[1]
    made = 1 + offer_all(run, sample_tasks(run, policy, samples), run.budget)
    if made < samples and not run.proven:
        run.notes.append(f"Time allowed {made:,} of the {samples:,} samples.")


def search(run: Run, policy: Scorer | None, samples: int, iterations: int | None, *, exact: bool) -> None:
    # A plan that one sort has to finish can cost twenty times a rule's, which is worse than a short wait.
    least_seconds = min(_MOST_OVERRUN, 0.1 + _FIRST_PLAN_SECONDS * len(run.problem.options))
    tuner = Tuner(run.problem, run.workers, run.seed) if run.by_prices else None
    first_budget, by_due_date = _AtLeast(run.budget, least_seconds), None
    if tuner:
        by_due_date = first_plans(run, tuner, first_budget)
    else:
        best_rule(run, every_rule(run.problem), run.budget.part(_RULES_SHARE), least_seconds=least_seconds)
    if run.by_tabu and run.problem.plain and not run.problem.flexible and not run.proven:
        from graphshop.search.plain.dive import dive

        run.consider(dive(run.problem, run.bound, run.budget.part(_DIVE_SHARE)) or run.best)
    greedy = None
    if policy and not run.proven and not run.budget.spent:
        budget = run.budget.part(_POLICY_SHARE)
        greedy, _ = offer_greedy(run, policy, budget)
        offer_all(run, sample_tasks(run, policy, samples), budget)
    if by_due_date and not run.proven:
        try_earliest_due_date(run, by_due_date, first_budget)
    if tuner and not run.proven:
        tune_and_rebuild(run, tuner, policy, greedy, iterations, exact=exact)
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
    fresh = _Sampler(WholePlan(run.problem, effort.budget), scorer, run.best)
    return evolve(run.problem, run.best, fresh, run.bound, effort, run.workers, run.seed)
