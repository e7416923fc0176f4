"""Tables that are easily taken for something else."""

import json
import shutil
from pathlib import Path

import pytest

from graphshop import InputError, Plan, read_plan, read_shop
from graphshop.formats.stored import write as stored

EXPORTS = Path(__file__).parents[2] / "examples" / "exports"
NOW, HOUR = "2027-03-01 06:00", 3600
STEPS = "Job,Step,Machine,Run Time (min)"
ONE = f"{STEPS}\nA,10,MILL,60\n"


@pytest.fixture
def read(tables):
    return lambda **texts: read_shop(tables(**texts), now=NOW)


def run_times(shop):
    return [max(op.durations.values()) / 60 for job in shop.jobs for op in job.operations]


@pytest.mark.parametrize("status", ["Half done", "PART DONE", "50% done", "Frozen", "Locked"])
def test_a_status_that_could_mean_two_things_is_asked_about(read, status):
    with pytest.raises(InputError, match=f'"{status}" is not a known status'):
        read(operations=f"{STEPS},Status\nA,10,SAW,9,{status}\nB,10,MILL,60,REL PRT\n")


@pytest.mark.parametrize("name", ["Service Orders", "Orders 3 PM", "Calendar week 9 jobs"])
def test_orders_are_not_downtime_for_a_word_in_their_name(read, name):
    shop = read(operations=ONE, **{name: "Job,Start Date,Due Date\nA,2027-03-02,2027-03-04 12:00\n"})
    assert shop.clock.text(shop.jobs[0].due) == "2027-03-04 12:00:00"
    assert (shop.machines[0].calendar.downtime, shop.warnings) == ((), ())


def test_machines_are_not_downtime_for_a_word_in_their_name(read):
    shop = read(operations=ONE, **{"Machines 3 PM": "Machine,Efficiency\nMILL,80\n"})
    assert shop.machines[0].efficiency == 0.8


def test_hours_of_leave_on_a_date_are_not_taken_in_the_night(read):
    shop = read(
        operations=ONE,
        people="Employee,Skills\nAnn,MILL\n",
        absences="Employee,Date,Hours\nAnn,2027-03-02,8\n",
        downtime="Machine,Start,Hours\nMILL,2027-03-02 00:00,4\n",
    )
    closed = [(end - start) / HOUR for each in (*shop.people, *shop.machines) for start, end in each.calendar.downtime]
    assert closed == [24, 4]
    assert len(shop.warnings) == 1 and "not at what time of day" in shop.warnings[0]


def test_a_column_of_days_does_not_take_steps_off_their_machines_in_silence(read):
    shop = read(operations=f"{STEPS},Turnaround\nA,10,SAW,9,2\n")
    assert run_times(shop) == [9] and '"Turnaround" has numbers' in shop.warnings[0]
    assert "also have a run time" in read(operations=f"{STEPS},Supplier Lead Time\nA,10,SAW,9,2\n").warnings[0]


def test_outside_days_of_zero_do_not_give_a_shop_dates(tables):
    assert not read_shop(tables(operations=f"{STEPS},Outside Days\nA,10,SAW,9,0\n")).clock.dated


def test_a_fixed_time_that_happens_to_equal_the_total_gets_a_warning_that_settles_it(read):
    text = f"{STEPS},Time per Piece (min),Qty\nA,10,SAW,20,2,10\nB,10,SAW,20,2,50\n"
    assert "in some rows only" in read(operations=text).warnings[0]
    shop = read(operations=text.replace("Run Time", "Fixed Time"))
    assert (run_times(shop), shop.warnings) == ([40, 120], ())


def test_completed_counts_pieces_although_most_are_0_or_1(read):
    text = f"{STEPS},Qty,Completed\nA,10,SAW,100,10,0\nB,10,SAW,100,10,1\nC,10,SAW,100,10,5\n"
    assert run_times(read(operations=text)) == [100, 90, 50]


def test_an_amount_may_be_a_quantity(read):
    shop = read(routings="Part,Step,Machine,Run Time (min)\nP,10,SAW,2\n", orders="Job,Part,Amount\nA,P,50\n")
    assert "Amount=quantity" in shop.warnings[0]


def test_an_order_that_waits_at_a_later_step_is_not_begun_again_in_silence(read):
    shop = read(operations=f"{ONE}A,20,SAW,5\n", wip="Job,Step,Status\nA,20,Queued\n")
    assert run_times(shop) == [60, 5] and "earlier steps are planned too" in shop.warnings[0]


def test_a_nul_byte_in_a_cell_is_named(read):
    assert "read as different machines" in read(operations=f"{ONE}B,10,MI\0LL,5\n").warnings[0]
    with pytest.raises(InputError, match=r"row 2.*is not a number"):
        read(operations=f"{STEPS}\nA,10,MILL,6\x000\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("unit = " + "9" * 5000, "A line of a mapping looks like this"),
        ("[tables.steps]\nknown_by = 5", "does not belong here"),
    ],
    ids=["deep", "long number", "key of a known export"],
)
def test_a_broken_mapping_gets_a_message(tables, tmp_path, text, cause):
    (tmp_path / "shop.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_shop(tables(operations=ONE), mapping=tmp_path / "shop.toml")


def edited_export(folder, erp, table, old, new):
    path = shutil.copytree(EXPORTS / erp, folder / erp) / f"{table}.csv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path.parent


@pytest.mark.parametrize(
    ("edit", "heading", "cause"),
    [
        (("epicor", "JobOper", "002041,0,30", "002041,1,20"), "JobOper_AssemblySeq", "is a subassembly"),
        (("business_central", "prod_order_routing", "Mill,0,4,1", "Mill,0,4,10"), "Lot Size", "=base_quantity"),
        (("frepple", "operation", "shaft,routing", "shaft,alternate"), "type", "is not read as a choice"),
        (("frepple", "operationresource", "MILL,1", "MILL,2"), "quantity", "takes one machine"),
    ],
)
def test_what_an_erp_has_and_the_reader_cannot_follow_is_refused(tmp_path, edit, heading, cause):
    folder = edited_export(tmp_path, *edit)
    with pytest.raises(InputError, match=cause):
        read_shop(folder, now=NOW)
    mapping = {"tables": {edit[1]: {"columns": {heading: "ignore"}}}}
    assert cause in read_shop(folder, now=NOW, mapping=mapping).warnings[0]


def test_a_resource_of_frepple_with_a_calendar_does_not_work_around_the_clock(tmp_path):
    folder = edited_export(tmp_path, "frepple", "resource", "maximum\nTurning,,1\n", "maximum,available\nTurning,,1,\n")
    (folder / "resource.csv").write_text((folder / "resource.csv").read_text().replace("MILL,,1", "MILL,,1,Days"))
    with pytest.raises(InputError, match='calendar "Days" has no shifts'):
        read_shop(folder, now=NOW)


def test_like_machines_share_a_large_table_of_changeovers_and_it_is_stored_once(read, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_MOST_LISTED_PAIRS", 2)
    shop = read(
        operations=f"{STEPS},Family\nA,10,P1|P2|P3,5,a\nB,10,P1|P2|P3,5,b\nC,10,P1|P2,5,c\n",
        setups="From,To,Minutes\n*,*,20\na,b,5\n",
    )
    first, second, third = (machine.changeovers for machine in shop.machines)
    assert first is second and len(first) == 6 and third == {("a", "b"): 300, ("b", "a"): 1200}
    (tmp_path / "plan.json").write_text(text := stored.plan_json(Plan(shop, ())))
    assert json.loads(text)["version"] == 2 and text.count("changeovers_from") == 1
    assert read_plan(tmp_path / "plan.json").shop == shop


def test_saps_columns_of_units_are_found_by_brackets_in_full_width(read):
    texts = {file.stem: file.read_text() for file in (EXPORTS / "sap").glob("*.csv")}
    wide = {name: text.translate({ord("("): 0xFF08, ord(")"): 0xFF09}) for name, text in texts.items()}
    assert run_times(read(**wide)) == [90, 60, 30, 150]


def test_a_word_among_the_copies_of_tools_does_not_leave_one_of_each(read):
    with pytest.raises(InputError, match='row 2, column "Copies": "about 2"'):
        read(operations=ONE, tools="Tool,Copies\nJIG,about 2\nVICE,3\n")


def test_an_export_that_left_an_empty_file_gets_a_warning(read):
    (warning,) = read(operations=ONE, employees="", scratch="").warnings
    assert warning.endswith("employees.csv is empty, and the shop was read without it. Did its export fail?")
