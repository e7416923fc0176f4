"""How each method spends its time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.rules import Rule, every_rule
from graphshop.dispatch.scorer import Scorer, dispatch, finish_at_once, resume
from graphshop.runtime.budget import Budget
from graphshop.search.effort import Effort
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.solution import Solution, decode
from graphshop.solving.run import Run

SEARCHING = ("auto", "search", "exact")
_TEMPERATURES = (0.14, 0.2, 0.28)  # samples take them in turn, as policies differ in how sure they are

# Shares of the time that is left.
_RULES_SHARE = 0.5
_DIVE_SHARE = 0.1
_POLICY_SHARE = 0.6
_POLICY_ALONE_SHARE = 0.9
_BEFORE_CP_SAT_SHARE = 0.2
_BEFORE_CP_SAT_ITERATIONS = 1000  # for each operation


@dataclass(frozen=True)
class _Rollout:
    """A whole solution from a scorer, or None if the budget ends first."""

    shop: ShopArrays
    budget: Budget

    def __call__(self, task: tuple[Scorer, float, int]) -> Solution | None:
        if self.budget.spent:
            return None
        scorer, temperature, seed = task
        state, complete = dispatch(self.shop, scorer, self.budget, temperature=temperature, seed=seed)
        return decode(self.shop, state.order, state.choice) if complete else None


@dataclass(frozen=True)
class _Sampler:
    """A population's first members: samples of a scorer."""

    rollout: _Rollout
    scorer: Scorer
    fallback: Solution

    def __call__(self, seed: int) -> Solution:
        return self.rollout((self.scorer, 1.0 if isinstance(self.scorer, Rule) else 0.4, seed)) or self.fallback


def best_rule(run: Run, rules: Sequence[Scorer], budget: Budget) -> None:
    """The first rule gives a plan whatever the time; the others count as far as the budget goes."""
    state, complete = dispatch(run.arrays, rules[0], run.budget)
    if not complete:
        run.notes.append(f"Time ran out for the rule after {_progress(run, state.turn)}; a simple order did the rest.")
    run.offer(finish_at_once(run.arrays, state))
    _offer_all(run, [(rule, 0.0, 0) for rule in rules[1:]], budget)


def sample(run: Run, policy: Scorer, samples: int) -> None:
    run.notes += _greedy(run, policy, run.budget.part(_POLICY_ALONE_SHARE))
    made = 1 + _offer_all(run, _samples(run, policy, samples), run.budget)
    if made < samples and not run.proven:
        run.notes.append(f"Time allowed {made:,} of the {samples:,} samples.")


def _greedy(run: Run, policy: Scorer, budget: Budget) -> list[str]:
    """Offer the policy's plan, which a rule finishes if need be. Return a note that says so."""
    state, complete = dispatch(run.arrays, policy, budget)
    notes = []
    if not complete:
        rule, note = every_rule(run.arrays)[0], f"Time ran out for the policy after {_progress(run, state.turn)}; "
        finished = resume(run.arrays, state, rule, run.budget)
        notes.append(note + f"{f'the rule {rule.name}' if finished else 'a simple order'} did the rest.")
    run.offer(finish_at_once(run.arrays, state))
    return notes


def search(run: Run, policy: Scorer | None, samples: int, iterations: int | None, *, exact: bool) -> None:
    best_rule(run, every_rule(run.arrays), run.budget.part(_RULES_SHARE))
    if run.by_tabu and not run.arrays.flexible and not run.proven:
        from graphshop.search.dive import dive

        run.offer(dive(run.arrays, run.bound, run.budget.part(_DIVE_SHARE)) or run.best)
    if policy and not run.proven and not run.budget.spent:
        budget = run.budget.part(_POLICY_SHARE)
        _greedy(run, policy, budget)
        _offer_all(run, _samples(run, policy, samples), budget)
    if exact:
        effort = Effort(run.budget.part(_BEFORE_CP_SAT_SHARE), _BEFORE_CP_SAT_ITERATIONS * len(run.arrays.ops))
    else:
        effort = Effort(run.budget, iterations)
    # Of plans with no tardiness to gain, annealing still looks for one that finishes sooner.
    if not effort.spent and not (run.proven and run.arrays.makespan):
        for solution in _improvements(run, policy or Rule("mwkr"), effort):
            run.offer(solution)
    if exact and not run.proven and not run.budget.spent:
        from graphshop.search.exact import prove

        solution, run.bound = prove(run.arrays, run.best, run.bound, run.budget, run.workers.count, run.seed)
        run.offer(solution)


def _improvements(run: Run, scorer: Scorer, effort: Effort) -> Iterator[Solution]:
    if not run.by_tabu:
        from graphshop.search.reheating import reheat

        return (found.solution for found in reheat(run.arrays, run.best, run.bound, effort, run.workers, run.seed))
    from graphshop.search import windows
    from graphshop.search.population import evolve

    if windows.is_large(run.arrays):
        return windows.sweep(run.arrays, run.best, run.bound, effort, run.workers, run.seed)
    fresh = _Sampler(_Rollout(run.arrays, effort.budget), scorer, run.best)
    return evolve(run.arrays, run.best, fresh, run.bound, effort, run.workers, run.seed)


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
        for solution in run.workers.map(_Rollout(run.arrays, budget), tasks[first : first + 64 * run.workers.count]):
            if solution and not run.proven:
                run.offer(solution)
                made += 1
            if run.proven:
                budget.stop()
    return made


def _progress(run: Run, turn: np.ndarray) -> str:
    return f"{turn['placed'][0]:,} of {len(run.arrays.ops):,} operations"
