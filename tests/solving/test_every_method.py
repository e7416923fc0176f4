from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_shops import classic, optimum, random_shop

from graphshop import InputError, check, generate_shop, solve
from graphshop.dispatch.planning import roll_out
from graphshop.dispatch.rules import RULES, Rule
from graphshop.engine.build import build_problem
from graphshop.search.anneal.annealing import anneal
from graphshop.search.bounds import lower_bound

seeds = st.integers(0, 10**6)
objectives = st.sampled_from(["makespan", "tardiness", "flowtime"])


@pytest.mark.parametrize(
    "options",
    [
        *({"method": f"rule:{rule}"} for rule in RULES),
        {"method": lambda candidate: -candidate.end},
        {"method": "policy"},
        {"method": "policy", "samples": 4},
        {"method": "policy", "policy": "ppo"},
        {"method": "policy", "time_limit": 0},
        {"method": "auto", "time_limit": 0},
        {"method": "search", "iterations": 3000},
        {"method": "auto", "iterations": 3000},
    ],
    ids=lambda options: "-".join(getattr(value, "__name__", str(value)) for value in options.values()),
)
@given(seed=seeds, objective=objectives, plain=st.booleans())
def test_every_method_gives_a_valid_plan_and_states_its_value(options, seed, objective, plain):
    shop = random_shop(seed, jobs=8, plain=plain)
    plan = solve(shop, objective=objective, workers=1, **options)
    assert check(plan) == []
    assert len(plan.tasks) == shop.num_operations
    assert plan.result.value == plan.value(objective)


@pytest.mark.parametrize("objective", ["makespan", "tardiness", "flowtime"])
@pytest.mark.parametrize("plain", [True, False])
@given(seed=seeds)
def test_search_finds_the_optimum_of_tiny_shops_and_the_bound_is_never_above_it(objective, plain, seed):
    shop = random_shop(seed, jobs=3, steps=2, plain=plain)
    result = solve(shop, method="search", objective=objective, iterations=40_000, workers=1).result
    assert result.value == pytest.approx(optimum(shop, objective))
    problem = build_problem(shop, objective)  # a result's own bound is capped at its value, and so proves nothing
    best = anneal(problem, roll_out(problem, Rule("edd")), iterations=5000, seed=0).solution
    assert lower_bound(problem) <= best.cost.value


@given(seed=seeds, objective=objectives)
def test_the_exact_method_proves_the_optimum_found_by_brute_force(seed, objective):
    shop = random_shop(seed, jobs=3, steps=2, calendars=False)
    result = solve(shop, method="exact", objective=objective, workers=1, time_limit=60).result
    assert result.value == pytest.approx(optimum(shop, objective))
    assert result.optimal


def test_the_exact_method_refuses_calendars_by_name():
    with pytest.raises(InputError, match="cannot model calendars"):
        solve(generate_shop("plant", jobs=4, machines=3), method="exact")


@given(seed=seeds, objective=objectives)
def test_auto_is_never_worse_than_the_best_rule(seed, objective):
    shop = random_shop(seed, jobs=10)
    best_rule = min(solve(shop, method=f"rule:{rule}", objective=objective, workers=1).result.value for rule in RULES)
    assert solve(shop, objective=objective, iterations=1, workers=1).result.value <= best_rule + 1e-9


@pytest.mark.parametrize("kind", ["classic", "flexible", "plant"])
def test_a_seed_and_an_iteration_budget_repeat_exactly_on_any_number_of_workers(kind):
    shop = generate_shop(kind, jobs=14, machines=10, seed=3)
    one, two, other_seed = (
        solve(shop, iterations=30_000, seed=seed, workers=workers) for seed, workers in ((5, 1), (5, 2), (6, 2))
    )
    assert one.tasks == two.tasks != other_seed.tasks


def test_a_search_stops_at_a_proof():
    plan = solve(classic([(0, 3), (1, 2)], [(1, 4), (0, 1)]), time_limit=10**6)
    assert (plan.makespan, plan.result.optimal) == (6, True)


def test_of_plans_with_no_tardiness_one_that_finishes_sooner_wins():
    shop = generate_shop("classic", jobs=4, machines=4, seed=2)
    relaxed = replace(shop, jobs=[replace(job, due=10**5) for job in shop.jobs])
    plan = solve(relaxed, iterations=100_000)
    assert (plan.tardiness, plan.makespan) == (0, solve(shop, method="exact").makespan)


def test_auto_finishes_its_first_rules_plan_however_short_the_time():
    shop = generate_shop("plant", jobs=60, machines=10, seed=1)
    hurried = solve(shop, time_limit=0)
    assert hurried.tardiness <= solve(shop, method="rule:edd").tardiness and "given longer" in hurried.result.notes[0]


def test_a_policy_out_of_time_says_who_finished_the_plan():
    (note,) = solve(generate_shop(jobs=10, machines=5), method="policy", time_limit=0).result.notes
    assert "Time ran out for the policy after 0 of 50 operations" in note


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "not a method"),
        ({"method": "EDD"}, "Did you mean rule:edd"),
        ({"method": "rule:best"}, "not a rule"),
        ({"objective": "cost"}, "not an objective"),
        ({"time_limit": -1}, "time limit"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"samples": 0}, "samples"),
        ({"workers": 0}, "workers"),
        ({"method": "search", "policy": "ppo"}, "uses no network"),
        ({"policy": "missing.safetensors"}, "no such file"),
        ({"method": lambda candidate: None}, "must return a number"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        solve(classic([(0, 3)], [(0, 4)]), **options)
