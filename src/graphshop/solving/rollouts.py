"""Whole plans from rules and policies, offered to a run as far as its time allows."""

from dataclasses import dataclass

from graphshop.dispatch.partial_plan import switch_to_non_delay
from graphshop.dispatch.planning import Planning
from graphshop.dispatch.rules import every_rule
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.runtime.budget import Budget
from graphshop.solving.run import Run

OVERRUN = "The time limit was too short for a first plan, so that plan was given longer."
_TEMPERATURES = (0.14, 0.2, 0.28)  # samples take them in turn, as policies differ in how sure they are


@dataclass(frozen=True)
class WholePlan:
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


def offer_greedy(run: Run, policy: Scorer, budget: Budget) -> tuple[Solution, list[str]]:
    """Offer the policy's plan, which a rule finishes if need be. Return it, and a note that says so."""
    policy.run(planning := Planning(run.problem, non_delay=policy.non_delay), budget)
    notes = []
    if not planning.complete:
        rule, note = every_rule(run.problem)[0], f"Time ran out for the policy after {progress_of(planning)}; "
        switch_to_non_delay(planning.plan)
        rule.run(planning, run.budget)
        notes.append(note + f"{f'the rule {rule.name}' if planning.complete else 'a simple order'} did the rest.")
    run.consider(solution := planning.solution())
    return solution, notes


def sample_tasks(run: Run, policy: Scorer, samples: int) -> list[tuple[Scorer, float, int]]:
    return [
        (policy, _TEMPERATURES[number % len(_TEMPERATURES)], run.seed * samples + number)
        for number in range(1, samples)
    ]


def offer_all(run: Run, tasks: list[tuple[Scorer, float, int]], budget: Budget) -> int:
    """Return how many rollouts were completed."""
    made, budget = 0, budget.part(1)
    for first in range(0, len(tasks), 64 * run.workers.count):
        if budget.spent or run.proven:
            break
        for solution in run.workers.map(WholePlan(run.problem, budget), tasks[first : first + 64 * run.workers.count]):
            if solution and not run.proven:
                run.consider(solution)
                made += 1
            if run.proven:
                budget.stop()
    return made


def progress_of(planning: Planning) -> str:
    return f"{planning.placed:,} of {len(planning.problem.ops):,} operations"
