"""The quick dispatcher and the search over its settings, which `auto` uses on large shops."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_shops import classic, random_real_shop, random_shop

from graphshop import check, generate_shop, solve
from graphshop.dispatch.front import place_front
from graphshop.dispatch.planning import Planning, roll_out
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.engine.build import build_problem
from graphshop.engine.plans import to_plan
from graphshop.engine.solution import decode
from graphshop.policy.compiled import default_policy
from graphshop.policy.opening import open_policy
from graphshop.runtime.budget import Budget
from graphshop.runtime.workers import Workers
from graphshop.search.bottleneck.dispatching import dispatch
from graphshop.search.bottleneck.priorities import EARLIEST_DUE_DATE, Congestion, Settings
from graphshop.search.bottleneck.tuning import LEAST_OPERATIONS, Tuner
from graphshop.search.effort import Effort
from graphshop.search.policy_rebuilding import rebuild
from graphshop.shop.plan import OBJECTIVES


@pytest.fixture(scope="module", params=[(), "all"], ids=["machines", "people"])
def plant(request):
    shop = generate_shop("plant", jobs=130, machines=30, seed=7, traits=request.param)
    assert shop.num_operations >= LEAST_OPERATIONS
    return shop


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.sampled_from([random_shop, random_real_shop]),
    st.sampled_from(OBJECTIVES),
    st.floats(0, 1),
)
def test_dispatching_keeps_the_front_of_a_plan_and_completes_it_validly(seed, make, objective, share):
    shop = make(seed, jobs=9)
    problem = build_problem(shop, objective)
    other = roll_out(problem, Rule("lpt"))
    kept = other.choice[other.order[: int(share * len(other.order))]]
    found = dispatch(problem, Congestion(problem, other).priorities(Settings()), Budget(), kept)
    again = decode(problem, found.order, found.choice)
    assert np.array_equal(found.choice[found.order[: len(kept)]], kept)
    assert np.array_equal(found.times, again.times) and found.cost == again.cost
    assert check(to_plan(shop, problem, found)) == []


def test_the_settings_for_earliest_due_date_ignore_weights_and_lengths():
    shop = classic([(0, 1)], [(0, 9)], [(0, 4)])
    jobs = [
        replace(job, due=due, weight=weight) for job, due, weight in zip(shop.jobs, (3, 1, 2), (9, 1, 4), strict=True)
    ]
    problem = build_problem(replace(shop, jobs=jobs), "tardiness")
    assert dispatch(problem, Congestion(problem).priorities(EARLIEST_DUE_DATE), Budget()).order.tolist() == [1, 2, 0]
    assert dispatch(problem, Congestion(problem).priorities(Settings()), Budget()).order.tolist() == [0, 2, 1]


def test_with_no_time_a_large_plant_still_gets_a_plan_that_beats_earliest_due_date(plant):
    hurried = solve(plant, method="search", time_limit=0)
    assert hurried.tardiness < solve(plant, method="rule:edd").tardiness
    assert "given longer" in hurried.result.notes[0]


def test_with_no_time_earliest_due_date_is_still_tried_where_it_may_be_best():
    shop = generate_shop("plant", jobs=130, machines=30, seed=5)
    ends = solve(shop, method="rule:edd").completions
    lateness = max(ends[job.name] - job.due for job in shop.jobs)
    shop = replace(shop, jobs=[replace(job, due=job.due + lateness) for job in shop.jobs])
    quick = Tuner(build_problem(shop, "tardiness"), Workers(1), 0).first_plans(Budget())
    assert all(plan.cost.value > 0 for plan in quick)
    assert solve(shop, method="search", time_limit=0).tardiness == 0


def test_tuning_beats_every_rule_and_rebuilding_gains_more(plant):
    problem = build_problem(plant, "tardiness")
    tuner = Tuner(problem, Workers(1), seed=0)
    tuned = min(tuner.tune(next(tuner.first_plans(Budget())), Effort(Budget(), 10**6)), key=lambda plan: plan.cost)
    *_, rebuilt = tuner.rebuild(tuned, Effort(Budget(), 10**6))
    assert rebuilt.cost < tuned.cost < min(roll_out(problem, rule).cost for rule in every_rule(problem))


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.sampled_from([random_shop, random_real_shop]), st.floats(0, 1))
def test_the_network_keeps_the_front_of_a_plan_and_completes_it_validly(seed, make, share):
    problem = build_problem(shop := make(seed, jobs=9), "flowtime")
    other, planning = roll_out(problem, Rule("lpt")), Planning(problem, non_delay=True)
    place_front(planning.plan, kept := other.choice[other.order[: int(share * len(other.order))]])
    open_policy("shop").run(planning)
    found = planning.solution()
    assert np.array_equal(found.choice[found.order[: len(kept)]], kept)
    assert check(to_plan(shop, problem, found)) == []


def test_rebuilding_with_the_network_gains_on_its_greedy_plan_and_leaves_its_weights_alone(plant):
    policy = default_policy(problem := build_problem(plant, "tardiness"))
    greedy = roll_out(problem, policy)
    *_, rebuilt = rebuild(problem, policy, greedy, Effort(Budget(), 200_000), Workers(1), seed=0)
    assert rebuilt.cost < greedy.cost == roll_out(problem, policy).cost


@pytest.mark.parametrize("method", ["search", "auto"])
def test_a_large_plant_keeps_a_pin_and_repeats_on_any_number_of_workers(method):
    shop = generate_shop("plant", jobs=130, machines=30, seed=7)
    task = solve(shop, method="rule:lpt").tasks[40]

    def pin(job, op):
        chosen = (job.name, op.step) == task[:2]
        return replace(op, durations={task.machine: op.durations[task.machine]}, pin=task.start) if chosen else op

    shop = replace(shop, jobs=[replace(job, operations=[pin(job, op) for op in job.operations]) for job in shop.jobs])
    one, two = (solve(shop, method=method, iterations=10_000, workers=workers) for workers in (1, 2))
    assert one.tasks == two.tasks
    assert next(each.start for each in one.tasks if each[:2] == task[:2]) == task.start
