"""The engine alone, with no rule or search to make up for its mistakes. Operations are booked as they are listed."""

from dataclasses import replace

import numpy as np
import pytest
from random_shops import DAY, HOUR, MONDAY

from graphshop import Calendar, Clock, Job, Machine, Operation, Outside, Person, Progress, Shop, check
from graphshop.engine.build import build_problem
from graphshop.engine.plans import to_plan
from graphshop.engine.problem import NONE
from graphshop.engine.solution import decode

EARLY = Calendar(tuple((day * DAY + 6 * HOUR, day * DAY + 14 * HOUR) for day in range(5)))
OVEN = Machine("m", capacity=10)
ANN, BOB = (Person(name, skills=("m", "n", "o")) for name in ("Ann", "Bob"))


def at(hours):
    return MONDAY + hours * HOUR


def step(machine, hours, name="1", **fields):
    return Operation(name, {machine: hours * HOUR}, **fields)


def book(jobs, machines, objective="tardiness", **fields):
    """The cost and the plan. A job may be given as its one operation; such jobs are named A, B, ..."""
    jobs = [job if isinstance(job, Job) else Job(name, [job]) for name, job in zip("ABCDEF", jobs, strict=False)]
    machines = [Machine(machine) if isinstance(machine, str) else machine for machine in machines]
    shop = Shop(jobs, machines, **{"clock": Clock(dated=True), "now": MONDAY, **fields})
    problem = build_problem(shop, objective)
    solution = decode(problem, np.arange(shop.num_operations), np.full(shop.num_operations, NONE))
    plan = to_plan(shop, problem, solution)
    assert solution.cost.broken or check(plan) == []
    return solution.cost, plan


def hours(*shop, **fields):
    """Setup start, start and end of each operation, in hours from Monday."""
    return [tuple((time - MONDAY) / HOUR for time in task[3:]) for task in sorted(book(*shop, **fields)[1].tasks)]


def test_a_job_with_branches_is_charged_once_for_the_branch_that_ends_last():
    route = [step("m", 1), step("n", 5, "2", after=("1",)), step("o", 2, "3", after=("1",))]
    cost, _ = book([Job("A", route, due=at(2), weight=3)], "mno")
    assert (cost.value, cost.finish) == (3 * 4 * HOUR, 6 * HOUR)


def test_a_component_is_not_charged():
    jobs = [Job("A", [step("n", 3)], due=at(0), weight=9), Job("B", [step("m", 1, components=("A",))], due=at(1))]
    assert book(jobs, "mn")[0].value == 3 * HOUR


@pytest.mark.parametrize(("objective", "value"), [("tardiness", 2 * 3), ("makespan", 7), ("flowtime", 2 + 6)])
def test_each_objective_has_its_value(objective, value):
    late = Job("B", [step("m", 4, lag=HOUR)], release=at(1), due=at(4), weight=2)
    jobs = [Job("A", [step("m", 2)], due=at(9)), late]
    assert book(jobs, "m", objective)[0].value == value * HOUR


@pytest.mark.parametrize(("pin", "missed"), [(5, 0), (3, 0), (2, 1)])
def test_a_pin_is_missed_by_the_time_that_its_run_starts_late(pin, missed):
    assert book([step("m", 2), step("m", 1, setup=HOUR, pin=at(pin))], "m")[0].broken == missed * HOUR


@pytest.mark.parametrize(("setup", "begins"), [(1, 31), (2, 30), (3, 13)])
def test_a_pinned_steps_setup_takes_the_last_working_time_before_it(setup, begins):
    assert hours([step("m", 1, setup=setup * HOUR, pin=at(32))], [Machine("m", calendar=EARLY)]) == [(begins, 32, 33)]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({}, (0, 1, 5)),
        ({"setup": 0, "durations": {"m": HOUR}}, (0, 1, 5)),
        ({"size": 5}, (0, 1, 5)),
        ({"size": 6}, (5, 6, 10)),
        ({"setup": 2 * HOUR}, (5, 7, 11)),
        ({"durations": {"m": 5 * HOUR}}, (5, 6, 11)),
        ({"release": at(1)}, (5, 6, 10)),
        ({"pin": at(1)}, (0, 1, 5)),
        ({"pin": at(8)}, (5, 8, 12)),
        ({"family": "y"}, (5, 6, 10)),
        ({"attention": 0.5}, (5, 6, 10)),
        ({"crew": 2}, (5, 6, 10)),
    ],
    ids=str,
)
def test_a_step_joins_a_load_only_if_it_is_alike_and_changes_none_of_its_times(second, expected):
    first = step("m", 4, setup=HOUR, size=5, family="x")
    assert hours([first, replace(first, **{"size": 1} | second)], [OVEN]) == [(0, 1, 5), expected]


def test_every_member_takes_up_room_in_its_load():
    assert [end for *_, end in hours([step("m", 2, size=4)] * 3, [OVEN])] == [2, 2, 4]


def test_a_load_is_closed_once_other_work_is_booked_behind_it():
    jobs = [step("m", 2, size=1), step("m", 1), step("m", 2, size=1)]
    assert hours(jobs, [OVEN]) == [(0, 0, 2), (2, 2, 3), (3, 3, 5)]


def test_a_running_load_takes_the_longest_setup_and_time_left_among_its_members():
    jobs = [step("m", 1, size=1, running=Progress(HOUR)), step("m", 4, size=1, running=Progress())]
    assert hours(jobs, [OVEN]) == [(0, 1, 5)] * 2


def test_a_running_step_does_not_wait_for_its_earliest_start():
    assert hours([step("m", 2, running=Progress(), release=at(5))], "m") == [(0, 0, 2)]


@pytest.mark.parametrize(("mounted", "setup"), [(None, 2), ("a", 1), ("b", 0), ("unlisted", 0)])
def test_a_changeover_depends_on_what_is_mounted(mounted, setup):
    machine = Machine("m", family=mounted, changeovers={(None, "b"): 2 * HOUR, ("a", "b"): HOUR, ("b", "a"): 7 * HOUR})
    assert hours([step("m", 1, family="b")], [machine]) == [(0, setup, setup + 1)]


def test_a_setup_waits_for_the_shift_even_on_a_lights_out_machine():
    machine = Machine("m", calendar=EARLY, lights_out=True)
    assert hours([step("m", 20, setup=2 * HOUR, attention=0)], [machine], now=at(13)) == [(13, 31, 51)]


def test_a_holiday_of_some_machines_is_still_a_working_day_outside():
    machines = [Machine("m", calendar=replace(EARLY, holidays=((at(24), at(48)),))), Machine("n", calendar=EARLY)]
    assert hours([Operation("1", {}, outside=Outside("plater", 1))], machines) == [(0, 0, 48)]


def test_whoever_sets_up_a_step_keeps_it_although_another_person_is_free_by_then():
    _, plan = book([step("m", 1), step("n", 2, setup=HOUR)], "mn", people=[ANN, BOB])
    assert [(each.job, *each.people) for each in plan.stretches] == [("A", "Ann"), ("B", "Bob"), ("B", "Bob")]


def test_a_person_who_is_partly_busy_takes_more_so_that_another_stays_free():
    jobs = [step("m", 2, attention=0.5), step("n", 2, attention=0.5), step("o", 2)]
    assert hours(jobs, "mno", people=[ANN, BOB]) == [(0, 0, 2)] * 3


def test_a_step_takes_the_copy_of_a_tool_that_was_freed_last():
    jobs = [step("m", 2, tool="jig"), step("n", 1, tool="jig", release=at(3)), step("o", 1, tool="jig")]
    assert hours(jobs, "mno", tools={"jig": 2}) == [(0, 0, 2), (3, 3, 4), (0, 0, 1)]


def test_among_ties_each_changeover_counts_against_a_plan():
    machine = Machine("m", changeovers={("a", "b"): HOUR}, capacity=1)
    cost, _ = book([step("m", 2, family="a", size=1), step("m", 2, family="b")], [machine])
    assert (cost.finish, cost.ties) == (5 * HOUR, pytest.approx(5.2 * HOUR))


def test_a_step_with_no_machine_chosen_takes_the_one_that_ends_it_first():
    either = Operation("1", {"m": HOUR, "n": 2 * HOUR, "o": 4 * HOUR})
    assert hours([step("m", 2), either], "mno") == [(0, 0, 2), (0, 0, 2)]


def test_a_step_takes_a_copy_of_its_tool_that_is_free_when_its_setup_starts():
    jobs = [step("m", 2, tool="jig"), step("n", 1, tool="jig", setup=3 * HOUR), step("o", 1, tool="jig")]
    assert hours(jobs, "mno", tools={"jig": 2}) == [(0, 0, 2), (0, 3, 4), (2, 2, 3)]


def test_a_running_load_goes_on_at_once_although_its_shift_ends_first():
    oven = replace(OVEN, calendar=EARLY)
    assert hours([step("m", 3, size=1, running=Progress())], [oven], now=at(13)) == [(13, 13, 32)]
