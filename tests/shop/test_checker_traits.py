"""Plans worked by hand for each rule of a real shop: one that keeps the rule, and one that breaks it."""

import random
from dataclasses import replace

import pytest

from graphshop import (
    Calendar,
    Clock,
    Job,
    Machine,
    Operation,
    Outside,
    Person,
    Plan,
    Progress,
    Shop,
    Stretch,
    Task,
    check,
)
from graphshop.shop.checker.working_time import WorkingTime

HOUR, DAY = 3600, 86400
MONDAY = 1803859200  # 2027-03-01 00:00
WEEKDAYS = tuple((day * DAY + 6 * HOUR, day * DAY + 14 * HOUR) for day in range(5))
ANN, BOB = Person("Ann", skills=("m", "n", "o")), Person("Bob", skills="cell")
MACHINES = [Machine("m", work_centre="cell"), Machine("n"), Machine("o")]


def one_step_jobs(machines, *, shop=None, **operations):
    """A shop with a job for each keyword, whose value is the durations or (durations, the operation's options)."""
    pairs = {name: value if isinstance(value, tuple) else (value, {}) for name, value in operations.items()}
    jobs = [Job(name, [Operation("1", durations, **options)]) for name, (durations, options) in pairs.items()]
    return Shop(jobs, machines, **(shop or {}))


def verdict(shop, *rows):
    """Each row is (job or "job/step", machine, setup start, start, end, *(phase, start, end, "people;..."))."""
    tasks, stretches = [], []
    for name, machine, setup_start, start, end, *work in rows:
        job, _, step = name.partition("/")
        tasks.append(Task(job, step or "1", machine, setup_start, start, end))
        stretches += [Stretch(*tasks[-1][:3], *each[:3], tuple(filter(None, each[3].split(";")))) for each in work]
    return "\n".join(check(Plan(shop, tasks, stretches=stretches)))


def run(job, machine, start, end, people):
    return job, machine, start, start, end, ("run", start, end, people)


def at(day, hour=0):
    return MONDAY + day * DAY + hour * HOUR


def test_working_time_equals_a_count_hour_by_hour():
    rng = random.Random(0)

    def spans(origin, count):
        return [(start := origin + rng.randrange(168) * HOUR, start + rng.randint(1, 40) * HOUR) for _ in range(count)]

    def within(instant, intervals):
        return any(start <= instant < end for start, end in intervals)

    for _ in range(40):
        shifts, dated = rng.choice([None, spans(0, 3)]), [spans(MONDAY, rng.randint(0, 2)) for _ in range(3)]
        down, overtime, holidays = dated
        hours, worked = WorkingTime.of(Calendar(shifts, *dated)), 0
        for instant in range(at(-8), at(17), HOUR):
            in_week = (instant - MONDAY) % (7 * DAY)
            on_shift = shifts is None or within(in_week, shifts) or within(in_week + 7 * DAY, shifts)
            is_open = (on_shift and not within(instant, holidays)) or within(instant, overtime)
            worked += HOUR * (is_open and not within(instant, down))
            assert hours.between(at(-8), instant + HOUR) == worked


def test_a_step_waits_for_the_steps_that_it_names_and_no_others():
    steps = [
        Operation("a", {"m": 4}, lag=1),
        Operation("b", {"n": 2}, after=()),
        Operation("c", {"o": 1}, after=("a", "b")),
    ]
    shop = Shop([Job("J", steps, release=1)], MACHINES)
    a, b, c = ("J/a", "m", 1, 1, 5), ("J/b", "n", 1, 1, 3), ("J/c", "o", 6, 6, 7)
    assert verdict(shop, a, b, c) == ""
    assert "before the lag after step a ends at 6" in verdict(shop, a, b, ("J/c", "o", 5, 5, 6))
    assert "before step b ends at 7" in verdict(shop, a, ("J/b", "n", 5, 5, 7), c)
    assert "before the job's release" in verdict(shop, a, ("J/b", "n", 0, 0, 2), c)


def test_an_assemblys_setup_waits_for_its_component_and_the_last_lag():
    shop = one_step_jobs(MACHINES, P=({"m": 3}, {"lag": 2}), A=({"n": 1}, {"setup": 1, "components": ("P",)}))
    assert verdict(shop, ("P", "m", 0, 0, 3), ("A", "n", 5, 6, 7)) == ""
    assert "before its component P is complete at 5" in verdict(shop, ("P", "m", 0, 0, 3), ("A", "n", 4, 5, 6))


def test_a_steps_earliest_start_holds_that_step_alone():
    shop = Shop([Job("J", [Operation("1", {"m": 1}), Operation("2", {"m": 1}, setup=1, release=5)])], MACHINES)
    assert verdict(shop, ("J", "m", 0, 0, 1), ("J/2", "m", 5, 6, 7)) == ""
    assert "before its own earliest start (5)" in verdict(shop, ("J", "m", 0, 0, 1), ("J/2", "m", 4, 5, 6))


def test_efficiency_divides_runs_but_not_setups_cycles_or_what_is_left():
    machines = [Machine("m", efficiency=0.5, capacity=1)]
    options = {"R": {"running": Progress()}, "A": {"setup": 1}, "C": {"size": 1}}
    shop = one_step_jobs(machines, **{name: ({"m": 3}, each) for name, each in options.items()})
    running, cycle = ("R", "m", 0, 0, 3), ("C", "m", 10, 10, 13)
    assert verdict(shop, running, ("A", "m", 3, 4, 10), cycle) == ""
    assert "takes 6 on m, but has 3" in verdict(shop, running, ("A", "m", 3, 4, 7), cycle)


@pytest.mark.parametrize(
    ("lights_out", "attention", "end"), [(True, 0, 7), (True, 0.5, 11), (False, 0, 11)], ids=["dark", "tended", "plain"]
)
def test_only_an_unattended_run_on_a_lights_out_machine_goes_through_a_holiday(lights_out, attention, end):
    machine = Machine("m", calendar=Calendar(downtime=((1, 2),), holidays=((3, 7),)), lights_out=lights_out)
    shop = one_step_jobs([machine], A=({"m": 6}, {"attention": attention}))
    assert verdict(shop, ("A", "m", 0, 0, end)) == ""
    assert "takes 6 on m" in verdict(shop, ("A", "m", 0, 0, 18 - end))
    shop = replace(shop, people=[ANN])
    pieces = [("run", start, stop, "Ann" * bool(attention)) for start, stop in ((0, 1), (2, 7))]
    assert ("m is closed" in verdict(shop, ("A", "m", 0, 0, 7, *pieces))) == (end != 7)


def test_a_step_of_no_time_needs_no_open_machine_and_no_one():
    shop = one_step_jobs([Machine("m", calendar=Calendar(downtime=((0, 9),)))], A={"m": 0})
    assert verdict(shop, ("A", "m", 2, 2, 2)) == verdict(replace(shop, people=[ANN]), ("A", "m", 2, 2, 2)) == ""


SETUP, FIRST, SECOND = ("setup", 0, 2, "Ann"), ("run", 2, 4, "Ann"), ("run", 6, 8, "Bob")


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ((SETUP, FIRST, SECOND), None),
        ((), "must say who works when"),
        ((FIRST, SECOND), "needs a setup of 2 on m, but its stretches add up to 0"),
        ((SETUP, FIRST, ("run", 6, 7, "Bob")), "needs a run of 4 on m, but its stretches add up to 3"),
        ((SETUP, FIRST, ("run", 7, 9, "Bob")), "not within the planned run"),
        ((SETUP, FIRST, FIRST), "overlaps the stretch before it"),
        ((SETUP, ("run", 3, 4, "Ann"), ("run", 5, 8, "Bob")), "starts at 2, but is not worked until 3"),
        ((SETUP, FIRST, ("run", 4, 6, "Bob")), "m is closed"),
        ((SETUP, FIRST, ("run", 6, 8, "Ann")), "Ann is not at work"),
        ((SETUP, FIRST, ("run", 6, 8, "Cy")), "Cy, who does not have the skill cell"),
        ((SETUP, FIRST, ("run", 6, 8, "Di")), "Di, whom the shop does not have"),
        ((SETUP, FIRST, ("run", 6, 8, "")), "takes one person, but has no one"),
        ((("setup", 0, 2, "Ann;Bob"), FIRST, SECOND), "takes one person, but has Ann and Bob"),
        ((SETUP, FIRST, SECOND, ("run", 8, 8, "Bob")), "an end after its start"),
        ((SETUP, FIRST, SECOND, ("clean", 8, 9, "Bob")), "must be setup or run"),
    ],
)
def test_work_may_pause_and_be_handed_over_to_someone_skilled_and_present(work, message):
    people = [replace(ANN, calendar=Calendar(downtime=((7, 20),))), BOB, Person("Cy", skills="n")]
    machine = Machine("m", work_centre="cell", calendar=Calendar(downtime=((4, 5),)))
    shop = one_step_jobs([machine], A=({"m": 4}, {"setup": 2}), shop={"people": people})
    found = verdict(shop, ("A", "m", 0, 2, 8, *work))
    assert message in found if message else found == ""


def test_a_crew_is_that_many_different_people():
    shop = one_step_jobs(MACHINES, A=({"m": 2}, {"crew": 2}), shop={"people": [ANN, BOB]})
    assert verdict(shop, run("A", "m", 0, 2, "Bob;Ann")) == ""
    assert "takes 2 people, but has Ann" in verdict(shop, run("A", "m", 0, 2, "Ann"))
    assert "names a person twice" in verdict(shop, run("A", "m", 0, 2, "Ann;Ann"))


def test_shares_of_attention_add_up_to_one_person_at_most_and_a_setup_takes_all():
    def shop(last, **options):
        shares = {"A": ({"m": 4}, {"attention": 0.1}), "B": ({"n": 4}, {"attention": 0.2})}
        return one_step_jobs(MACHINES, **shares, C=({"o": 2}, {"attention": last, **options}), shop={"people": [ANN]})

    both = run("A", "m", 0, 4, "Ann"), run("B", "n", 0, 4, "Ann")
    assert verdict(shop(0.7), *both, run("C", "o", 1, 3, "Ann")) == ""
    assert "Ann is needed 101 % at 1" in verdict(shop(0.71), *both, run("C", "o", 1, 3, "Ann"))
    assert verdict(shop(1), *both, run("C", "o", 4, 6, "Ann")) == ""
    assert "130 % at 3" in verdict(
        shop(0, setup=1), *both, ("C", "o", 3, 4, 6, ("setup", 3, 4, "Ann"), ("run", 4, 6, ""))
    )
    assert "takes no one, but has Ann" in verdict(shop(0), *both, run("C", "o", 4, 6, "Ann"))


def test_a_pinned_steps_setup_may_end_early_and_no_stretch_is_before_now():
    operations = {"A": ({"m": 1}, {"setup": 1, "pin": 9}), "R": ({"n": 2}, {"running": Progress(start=-3)})}
    shop = one_step_jobs(MACHINES, **operations, shop={"people": [ANN]})
    pinned = "A", "m", 4, 9, 10, ("setup", 4, 5, "Ann"), ("run", 9, 10, "Ann")
    assert verdict(shop, pinned, ("R", "n", -3, -3, 3, ("run", 1, 3, "Ann"))) == ""
    assert "begins before now" in verdict(shop, pinned, ("R", "n", -3, -3, 1, ("run", -1, 1, "Ann")))


def test_one_listed_operator_does_all_of_a_step_in_their_own_time():
    operators = {"n": {"Ann": 2, "Bob": 3}}
    people = [ANN, BOB, Person("Cy", skills="n")]
    shop = one_step_jobs(MACHINES, A=({"n": 2}, {"setup": 1, "operators": operators}), shop={"people": people})

    def by(setter, runner, end):
        return verdict(shop, ("A", "n", 0, 1, end, ("setup", 0, 1, setter), ("run", 1, end, runner)))

    assert by("Ann", "Ann", 3) == by("Bob", "Bob", 4) == ""
    assert "needs a run of 3" in by("Bob", "Bob", 3)
    assert "one operator throughout" in by("Ann", "Bob", 3)
    assert "only Ann or Bob can do it" in by("Cy", "Cy", 3)


def test_a_tool_is_held_from_the_setup_or_from_now_to_the_end():
    operations = {"A": ({"m": 2}, {"tool": "jig", "setup": 1}), "R": ({"n": 2}, {"tool": "jig", "running": Progress()})}
    shop = one_step_jobs(MACHINES, **operations, shop={"tools": {"jig": 1}})
    overlapping = ("R", "n", 0, 0, 2), ("A", "m", 1, 2, 4)
    assert verdict(shop, ("R", "n", 0, 0, 2), ("A", "m", 2, 3, 5)) == ""
    assert "2 copies of tool jig are needed at 1" in verdict(shop, *overlapping)
    assert verdict(replace(shop, tools={"jig": 2}), *overlapping) == ""
    assert "needed at 0" in verdict(shop, ("A", "m", 0, 1, 3), ("R", "n", 3, 3, 5))


OVEN = Machine("m", capacity=0.3, changeovers={(None, "x"): 1})


@pytest.mark.parametrize(
    ("change", "times", "message"),
    [
        ({}, (0, 3, 8), None),
        ({}, (0, 2, 7), "needs a setup of 3"),
        ({}, (0, 3, 7), "takes 5 on m"),
        ({"size": 0.21}, (0, 3, 8), "load of size 0.31 on m, whose capacity is 0.3"),
        ({"family": None}, (0, 3, 8), "families differ"),
        ({"attention": 0.5}, (0, 3, 8), "different crews"),
        ({"size": None}, (0, 3, 8), "busy with job A"),
        ({"tool": "rack"}, (0, 3, 8), "2 copies of tool rack"),
    ],
)
def test_a_load_is_one_family_within_the_capacity_and_takes_the_longest_times(change, times, message):
    first = {"size": 0.1, "family": "x", "setup": 1, "tool": "rack"}
    second = {"size": 0.2, "family": "x", "setup": 2} | change
    shop = one_step_jobs([OVEN], A=({"m": 5}, first), B=({"m": 4}, second), shop={"tools": {"rack": 1}})
    found = verdict(shop, ("A", "m", *times), ("B", "m", *times))
    assert message in found if message else found == ""


def test_the_members_of_a_load_repeat_its_stretches_which_count_once():
    shop = one_step_jobs([OVEN], A=({"m": 2}, {"size": 0.1}), B=({"m": 2}, {"size": 0.1}), shop={"people": [ANN]})
    assert verdict(shop, run("A", "m", 0, 2, "Ann"), run("B", "m", 0, 2, "Ann")) == ""
    assert "the same stretches" in verdict(shop, run("A", "m", 0, 2, "Ann"), ("B", "m", 0, 0, 2))


def test_an_oversized_step_takes_cycles_back_to_back_that_are_never_interrupted():
    oven = replace(OVEN, calendar=Calendar(downtime=((2, 3),)), work_centre="cell")
    shop = one_step_jobs([oven], A=({"m": 2}, {"size": 0.9}))
    assert verdict(shop, ("A", "m", 3, 3, 9)) == ""
    assert "takes 6 on m" in verdict(shop, ("A", "m", 3, 3, 5))
    assert "never interrupted" in verdict(shop, ("A", "m", 0, 0, 7))
    shop = replace(shop, people=[ANN, BOB])
    assert verdict(shop, ("A", "m", 3, 3, 9, ("run", 3, 4, "Ann"), ("run", 4, 9, "Bob"))) == ""
    assert "never interrupted" in verdict(shop, ("A", "m", 3, 3, 10, ("run", 3, 4, "Ann"), ("run", 5, 10, "Bob")))


def test_a_running_load_takes_the_longest_time_left_may_pause_and_takes_no_one_new():
    oven = replace(OVEN, calendar=Calendar(downtime=((2, 3),)))
    shop = one_step_jobs(
        [oven],
        A=({"m": 1}, {"size": 0.1, "running": Progress(start=-2)}),
        B=({"m": 4}, {"size": 0.1, "running": Progress()}),
        C=({"m": 1}, {"size": 0.1}),
    )
    a, b, c = ("A", "m", -2, -2, 5), ("B", "m", 0, 0, 5), ("C", "m", 5, 5, 6)
    assert verdict(shop, a, b, c) == ""
    assert "their times must be the same" in verdict(shop, ("A", "m", -2, -2, 1), b, c)
    assert "busy with job A" in verdict(shop, a, b, ("C", "m", 0, 0, 5))


def test_a_running_member_without_a_known_start_may_start_when_its_load_goes_on():
    oven = replace(OVEN, calendar=Calendar(downtime=((0, 3),)))
    known, unknown = ({"size": 0.1, "running": progress} for progress in (Progress(start=-2), Progress()))
    shop = one_step_jobs([oven], A=({"m": 1}, known), B=({"m": 1}, unknown))
    assert verdict(shop, ("A", "m", -2, -2, 4), ("B", "m", 3, 3, 4)) == ""


def test_loads_of_no_time_may_follow_one_another_at_one_instant():
    sized = {name: ({"m": 0}, {"size": 0.3, "family": family}) for name, family in zip("ABC", "yyz", strict=True)}
    assert verdict(one_step_jobs([OVEN], **sized), *((name, "m", 0, 0, 0) for name in "ABC")) == ""


HOLIDAY = ((at(7), at(8)),)


@pytest.mark.parametrize(
    ("calendar", "person", "days", "back"),
    [
        (Calendar(WEEKDAYS), None, 0, at(4)),
        (Calendar(WEEKDAYS), None, 1, at(5)),
        (Calendar(WEEKDAYS), None, 2, at(8)),
        (Calendar(WEEKDAYS, holidays=HOLIDAY), None, 2, at(9)),
        (Calendar(WEEKDAYS, downtime=HOLIDAY, overtime=((at(5, 6), at(5, 9)),)), None, 2, at(8)),
        (Calendar(WEEKDAYS), Calendar(((4 * DAY + 22 * HOUR, 5 * DAY + 6 * HOUR),)), 2, at(6)),
        (Calendar(), Calendar(WEEKDAYS), 2, at(8)),
        (Calendar(holidays=HOLIDAY), None, 4, at(9)),
    ],
)
def test_outside_work_that_leaves_on_a_thursday_is_back_after_its_working_days(calendar, person, days, back):
    options = {"clock": Clock(dated=True), "now": MONDAY, "people": [Person("Ann", calendar=person)] if person else []}
    shop = one_step_jobs([Machine("m", calendar=calendar)], A=({}, {"outside": Outside("plater", days)}), shop=options)
    assert verdict(shop, ("A", "plater", at(3, 10), at(3, 10), back)) == ""
    assert "is back at" in verdict(shop, ("A", "plater", at(3, 10), at(3, 10), back - 1))
    assert "has no setup" in verdict(shop, ("A", "plater", at(3, 9), at(3, 10), back))
    assert "outside work at plater" in verdict(shop, ("A", "m", at(3, 10), at(3, 10), back))
    assert "has no stretches" in verdict(shop, run("A", "plater", at(3, 10), back, ""))


def test_outside_work_that_is_overdue_keeps_when_it_left_and_ends_no_sooner_than_now():
    away = {"outside": Outside("plater", 1), "running": Progress(start=at(-9))}
    shop = one_step_jobs(MACHINES, A=({}, away), shop={"clock": Clock(dated=True), "now": MONDAY})
    assert verdict(shop, ("A", "plater", at(-9), at(-9), MONDAY)) == ""
    assert "ends before now" in verdict(shop, ("A", "plater", at(-9), at(-9), at(-7)))
    assert "began at 2027-02-20" in verdict(shop, ("A", "plater", MONDAY, MONDAY, at(2)))


def test_a_size_of_exactly_seven_loads_takes_seven_cycles_despite_rounding():
    assert verdict(one_step_jobs([OVEN], A=({"m": 1}, {"size": 2.1})), ("A", "m", 0, 0, 7)) == ""


def test_a_running_load_takes_the_largest_crew_of_its_members():
    members = {name: ({"m": 2}, {"size": 0.1, "running": Progress(), "crew": n}) for name, n in (("A", 1), ("B", 2))}
    shop = one_step_jobs([replace(OVEN, work_centre="cell")], **members, shop={"people": [ANN, BOB]})
    assert verdict(shop, *(run(job, "m", 0, 2, "Ann;Bob") for job in "AB")) == ""
    assert "takes 2 people" in verdict(shop, *(run(job, "m", 0, 2, "Ann") for job in "AB"))


def test_every_step_that_overlaps_a_long_one_is_named():
    shop = one_step_jobs(MACHINES, A={"m": 9}, B={"m": 1}, C={"m": 1})
    assert verdict(shop, ("A", "m", 0, 0, 9), ("B", "m", 2, 2, 3), ("C", "m", 5, 5, 6)).count("busy with job A") == 2


def test_a_size_just_over_the_capacity_takes_a_second_cycle():
    shop = one_step_jobs([OVEN], A=({"m": 2}, {"size": 0.31}))
    assert verdict(shop, ("A", "m", 0, 0, 4)) == ""
    assert "takes 4 on m" in verdict(shop, ("A", "m", 0, 0, 2))


def test_work_cannot_start_now_on_a_machine_that_is_closed_now():
    shop = one_step_jobs([Machine("m", calendar=Calendar(downtime=((0, 3),)))], A={"m": 2})
    assert verdict(shop, ("A", "m", 3, 3, 5)) == ""
    assert "when m is closed" in verdict(shop, ("A", "m", 0, 0, 5))


def test_the_members_of_a_load_name_the_same_people():
    member = {"m": 2}, {"size": 0.1}
    shop = one_step_jobs([replace(OVEN, work_centre="cell")], A=member, B=member, shop={"people": [ANN, BOB]})
    assert "the same stretches" in verdict(shop, run("A", "m", 0, 2, "Ann"), run("B", "m", 0, 2, "Bob"))
