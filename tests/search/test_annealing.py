"""The annealers keep their own account of a plan's cost. The engine, which books the whole plan anew, must agree."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_shops import optimum, random_shop
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from graphshop import generate_shop, solve
from graphshop.dispatch.planning import roll_out
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.engine.build import build_problem
from graphshop.engine.solution import best_of, decode
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import table
from graphshop.search.anneal.annealing import LONG_RUN, anneal
from graphshop.search.anneal.on_jobs.annealer import JobAnnealer, suits
from graphshop.search.anneal.previous import previous_table
from graphshop.search.anneal.status import STATUS
from graphshop.search.anneal.timetable import edit, open_timetable
from graphshop.search.constraints import arcs_of
from graphshop.search.sequencing import relink
from graphshop.shop.plan import OBJECTIVES

seeds = st.integers(0, 10**6)
sums = st.sampled_from(["tardiness", "flowtime"])


def on_first_machines(shop):
    def fixed(operation):
        return replace(operation, durations=dict([next(iter(operation.durations.items()))]))

    return replace(shop, jobs=[replace(job, operations=list(map(fixed, job.operations))) for job in shop.jobs])


def with_due_dates(shop):
    work = {job.name: sum(sum(op.durations.values()) for op in job.operations) for job in shop.jobs}
    return replace(shop, jobs=[replace(job, due=work[job.name] * 3 // 2) for job in shop.jobs])


@settings(max_examples=100)
@given(seeds, st.sampled_from(OBJECTIVES), st.booleans())
def test_annealing_on_sequences_knows_the_cost_of_its_best_plan(seed, objective, plain):
    problem = build_problem(random_shop(seed, jobs=10, plain=plain), objective)
    start = roll_out(problem, Rule("lpt"))
    found = anneal(problem, start, iterations=900, seed=seed)
    assert found.charged == pytest.approx(found.solution.cost.value)
    assert found.solution.cost.value <= start.cost.value


@pytest.mark.parametrize(("traits", "iterations"), [((), 200_000), ("all", 20_000)])
def test_annealing_from_a_bad_rules_plan_overtakes_every_rule(traits, iterations):
    problem = build_problem(generate_shop("plant", jobs=30, machines=8, seed=4, traits=traits), "tardiness")
    good = anneal(problem, roll_out(problem, Rule("lpt")), iterations=iterations, seed=0).solution
    assert good.cost.value < min(roll_out(problem, rule).cost.value for rule in every_rule(problem))


@pytest.mark.parametrize(("jobs", "machines"), [(300, 60), (600, 6)], ids=["many machines", "long queues"])
def test_a_short_run_on_a_large_plant_improves_the_best_rules_plan(jobs, machines):
    problem = build_problem(generate_shop("plant", jobs=jobs, machines=machines, seed=5), "tardiness")
    start = best_of(roll_out(problem, rule) for rule in every_rule(problem))
    found = anneal(problem, start, iterations=60_000, seed=0)
    assert found.charged == pytest.approx(found.solution.cost.value)
    assert found.solution.cost.value < 0.95 * start.cost.value


def test_an_edit_of_a_large_plan_is_refused_just_when_it_closes_a_cycle():
    problem = build_problem(generate_shop(jobs=40, machines=30, seed=1), "flowtime")
    timetable, count = open_timetable(problem, roll_out(problem, Rule("spt")), previous_table()), len(problem.ops)
    nodes, machine, rng, refused = timetable.nodes, problem.options["machine"], np.random.default_rng(0), 0

    def arcs(nodes):
        queued = np.flatnonzero(nodes["next"][:count] < count)
        return np.concatenate([arcs_of(problem), (queued, nodes["next"][queued])], axis=1)

    for op in rng.integers(count, size=400):
        after, wanted = rng.choice(np.setdiff1d(np.flatnonzero(machine == machine[op]), op)), nodes.copy()
        relink(wanted.view(np.recarray), op, after)
        graph = coo_array((np.ones(arcs(wanted).shape[1]), tuple(arcs(wanted))), (count, count))
        cyclic = connected_components(graph, connection="strong")[0] < count
        timetable.totals[["edits", "touched"]] = 0
        edit(problem, timetable, op, after, op, 0)
        assert (nodes["prev"][op] != after) == cyclic
        assert (np.diff(nodes["position"][arcs(nodes)].astype(int), axis=0) > 0).all()
        assert np.array_equal(nodes["position"][timetable.order], np.arange(count))
        refused += cyclic
    assert 20 < refused < 380


@settings(max_examples=100)
@given(seeds, sums)
def test_moving_jobs_prices_every_plan_as_the_engine_does(seed, objective):
    """With more than 16 jobs, a vector of tails has several parts."""
    problem = build_problem(on_first_machines(random_shop(seed, jobs=40, machines=5, plain=True)), objective)
    assert suits(problem)
    start, annealer = (
        roll_out(problem, Rule("lpt")),
        JobAnnealer(problem, table(STATUS, 1, temperature=50, bound=-1), random_state(seed)),
    )
    annealer.begin(start)
    for _ in range(10):
        annealer.advance(len(problem.ops))
        search = annealer._search
        assert (np.diff(search.current.argsort())[np.diff(problem.ops["job"]) == 0] > 0).all()
        value = decode(problem, search.current, start.choice).cost.value
        assert search.costs["current"][0] + annealer._overdue == pytest.approx(value)


@given(seeds, sums)
def test_moving_jobs_finds_the_optimum_of_tiny_shops(seed, objective):
    shop = on_first_machines(random_shop(seed, jobs=3, steps=3, plain=True))
    result = solve(shop, method="search", objective=objective, iterations=40_000, workers=1).result
    assert result.value == pytest.approx(optimum(shop, objective))


def test_moving_jobs_beats_moving_operations_on_a_classic_shop():
    problem = build_problem(with_due_dates(generate_shop(jobs=30, machines=10, seed=9)), "tardiness")
    start, options = roll_out(problem, Rule("atcs")), {"iterations": LONG_RUN * len(problem.ops), "seed": 0}
    by_operations = anneal(problem, start, previous=previous_table(), **options)
    assert anneal(problem, start, **options).charged < 0.97 * by_operations.charged


@pytest.mark.parametrize(
    ("shop", "iterations"),
    [
        (with_due_dates(generate_shop(jobs=15, machines=10, seed=1)), 150_000),
        (generate_shop("plant", jobs=60, machines=12, seed=1), 5_000),
    ],
    ids=["moving jobs", "moving operations"],
)
def test_a_number_of_moves_gives_the_same_plan_however_the_clock_slices_them(shop, iterations, monkeypatch):
    problem = build_problem(shop, "tardiness")
    start = roll_out(problem, Rule("atcs"))
    monkeypatch.setattr("graphshop.runtime.budget._SLICE_SECONDS", 1000)

    def plans(moves_per_slice):
        monkeypatch.setattr("graphshop.runtime.budget._MOST_STEPS", moves_per_slice)
        return [anneal(problem, start, iterations=iterations, seed=seed).solution.times.tolist() for seed in range(3)]

    assert plans(moves_per_slice=23) == plans(moves_per_slice=10**6)
