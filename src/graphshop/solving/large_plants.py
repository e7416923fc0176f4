"""What a search does on a large shop before it anneals: first plans, a tuned dispatcher, and rebuilding."""

from collections.abc import Iterator

from graphshop.dispatch.planning import Planning
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.solution import Solution
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.budget import Budget
from graphshop.search.bottleneck.tuning import Tuner
from graphshop.search.effort import Effort
from graphshop.search.policy_rebuilding import rebuild
from graphshop.solving.rollouts import OVERRUN, offer_all
from graphshop.solving.run import Run

_CLEARLY = 0.8  # a plan is well beaten by one that costs less than this share of it
_POLICY_MAY_TRAIL = 1.1  # so far behind the tuned dispatcher, the network still gains more by rebuilding

# Shares of the time that is left.
_RULES_AFTER_TUNING_SHARE = 0.1
# For tuning, and then for rebuilding. They leave more to annealing on sequences, which gains more than on a list.
_BEFORE_SEQUENCES_SHARES, _BEFORE_LIST_SHARES = (0.4, 0.3), (0.6, 0.9)


def first_plans(run: Run, tuner: Tuner, budget: Budget) -> Solution | None:
    """In a large plant one rule can outlast the time, so the quick dispatcher goes first. Return its last plan."""
    plans = list(tuner.first_plans(budget))
    for plan in plans or [Planning(run.problem).solution()]:
        run.consider(plan)
    if run.budget.spent and not run.budget.interrupted:
        run.notes.append(OVERRUN if plans else "Time ran out for a first plan, so a simple order made it.")
    return plans[-1] if plans and not run.problem.makespan else None


def try_earliest_due_date(run: Run, by_due_date: Solution, budget: Budget) -> None:
    """The dispatcher's plan by due date is only like the rule's. Unless that is well beaten, the rule may be best."""
    every_job_a_step_later = len(run.problem.jobs) * run.problem.mean_span * run.problem.mean_price
    if run.best.cost.value + every_job_a_step_later >= _CLEARLY * by_due_date.cost.value:
        offer_all(run, [(Rule("edd"), 0.0, 0)], budget)
        if run.budget.spent and not run.budget.interrupted and OVERRUN not in run.notes:
            run.notes.append(OVERRUN)


def tune_and_rebuild(
    run: Run, tuner: Tuner, policy: Scorer | None, greedy: Solution | None, iterations: int | None, *, exact: bool
) -> None:
    """`greedy` is the policy's own plan, and `exact` whether CP-SAT follows."""
    on_list = run.problem.resources and not exact
    tuning_share, rebuild_share = _BEFORE_LIST_SHARES if on_list else _BEFORE_SEQUENCES_SHARES
    _tune(run, tuner, Effort(run.budget.part(tuning_share), iterations))
    _rebuild(run, tuner, policy, greedy, Effort(run.budget.part(rebuild_share), iterations))


def _tune(run: Run, tuner: Tuner, effort: Effort) -> None:
    _consider_all(run, tuner.tune(run.best, effort))
    offer_all(run, [(rule, 0.0, 0) for rule in every_rule(run.problem)], run.budget.part(_RULES_AFTER_TUNING_SHARE))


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
