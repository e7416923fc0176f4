from dataclasses import replace

import pytest

from graphshop import Calendar, Job, Machine, Operation, Plan, Progress, Shop, Task, check

SHOP = Shop(
    [
        Job("A", [Operation("1", {"saw": 3}, family="x", lag=2), Operation("2", {"mill": 4})], due=10, weight=2),
        Job("B", [Operation("1", {"saw": 5}, family="y")], release=1, due=20),
        Job("C", [Operation("1", {"mill": 2}, running=Progress())]),
        Job("D", [Operation("1", {"mill": 1}, pin=30)], release=25),
    ],
    [Machine("saw", changeovers={("x", "y"): 2}), Machine("mill", calendar=Calendar(downtime=((7, 10),)))],
)
TASKS = {
    "A1": Task("A", "1", "saw", 0, 0, 3),
    "A2": Task("A", "2", "mill", 5, 5, 12),
    "B1": Task("B", "1", "saw", 3, 5, 10),
    "C1": Task("C", "1", "mill", 0, 0, 2),
    "D1": Task("D", "1", "mill", 30, 30, 31),
}


def test_a_plan_worked_by_hand_is_valid_and_has_its_scores():
    plan = Plan(SHOP, TASKS.values())
    assert check(plan) == []
    assert (plan.makespan, plan.tardiness, plan.flowtime) == (31, 4, 12 + 9 + 2 + 6)


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("A1", {"machine": "mill"}, "can only run on saw"),
        ("A1", {"end": 2}, "takes 3 on saw, but has 2"),
        ("A1", {"start": 4}, "in the order"),
        ("A1", {"setup_start": -1, "start": -1, "end": 2}, "before now"),
        ("A1", {"step": "9"}, "not an open operation"),
        ("A2", {"setup_start": 2, "start": 2, "end": 6}, "before step 1 ends"),
        ("A2", {"setup_start": 4, "start": 4, "end": 11}, "before the lag"),
        ("A2", {"end": 9}, "takes 4 on mill, but has 2"),
        ("A2", {"setup_start": 8, "start": 8, "end": 14}, "when mill is closed"),
        ("B1", {"setup_start": 2}, "busy with job A"),
        ("B1", {"setup_start": 4}, "needs a setup of 2"),
        ("B1", {"setup_start": 0}, "before the job's release"),
        ("C1", {"setup_start": 12, "start": 12, "end": 14}, "goes before job A"),
        ("D1", {"setup_start": 31, "start": 31, "end": 32}, "pinned to 30"),
    ],
)
def test_each_kind_of_broken_plan_is_named(key, change, message):
    tasks = TASKS | {key: TASKS[key]._replace(**change)}
    assert message in "\n".join(check(Plan(SHOP, tasks.values())))


def test_a_missing_and_a_repeated_operation_are_named():
    plan = Plan(SHOP, TASKS.values())
    assert check(replace(plan, tasks=plan.tasks[:-1])) == ["Job D, step 1 is missing from the plan."]
    assert check(replace(plan, tasks=(*plan.tasks, TASKS["A1"]))) == ["Job A, step 1 is planned more than once."]
