from dataclasses import replace

import pytest
from random_shops import DAY, HOUR, MONDAY, random_shop

from graphshop import (
    Calendar,
    Clock,
    Job,
    Machine,
    Operation,
    Outside,
    Person,
    Plan,
    Shop,
    Stretch,
    Task,
    check,
    critical_path,
    solve,
)
from graphshop.shop.lateness import Cause, late_orders
from graphshop.shop.timelines import timelines
from graphshop.shop.waiting import Kind

WEEKDAYS = Calendar(tuple((day * DAY, day * DAY + 8 * HOUR) for day in range(5)))
BOOTHS = [Machine("W1", work_centre="WELD"), Machine("W2", work_centre="WELD")]


def by_hand(shop, *rows, person=None):
    """A valid plan from rows of job, machine, start and end. Each job's steps are numbered from 1."""
    steps = [str(sum(row[0] == job for row in rows[: at + 1])) for at, (job, *_) in enumerate(rows)]
    tasks = [
        Task(job, step, machine, start, start, end)
        for (job, machine, start, end), step in zip(rows, steps, strict=True)
    ]
    stretches = [Stretch(*task[:3], "run", task.start, task.end, (person,)) for task in tasks if person]
    plan = Plan(shop, tasks, stretches=stretches)
    assert check(plan) == []
    return plan


def cause_of(plan):
    (late,) = late_orders(plan)
    return late.cause


def dated(job, machine):
    return Shop([job], [machine], clock=Clock(dated=True), now=MONDAY)


def at(hours):
    return MONDAY + hours * HOUR


def two_welds(**needs):
    return [
        Job("A", [Operation("1", {"W1": 4, "W2": 4}, **needs)]),
        Job("B", [Operation("1", {"W1": 2, "W2": 2}, **needs)], due=3),
    ]


@pytest.mark.parametrize(
    ("due", "setup", "blocker", "expected"),
    [
        (-9, 0, 4, "already overdue"),
        (-1, 0, 4, "already overdue; also waiting for m"),
        (3, 0, 4, "waiting for m"),
        (3, 4, 0, "setup"),
        (1, 0, 0, "more work than time: 2 at the earliest"),
    ],
)
def test_a_late_order_has_its_cause(due, setup, blocker, expected):
    jobs = [
        Job("first", [Operation("1", {"m": blocker})]),
        Job("late", [Operation("1", {"m": 2}, setup=setup)], due=due),
    ]
    tasks = [
        Task("first", "1", "m", 0, 0, blocker),
        Task("late", "1", "m", blocker, blocker + setup, blocker + setup + 2),
    ]
    plan = Plan(Shop(jobs, [Machine("m")]), tasks)
    assert cause_of(plan).text(plan.shop) == expected


@pytest.mark.parametrize("booth", ["W1", "W2"])
def test_with_a_booth_free_it_is_the_welder_who_is_missing(booth):
    shop = Shop(two_welds(), BOOTHS, people=[Person("Ann", skills="WELD")])
    plan = by_hand(shop, ("A", "W1", 0, 4), ("B", booth, 4, 6), person="Ann")
    assert cause_of(plan)[:4] == (Kind.PEOPLE, "WELD", 4, ((0, 4),))
    assert [task.job for task in critical_path(plan)] == ["A", "B"]


def test_an_order_waits_for_the_only_fixture():
    plan = by_hand(Shop(two_welds(tool="JIG"), BOOTHS, tools={"JIG": 1}), ("A", "W1", 0, 4), ("B", "W2", 4, 6))
    assert cause_of(plan).text(plan.shop) == "waiting for tool JIG"
    assert [task.job for task in critical_path(plan)] == ["A", "B"]


def test_an_assembly_is_late_for_what_held_up_its_last_component():
    jobs = [
        Job("other", [Operation("1", {"W1": 4})]),
        Job("part", [Operation("1", {"W1": 1}, lag=1)], due=0),
        Job("frame", [Operation("1", {"W2": 1}), Operation("2", {"W2": 1}, components=("part",))], due=4),
    ]
    rows = ("other", "W1", 0, 4), ("part", "W1", 4, 5), ("frame", "W2", 0, 1), ("frame", "W2", 6, 7)
    plan = by_hand(Shop(jobs, BOOTHS), *rows)
    assert cause_of(plan).text(plan.shop) == "component part: waiting for W1"
    assert [task[:2] for task in critical_path(plan)] == [("other", "1"), ("part", "1"), ("frame", "2")]
    sooner = replace(plan, shop=Shop([*jobs[:2], replace(jobs[2], due=2)], BOOTHS))
    assert cause_of(sooner).text(plan.shop).startswith("waiting for component part: 3 at the earliest")


def test_a_component_that_was_made_in_time_is_not_blamed():
    jobs = [
        Job("other", [Operation("1", {"W1": 4}), Operation("2", {"W2": 4})]),
        Job("part", [Operation("1", {"W1": 1})]),
        Job("frame", [Operation("1", {"W2": 1}, components=("part",))], due=8),
    ]
    rows = ("other", "W1", 0, 4), ("other", "W2", 4, 8), ("part", "W1", 4, 5), ("frame", "W2", 8, 9)
    assert cause_of(by_hand(Shop(jobs, BOOTHS), *rows)) == Cause(Kind.MACHINE, "W2", 3, ((5, 8),))


def test_the_critical_path_takes_the_longer_of_two_branches():
    steps = [
        Operation("1", {"W1": 5}),
        Operation("2", {"W2": 1}, after=()),
        Operation("3", {"W2": 1}, after=("1", "2")),
    ]
    plan = by_hand(Shop([Job("A", steps)], BOOTHS), ("A", "W1", 0, 5), ("A", "W2", 0, 1), ("A", "W2", 5, 6))
    assert [task.step for task in critical_path(plan)] == ["1", "3"]


def test_an_order_waits_for_its_material():
    job = Job("A", [Operation("1", {"W1": 1}), Operation("2", {"W1": 2}, release=5)], due=6)
    plan = by_hand(Shop([job], BOOTHS), ("A", "W1", 0, 1), ("A", "W1", 5, 7))
    assert cause_of(plan).text(plan.shop) == "waiting for material: 7 at the earliest"


def test_an_order_is_late_for_its_days_at_the_plater():
    job = Job("A", [Operation("1", {"m": HOUR}), Operation("2", {}, outside=Outside("PLATER", 2))], due=at(48))
    plan = by_hand(
        dated(job, Machine("m", calendar=WEEKDAYS)), ("A", "m", at(0), at(1)), ("A", "PLATER", at(1), at(72))
    )
    assert cause_of(plan).text(plan.shop) == "outside at PLATER: 2027-03-03 at the earliest"


@pytest.mark.parametrize(
    ("closed", "due", "end", "expected"),
    [(None, 12, 25, "off shift"), ("holidays", 30, 49, "holiday"), ("downtime", 30, 49, "downtime of m")],
)
def test_nights_holidays_and_downtime_are_told_apart(closed, due, end, expected):
    calendar = replace(WEEKDAYS, **{closed: ((at(24), at(48)),)} if closed else {})
    job = Job("A", [Operation("1", {"m": 9 * HOUR})], due=at(due))
    plan = by_hand(dated(job, Machine("m", calendar=calendar)), ("A", "m", at(0), at(end)))
    assert cause_of(plan).text(plan.shop).startswith(f"{expected}: ")
    assert next(timelines(plan)).time(Kind.OFF_SHIFT) == (32 if closed else 16) * HOUR


@pytest.mark.parametrize("seed", range(20))
def test_a_timeline_accounts_for_every_instant(seed):
    plan = solve(random_shop(seed), method="rule:edd")
    for timeline in timelines(plan):
        edges = [plan.shop.now, *(instant for span in timeline.spans for instant in span[:2]), timeline.end]
        assert edges[::2] == edges[1::2] and edges == sorted(edges)


def test_material_that_leaves_no_slack_is_named_beside_the_queue():
    jobs = [
        Job("A", [Operation("1", {"M": 2}, release=10)], due=12),
        Job("B", [Operation("1", {"M": 11})]),
    ]
    plan = by_hand(Shop(jobs, [Machine("M")]), ("B", "M", 0, 11), ("A", "M", 11, 13))
    assert cause_of(plan).text(plan.shop) == "waiting for M; also waiting for material"


def test_a_downtime_that_is_the_cause_is_not_named_again_as_the_longest_wait():
    machine = Machine("M", calendar=Calendar(downtime=((0, 10),)))
    jobs = [Job("A", [Operation("1", {"M": 2})], due=11), Job("B", [Operation("1", {"M": 4})])]
    plan = by_hand(Shop(jobs, [machine]), ("B", "M", 10, 14), ("A", "M", 14, 16))
    assert cause_of(plan).text(plan.shop) == "downtime of M: 12 at the earliest; also waiting for M"
