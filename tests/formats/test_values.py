"""Each value that the manual says a plant's tables can give, against a figure worked by hand."""

from datetime import datetime

import pytest

from graphshop import InputError, read_shop

NOW = "2027-03-01 06:00"  # a Monday
STEPS = "Job,Step,Machine,Run Time (min)"
ONE = f"{STEPS}\nA,10,MILL,60\n"
WEEK = "Days,Start,End\nMon-Fri,06:00,14:00\n"
MACHINES = "Machine,Work Center\nMILL,CUT\nSAW,CUT\nOVEN,HEAT\n"
ANN = "Employee,Skills\nAnn,MILL\n"


@pytest.fixture
def read(tables):
    return lambda **texts: read_shop(tables(**{"operations": ONE} | texts), now=NOW)


def when(shop, ticks):
    return f"{shop.clock.instant(ticks):%a %H:%M}"


def open_times(shop, owner):
    """In the first week."""
    week = (shop.clock.ticks(datetime(2027, 3, day)) for day in (1, 8))
    return [f"{when(shop, start)}-{when(shop, end)[4:]}" for start, end in owner.calendar.windows(*week)]


def days(names, hours="06:00-14:00"):
    return [f"{name} {hours}" for name in names.split()]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"shifts": "Days,Start,End\nSat-Mon,06:00,14:00\n"}, days("Mon Sat Sun")),
        ({"shifts": 'Days,Start,End\n"Mon, Wed",22:00,06:00\nFri,,\n'}, days("Mon Wed", "22:00-06:00")),
        ({"shifts": "Days,Start,End\nTue,00:00,24:00\n"}, ["Tue 00:00-00:00"]),
        ({"shifts": "Date,Start,End\n2027-03-03,08:00,12:00\n"}, ["Wed 08:00-12:00"]),
        ({"holidays": "Date\n2027-03-02\n"}, days("Mon Wed Thu Fri")),
        ({"holidays": "Start,End\n2027-03-02,2027-03-04\n"}, days("Mon Fri")),
        ({"downtime": "Machine,Date,End Date\nMILL,2027-03-02,2027-03-04\n"}, days("Mon Fri")),
        ({"downtime": "Machine,Date,End Date,Start,End\nMILL,2027-03-01,2027-03-04,10:00,14:00\n"},
         ["Mon 06:00-10:00", *days("Fri")]),
        ({"downtime": "Machine,Date,End Date,Start,End\nMILL,2027-03-02,2027-03-04,,\nMILL,2027-03-06,,08:00,09:00\n"},
         days("Mon Fri")),
        ({"downtime": "Machine,Date,Start,End\nMILL,2027-03-01,12:00,08:00\n"},
         ["Mon 06:00-12:00", "Tue 08:00-14:00", *days("Wed Thu Fri")]),
        ({"downtime": "Machine,Start,Duration (h)\nMILL,2027-03-01 06:00,3\n"},
         ["Mon 09:00-14:00", *days("Tue Wed Thu Fri")]),
        ({"overtime": "Date,End Date,Start,End\n2027-03-06,2027-03-07,06:00,14:00\n"},
         days("Mon Tue Wed Thu Fri Sat Sun")),
        ({"overtime": "Date,End Date,Days,Start,End\n2027-03-01,2027-03-31,Sat,06:00,14:00\n"},
         days("Mon Tue Wed Thu Fri Sat")),
    ],
)  # fmt: skip
def test_when_a_machine_is_open(read, texts, expected):
    shop = read(**{"shifts": WEEK} | texts)
    assert open_times(shop, shop.machines[0]) == expected


def test_a_machines_shifts_go_before_its_work_centres_and_those_before_the_plants(read):
    rows = "Machine,Work Center,Days,Start,End\nMILL,,Mon,06:00,14:00\n,CUT,Tue,06:00,14:00\n,,Wed,06:00,14:00\n"
    shop = read(machines=MACHINES, shifts=rows)
    found = {machine.name: open_times(shop, machine) for machine in shop.machines}
    assert found == {"MILL": days("Mon"), "SAW": days("Tue"), "OVEN": days("Wed")}


def test_the_whole_plants_downtime_closes_machines_and_its_holidays_close_people_too(read):
    shop = read(shifts=WEEK, people=ANN, downtime="Machine,Date\nall,2027-03-02\n", holidays="Date\n2027-03-03\n")
    assert open_times(shop, shop.machines[0]) == days("Mon Thu Fri")
    assert open_times(shop, shop.people[0]) == days("Mon Tue Thu Fri")


def test_a_holiday_of_one_calendar_closes_only_those_who_have_it(read):
    shop = read(
        machines="Machine,Calendar\nMILL,North\nSAW,South\n",
        shifts="Calendar,Days,Start,End\nNorth,Mon-Tue,06:00,14:00\nSouth,Mon-Tue,06:00,14:00\n",
        holidays="Calendar,Date\nNorth,2027-03-01\n",
    )
    assert [open_times(shop, machine) for machine in shop.machines] == [days("Tue"), days("Mon Tue")]


def test_the_most_specific_changeover_counts(read):
    operations = f"{STEPS},Family\n" + "".join(f"{name},10,MILL|SAW,5,{name}\n" for name in "abc")
    rows = ",*,*,1", ",a,*,2", ",*,b,3", ",c,b,4", "MILL,c,b,5", ",none,*,6"
    mill, saw = read(operations=operations, setups="\n".join(("Machine,From,To,Setup (min)", *rows))).machines
    expected = {"ab": 3, "ac": 2, "ba": 1, "bc": 1, "ca": 1, "cb": 4}
    assert {pair: saw.changeovers[tuple(pair)] / 60 for pair in expected} == expected
    assert (mill.changeovers["c", "b"], mill.changeovers[None, "a"]) == (5 * 60, 6 * 60)


@pytest.mark.parametrize(
    ("headings", "cells", "minutes"),
    [
        ("Run Time", "1h 30min", 90),
        ("Run Time (h)", "1:30", 90),
        ("Run Time", "1:02:30", 62.5),
        ("Run Time (mm:ss)", "1:30", 1.5),
        ("Run Time (h:mm)", "1:30", 90),
        ("Run Time,Unit", "2,h", 120),
        ("Time per Piece (min),Quantity", "2,10 pcs", 20),
        ("Time per Piece (min),Base Quantity,Quantity", "30,100,400", 120),
        ("Time per Piece (min),Quantity,Qty Left", "2,10,3", 6),
        ("Time per Piece (min),Quantity,Qty Done", "2,10,4", 12),
        ("Time per Piece (min),Quantity,Qty Done,Status", "2,10,12,Running", 0),
        ("Fixed Time (min),Time per Piece (min),Quantity", "20,2,10", 40),
        ("Run Time (min),Time per Piece (min),Quantity,Setup (min)", "50,2,10,30", 20),
        ("Run Time (min),Remaining (min),Status", "60,25,Running", 25),
        ("Run Time (min),Remaining (min),Status", "60,25,Paused", 25),
    ],
)
def test_the_run_time_that_is_left(read, headings, cells, minutes):
    shop = read(operations=f"Job,Step,Machine,{headings}\nA,10,MILL,{cells}\n")
    assert shop.jobs[0].operations[0].durations == {"MILL": minutes * 60}


@pytest.mark.parametrize(
    ("headings", "cells", "fields"),
    [
        ("Setup (min),Lag (h),Wait (h)", "5,1,2", {"setup": 300, "lag": 3 * 3600}),
        ("Crew,Attention", "2,50%", {"crew": 2, "attention": 0.5}),
        ("Attention", "25", {"attention": 0.25}),
        ("Crew", "0.5", {"crew": 1, "attention": 0.5}),
        ("Unattended", "yes", {"attention": 0}),
        ("Tool", "none", {"tool": None}),
        ("Load Size,Size per Piece,Quantity", "3,2,10", {"size": 23}),
        ("Alternatives,Pinned Machine", "SAW,SAW", {"durations": {"SAW": 3600}}),
    ],
)
def test_what_else_a_step_needs(read, headings, cells, fields):
    operation = read(operations=f"{STEPS},{headings}\nA,10,MILL,60,{cells}\n").jobs[0].operations[0]
    assert {name: getattr(operation, name) for name in fields} == fields


@pytest.mark.parametrize(("cell", "expected"), [("3", 3), ("2.2", 3), ("2 weeks", 10)])
def test_days_outside_are_whole_working_days(read, cell, expected):
    shop = read(operations=f"{STEPS},Outside Lead Days\nA,10,MILL,60,\nA,20,PLATER,,{cell}\n")
    assert shop.jobs[0].operations[1].outside.days == expected


def test_a_step_waits_for_the_last_of_its_materials_and_a_row_without_a_step_holds_the_first(read):
    rows = (
        "Job,Step,Arrival\nA,20,2027-03-02 08:00\nA,20,2027-03-04 08:00\nA,20,2027-03-03 08:00\nA,,2027-03-02 09:00\n"
    )
    shop = read(operations=f"{ONE}A,20,SAW,5\n", materials=rows)
    assert [when(shop, step.release) for step in shop.jobs[0].operations] == ["Tue 09:00", "Thu 08:00"]


def test_the_lag_after_a_complete_step_runs_from_its_actual_end(read):
    shop = read(operations=f"{STEPS},Lag (h),Actual End\nA,10,SAW,5,8,2027-03-01 04:00\nA,20,MILL,60,,\n")
    assert when(shop, shop.jobs[0].ready) == "Mon 12:00"


def test_the_latest_due_date_of_an_orders_rows_counts(read):
    shop = read(operations=f"{STEPS},Due\nA,10,SAW,5,2027-03-04 10:00\nA,20,MILL,5,2027-03-02 10:00\n")
    assert when(shop, shop.jobs[0].due) == "Thu 10:00"


def test_steps_before_the_only_one_reported_are_complete(read):
    shop = read(operations=f"{ONE}A,20,SAW,5\nA,30,MILL,5\n", progress="Job,Step,Status\nA,20,Running\n")
    assert [(step.step, bool(step.running)) for step in shop.jobs[0].operations] == [("20", True), ("30", False)]


def test_a_paused_step_keeps_its_machine_only_if_no_other_claims_it(read):
    rows = "A,10,MILL,60,Paused\nB,10,SAW,60,Paused\nC,10,SAW,60,Running\nD,10,OVEN|LATHE,60,Paused\n"
    shop = read(operations=f"{STEPS},Status\n{rows}")
    assert [job.name for job in shop.jobs if job.operations[0].running] == ["A", "C"]


@pytest.mark.parametrize(("names", "order"), [("100 20 5", "5 20 100"), ("OP10 OP5", "OP5 OP10"), ("saw mill",) * 2])
def test_steps_run_in_order_of_their_numbers_or_else_of_their_rows(read, names, order):
    shop = read(operations=STEPS + "".join(f"\nA,{name},MILL,5" for name in names.split()))
    assert [step.step for step in shop.jobs[0].operations] == order.split()


def test_a_step_that_follows_a_complete_one_follows_what_that_did(read):
    rows = "A,10,SAW,5,,\nA,20,SAW,5,,Done\nA,30,MILL,5,10,\nA,40,MILL,5,20,\n"
    arcs = read(operations=f"{STEPS},Predecessor,Status\n{rows}").jobs[0].arcs()
    assert [(before.step, after.step) for before, after in arcs] == [("10", "30"), ("10", "40")]


def test_a_matrix_of_skills_counts_marks_and_not_noes(read):
    shop = read(machines=MACHINES, people="Employee,MILL,SAW,HEAT\nAnn,x,no,-\nBob,yes,,x\n")
    assert [person.skills for person in shop.people] == [("MILL",), ("MILL", "HEAT")]


def test_a_machines_row_gives_its_traits_and_may_stand_for_several(read):
    rows = "Machine,Number of Machines,Efficiency,Lights Out,Batch Capacity,Mounted\nMILL,2,80,yes,6,a\n"
    found = [(m.name, m.efficiency, m.lights_out, m.capacity, m.family) for m in read(machines=rows).machines]
    assert found == [("MILL-1", 0.8, True, 6, "a"), ("MILL-2", 0.8, True, 6, "a")]


def test_a_tool_with_no_number_of_copies_has_one(read):
    assert read(tools="Tool,Copies\nJig,\nDie,3\n").tools == {"Die": 3, "Jig": 1}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"operations": f"{STEPS}\nA,10,MILL,-5\n"}, "-5 is negative"),
        ({"operations": f"{STEPS}\nA,10,MILL,1:30\n"}, "could be hours and minutes"),
        ({"operations": f"{STEPS},Unit\nA,10,MILL,5,h\n"}, "the heading says minutes, but the row says hours"),
        ({"operations": f"{ONE}A,10,MILL,30\n"}, "on MILL is listed already"),
        ({"operations": f"{STEPS},Setup (min)\nA,10,MILL,5,1\nA,10,SAW,5,2\n"}, "differ in setup"),
        ({"operations": f"{STEPS},Attention\nA,10,MILL,5,150%\n"}, "over 100 %"),
        ({"operations": f"{STEPS},Pinned Machine\nA,10,MILL,5,SAW\n", "machines": MACHINES}, "pinned to SAW"),
        ({"operations": f"{STEPS},Status\nA,10,MILL,5,\nA,20,SAW,5,Running\n"}, "step 10 before it is not complete"),
        ({"operations": f"{STEPS},Status\nA,10,MILL,5,Running\nB,10,MILL,5,Running\n"}, "one thing at a time"),
        ({"operations": f"{STEPS},Predecessor\nA,10,MILL,5,20\nA,20,SAW,5,\n"}, "does not come before it"),
        ({"operations": "Job,Machine,Time per Piece (min)\nA,MILL,5\n"}, "needs the order's quantity"),
        ({"orders": "Order,Due\nA,2027-03-02\nA,2027-03-03\n"}, "order A is listed already"),
        ({"progress": "Job,Step,Status\nA,70,Done\n"}, "has no step 70"),
        ({"shifts": "Days,Start,End\nMon,06:00,06:00\n"}, "ends when it starts"),
        ({"downtime": "Machine,Start,End\nMILL,2027-03-02 10:00,2027-03-02 09:00\n"}, "ends before it starts"),
        ({"machines": "Machine,Calendar\nMILL,Night\n", "shifts": "Calendar,Days,Start,End\nDay,Mon,06:00,14:00\n"},
         'calendar "Night" has no shifts'),
        ({"people": ANN, "absences": "Employee,Date\nBob,2027-03-02\n"}, 'no person "Bob"'),
        ({"tools": "Tool,Copies\nJig,1.5\n"}, "not a whole number"),
        ({"setups": "From,To,Setup (min)\na,b,5\na,b,6\n"}, "another time for this change"),
    ],
)  # fmt: skip
def test_what_cannot_be_meant_is_refused(read, texts, cause):
    with pytest.raises(InputError, match=cause):
        read(**texts)
