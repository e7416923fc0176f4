import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_shops import classic, random_real_shop, random_shop

from graphshop import Calendar, InputError, Job, Machine, Operation, Person, Shop, solve


def pinned(shop, pins):
    """`pins` maps (job, step) to (machine, start)."""

    def pin(job, operation):
        if (job.name, operation.step) not in pins:
            return operation
        machine, start = pins[job.name, operation.step]
        return replace(operation, durations={machine: operation.durations[machine]}, pin=start)

    return replace(shop, jobs=[replace(job, operations=[pin(job, op) for op in job.operations]) for job in shop.jobs])


@pytest.mark.parametrize("options", [{"method": "rule:spt"}, {"method": "policy"}, {"iterations": 2000}], ids=str)
@given(seed=st.integers(0, 10**6))
def test_pins_taken_from_a_valid_plan_are_kept_by_every_method(options, seed):
    shop, rng = random_shop(seed, jobs=6), random.Random(seed)
    running = {(job.name, job.operations[0].step) for job in shop.jobs if job.operations[0].running}
    tasks = [task for task in solve(shop, method="rule:lpt").tasks if (task.job, task.step) not in running]
    pins = {(task.job, task.step): (task.machine, task.start) for task in rng.sample(tasks, min(3, len(tasks)))}
    plan = solve(pinned(shop, pins), workers=1, **options)
    assert {(t.job, t.step): (t.machine, t.start) for t in plan.tasks if (t.job, t.step) in pins} == pins


@pytest.mark.parametrize("method", ["rule:fifo", "auto", "exact"])
def test_work_fills_the_gap_before_a_pin_only_where_it_fits(method):
    shop = pinned(classic([(0, 3)], [(0, 9)], [(0, 2)]), {("2", "0"): ("0", 5)})
    assert [(task.job, task.start) for task in solve(shop, method=method, time_limit=0.2).tasks][:2] == [
        ("0", 0),
        ("2", 5),
    ]


def test_the_setup_of_a_pinned_operation_runs_just_before_it():
    shop = classic([(0, 3)])
    shop = replace(
        shop, jobs=[replace(shop.jobs[0], operations=[replace(shop.jobs[0].operations[0], setup=2, pin=10)])]
    )
    assert solve(shop, method="rule:fifo").tasks[0][3:] == (8, 10, 13)


@pytest.mark.parametrize(
    ("pins", "reason"),
    [
        ({("0", "1"): ("1", 12)}, "through step 0 before 15"),
        ({("0", "0"): ("0", 3)}, "before now, 10"),
        ({("0", "0"): ("0", 20), ("1", "0"): ("0", 22)}, "0 runs job 0, step 0 until 25"),
        ({("0", "1"): ("1", 55)}, "1 is not working then"),
    ],
)
def test_a_pin_that_cannot_hold_is_refused_with_its_reason(pins, reason):
    shop = classic([(0, 5), (1, 5)], [(0, 5)], now=10)
    shop = replace(shop, machines=[Machine("0"), Machine("1", calendar=Calendar(downtime=((50, 60),)))])
    with pytest.raises(InputError, match=reason):
        solve(pinned(shop, pins), method="rule:fifo")


@pytest.mark.parametrize("options", [{"method": "rule:spt"}, {"method": "search", "iterations": 400}], ids=str)
@given(seed=st.integers(0, 10**6))
def test_pins_hold_with_people_tools_loads_and_assemblies(options, seed):
    shop, rng = random_real_shop(seed), random.Random(seed)
    steps = {(job.name, op.step): op for job in shop.jobs for op in job.operations}
    tasks = solve(shop, method="rule:lpt").tasks
    free = [t for t in tasks if not (steps[t[:2]].running or steps[t[:2]].outside or steps[t[:2]].operators)]
    pins = {task[:2]: (task.machine, task.start) for task in rng.sample(free, min(2, len(free)))}
    plan = solve(pinned(shop, pins), workers=1, **options)
    assert {task[:2]: (task.machine, task.start) for task in plan.tasks if task[:2] in pins} == pins


def test_two_pins_are_kept_by_a_detour_over_a_third_family():
    changeovers = {("black", "white"): 120, ("black", "grey"): 10, ("grey", "white"): 10}
    steps = ("black", 60, 0), ("grey", 20, None), ("white", 60, 120)
    jobs = [Job(name, [Operation("1", {"booth": time}, family=name, pin=pin)]) for name, time, pin in steps]
    plan = solve(Shop(jobs, [Machine("booth", changeovers=changeovers)]), method="rule:spt")
    assert [(task.job, task.start) for task in plan.tasks] == [("black", 0), ("grey", 70), ("white", 120)]


def test_two_pins_that_need_the_one_person_are_refused():
    jobs = [Job(name, [Operation("1", {name: 10}, pin=5)]) for name in "ab"]
    with pytest.raises(InputError, match="a person with the skill is not free"):
        solve(Shop(jobs, [Machine("a"), Machine("b")], people=[Person("Ann", skills=("a", "b"))]), method="rule:spt")
