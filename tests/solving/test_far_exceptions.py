"""Downtime, holidays, absences and overtime in far years, as ERPs write "some day"."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphshop import Calendar, InputError, Job, Machine, Operation, Person, Shop, solve
from graphshop.engine.build import build_problem
from graphshop.shop.calendar import A_MONDAY
from graphshop.shop.clock import DAY, HOUR, WEEK, Clock

NOW, YEAR = A_MONDAY + 3000 * WEEK + 6 * HOUR, 52 * WEEK
FAR = NOW + 72 * YEAR
DAYS = tuple((day * DAY + 6 * HOUR, day * DAY + 14 * HOUR) for day in range(5))
NIGHTS = tuple((day * DAY + 15 * HOUR, day * DAY + 23 * HOUR) for day in range(5))


def one_step(machine, person=None, *, work=HOUR, release=NOW):
    people = [Person("Ann", skills=("a",), calendar=person)] if person else []
    job = Job("1", [Operation("1", {"a": work})], release=release)
    return Shop([job], [Machine("a", calendar=machine)], people=people, clock=Clock(dated=True), now=NOW)


@pytest.mark.parametrize("kind", ["downtime", "holidays", "overtime"])
@pytest.mark.parametrize("since", [FAR, NOW + WEEK], ids=["a far day", "until a far day"])
def test_the_years_before_a_far_exception_are_not_listed(kind, since):
    usual = Calendar(DAYS)
    far = replace(usual, **{kind: ((since, FAR + DAY),)})
    rows = len(build_problem(one_step(usual, usual), "makespan").windows)
    assert len(build_problem(one_step(far, far), "makespan").windows) < 1.5 * rows


def random_calendar(rng):
    def dated():
        starts = [NOW + rng.randrange(4 * YEAR // HOUR) * HOUR for _ in range(rng.randrange(4))]
        return tuple((start, start + rng.choice([HOUR, DAY, 3 * WEEK, YEAR])) for start in starts)

    return Calendar(rng.choice([DAYS, DAYS[:1], ((5 * DAY, 9 * DAY),)]), dated(), dated(), dated())


@pytest.mark.parametrize("of_person", [False, True], ids=["machine", "person"])
@given(seed=st.integers(0, 10**6))
def test_work_in_any_year_ends_when_the_calendar_says(of_person, seed):
    rng = random.Random(seed)
    calendar = random_calendar(rng)
    for _ in range(4):
        work, release = rng.choice([1, 100, 3000]) * HOUR, NOW + rng.randrange(5 * YEAR)
        calendars = (Calendar(), calendar) if of_person else (calendar,)
        task = solve(one_step(*calendars, work=work, release=release), method="rule:fifo", workers=1).tasks[0]
        assert (task.start, task.end) == (calendar.first_open(release), calendar.finish(release, work))


def test_far_overtime_is_found_where_nothing_else_brings_machine_and_person_together():
    shop = one_step(Calendar(DAYS), Calendar(NIGHTS, overtime=((FAR, FAR + DAY),)))
    assert solve(shop, method="rule:fifo").tasks[0].start == FAR


def test_a_far_holiday_does_not_hide_that_they_never_meet():
    with pytest.raises(InputError, match="no shift is left"):
        solve(one_step(Calendar(DAYS), Calendar(NIGHTS, holidays=((FAR, FAR + DAY),))), method="rule:fifo")
