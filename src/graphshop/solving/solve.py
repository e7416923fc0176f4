"""The one entry point: from a shop to a checked plan."""

import math
import os
from collections.abc import Callable

from graphshop.dispatch.own_rule import Candidate, Describer, OwnRule, described, rule_name
from graphshop.dispatch.rules import RULES, Rule, variants
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.build import build_problem
from graphshop.engine.problem import Problem
from graphshop.policy.compiled import default_policy, refuse_wrong_kind
from graphshop.policy.opening import Module, open_policy
from graphshop.runtime.collector import collector_paused
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.search.bottleneck.tuning import LEAST_OPERATIONS
from graphshop.search.exact.cp_sat import refuse_what_is_not_modelled
from graphshop.shop.model import Shop
from graphshop.shop.plan import Plan, choose_objective
from graphshop.solving import methods
from graphshop.solving.candidate_lists import is_non_delay, with_candidates
from graphshop.solving.run import Run

DEFAULT_SECONDS = 10.0
MAX_SAMPLES = 1_000_000


def solve(
    shop: Shop,
    *,
    method: str | Callable[[Candidate], float] = "auto",
    objective: str | None = None,
    time_limit: float | None = None,
    samples: int = 1,
    policy: str | os.PathLike[str] | Scorer | Module | None = None,
    candidates: str | None = None,
    workers: int | None = None,
    seed: int = 0,
    iterations: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[float, float], None] | None = None,
) -> Plan:
    """Plan a shop. The plan has passed the checker, and its `result` says how good it is.

    method: "auto", "search", "policy", "exact", "rule:NAME", or a function that scores a `Candidate`, highest first.
    objective: "makespan", "tardiness" or "flowtime"; by default tardiness where there are due dates.
    time_limit: in seconds, compiling excluded. Searches take 10 by default; a policy or a rule has no limit.
    samples: how many plans the policy makes, the greedy one among them.
    policy: a shipped policy's name, a file that `graphshop train` wrote, what `learn.load_policy` returns, or a
        PyTorch module of your own.
    candidates: "non-delay" or "giffler-thompson", for a rule or the policy to choose among in place of its usual ones.
    iterations: a search budget in place of time. With it, the same seed gives the same plan on any number of workers.
    cluster: a Ray head node's HOST:PORT, to use instead of the local cores.
    on_progress: called with the seconds so far and the best value, whenever that improves.

    Ctrl-C returns the best plan so far.
    """
    objective = choose_objective(shop, objective)
    name = checked_method(method, time_limit, samples, policy, iterations, candidates)
    with collector_paused():
        problem = build_problem(shop, objective)
    if name == "exact":
        refuse_what_is_not_modelled(shop, problem)
    if time_limit is None:
        time_limit = DEFAULT_SECONDS if name in methods.SEARCHING and iterations is None else math.inf
    scorers: list[Scorer] = []
    if callable(method):
        scorers = [OwnRule(method)]
    elif name.startswith("rule:"):
        scorers = [*variants(name.removeprefix("rule:"), problem)]
    elif policy is not None:
        scorers = [open_policy(policy)]
    elif name == "policy" or (name != "search" and (samples > 1 or _policy_helps_search(problem))):
        scorers = [default_policy(problem)]
    for scorer in scorers:
        refuse_wrong_kind(scorer, live=False)
    with Workers(workers, cluster=cluster) as pool:
        run = Run(shop, problem, objective, pool, seed=seed, on_progress=on_progress)
        searches = name in methods.SEARCHING
        run.compile([*scorers, Rule("mwkr")] if searches or time_limit < math.inf else scorers, searches=searches)
        scorers = [with_candidates(described(each, lambda: Describer.of(shop)), candidates) for each in scorers]
        with run.timed(time_limit):
            if name == "policy":
                methods.sample(run, scorers[0], samples)
            elif searches:
                methods.search(run, scorers[0] if scorers else None, samples, iterations, exact=name == "exact")
            else:
                methods.best_rule(run, scorers, run.budget)
            return run.plan(name)


def _policy_helps_search(problem: Problem) -> bool:
    """A small shop with people or tools anneals as well from a rule's plan, and no policy knows its makespan."""
    return problem.resources is None or (len(problem.ops) >= LEAST_OPERATIONS and not problem.makespan)


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not 0 <= seconds < math.inf:
        raise InputError(f"The time limit must be a number of seconds, 0 or more, not {seconds}.")


def checked_method(
    method: str | Callable[[Candidate], float],
    time_limit: float | None,
    samples: int,
    policy: object,
    iterations: int | None,
    candidates: str | None,
) -> str:
    """The method's name, if the arguments make sense together."""
    name = rule_name(method) if callable(method) else str(method).lower()
    check_time_limit(time_limit)
    if isinstance(method, Scorer | Module):
        raise InputError('A trained policy goes in policy=, with method="policy".')
    problems = []
    if name.startswith("rule:") and not callable(method):
        Rule(name.removeprefix("rule:"))
    if name not in (*methods.SEARCHING, "policy") and not name.startswith("rule:"):
        hint = f"Did you mean rule:{name}?" if name in RULES else "Choose from auto, policy, search, exact, rule:NAME."
        problems.append(f'"{method}" is not a method. {hint}')
    elif (name == "search" or name.startswith("rule:")) and (policy is not None or samples != 1):
        problems.append(f"The method {name} uses no network, so it takes neither a policy nor samples.")
    elif iterations is not None and name not in ("auto", "search"):
        problems.append("Only the methods auto and search take a number of iterations.")
    if candidates is not None:
        is_non_delay(candidates)
        if name in methods.SEARCHING:
            problems.append(f"Only a rule or the policy chooses among candidates; the method {name} searches.")
    if not 1 <= samples <= MAX_SAMPLES:
        problems.append(f"The number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}.")
    if iterations is not None and not 1 <= iterations <= 10**15:
        problems.append(f"The number of iterations must be from 1 to 10^15, not {iterations}.")
    if problems:
        raise InputError(*problems)
    return name
