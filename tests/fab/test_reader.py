import pytest

from graphshop import InputError
from graphshop.formats.fab.names import is_fab
from graphshop.shop.fab import Distribution, Step
from graphshop.simulate.fab import read_fab, simulate_fab

TOOLS, ROUTE = "tool.txt.1l", "route_logic.txt"


def content(fab):
    return fab.families, fab.routes, fab.orders, fab.initial_lots, fab.setups, fab.transport


def test_the_tables_are_read_with_their_units(small_fab):
    clean, oxidise, _, coat, expose, measure = small_fab.routes["logic"][:6]
    time = Distribution(1.2, "uniform", 0.12)
    assert clean == Step(1, "Wet_Bench", time, description="Well: clean", per_wafer=True, interval=0.9, limit=(1, 600))
    assert (oxidise.batch, coat.setup_time, expose.dedicates) == ((75, 100), 8, 22)
    assert (measure.sampling, measure.rework) == (0.5, (3, 0.03))
    implanter = small_fab.family["Implanter"]
    assert implanter.minimum_runs == {"boron": 4, "arsenic": 4}
    assert [(outage.kind, outage.between.mean) for outage in implanter.outages] == [
        ("breakdown", 6000),
        ("wafers", 5000),
    ]
    assert small_fab.orders[0].lead_time == 3.5 * 1440 and small_fab.notes == ()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (ROUTE, "\tFurnace", "\tFurnaze", 'row 3, column "STNFAM": "Furnaze" is not a tool family .* mean Furnace'),
        (ROUTE, "\tmin\t", "\tfortnight\t", 'row 2, column "PTUNITS": "fortnight" is not a unit'),
        (ROUTE, "uniform", "weibull", 'row 2, column "PDIST": "weibull" is not a distribution'),
        (ROUTE, "1.2\t0.12", "1.2\t3", "row 2, .*half-width"),
        (ROUTE, "1.2\t0.12", "-1\t0.12", "row 2, .*must be at least 0"),
        (ROUTE, "REWORK", "REWRK", 'row 7, .*there is none. Should "REWRK" be REWORK'),
        (ROUTE, "PTUNITS", "PTUNIT", 'row 1: the header lacks PTUNITS. Should "PTUNIT"'),
        (ROUTE, "yes\t23", "yes\t24", "row 6, .*done by Overlay, not by Scanner"),
        (ROUTE, "yes\t23", "yes\t99", "row 6, .*no step 99"),
        (ROUTE, "4\t3\tlot", "9\t3\tlot", "row 7, .*must not come after"),
        (ROUTE, "\t2\t10\thr", "\t12\t10\thr", "row 11, .*must not overlap"),
        (ROUTE, "75\t100", "125\t100", "row 3, .*more than BATCHMX"),
        (ROUTE, "logic\t2\t", "logic\t1\t", 'row 3, column "STEP"'),
        (ROUTE, "logic\t43", "logik\t43", "row 44, .*no product follows logik. Did you mean logic"),
        (ROUTE, "PTPER", "PER", "row 1: the header lacks PTPER"),
        (TOOLS, "rule_LSSU", "rule_SPT", 'row 8, column "RULE": "rule_SPT" is not a rule'),
        (TOOLS, "rank_FIFO", "rank_EDD", 'row 2, column "FWLRANK": "rank_EDD" is not a rank'),
        (TOOLS, "Furnace\t5", "Furnace\t2.5", "row 3, .*not a whole number"),
        (TOOLS, "Furnace\t5", "Furnace\t0", "row 3, .*must be from 1"),
        (TOOLS, "Furnace\t5", "Furnace\t19999", "row 3, .*20,000 tools"),
        ("order.txt", "\tlogic", "\tlogik", "row 2, .*not a PART"),
        ("order.txt", "10\t25", "10\t250", "row 2, .*holds only 100 wafers"),
        ("order.txt", "01/04/18", "31/01/18", 'row 2, column "DUE".*--dates dmy'),
        ("order.txt", "\t125\t", "\t0\t", "row 2, .*above 0"),
        ("part.txt", "route_sensor", "route_3", "row 3, .*no file route_3.txt"),
        ("attach.txt", "stnfam\tScanner", "stnfam\tStepper", "row 8, .*not a tool family"),
        ("pmcal.txt", "14\tday", "9\thr", "row 2, .*would never work"),
        ("WIP.txt", "00:00:00\t1\t", "00:00:00\t77\t", "row 2, .*no step 77"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_row(edited, file, old, new, message):
    with pytest.raises(InputError, match=f"{file}, {message}"):
        read_fab(edited((file, old, new)))


def test_a_missing_table_is_named_and_the_folder_is_still_known_for_a_fab(edited, machine_shop):
    (folder := edited()).joinpath(TOOLS).unlink()
    assert is_fab(folder) and not is_fab(machine_shop)
    with pytest.raises(InputError, match=f"{TOOLS} is missing"):
        read_fab(folder)


def test_what_would_be_ignored_is_noted(edited):
    fab = read_fab(edited((ROUTE, "StepPercent", "StepPrecent"), (ROUTE, "logic\t43", "other\t1")))
    assert "Did you mean StepPercent?" in fab.notes[0] and "row 44" in fab.notes[1]


@pytest.mark.parametrize(
    ("file", "old", "new", "note"),
    [
        ("part.txt", "sensor\n", "sensor\nnew\troute_sensor.txt\tsensor\n", "nor WIP.txt has lots of new"),
        ("setup.txt", "etch_oxide", "etch_oxyde", "no step has the SETUP etch_oxyde"),
        ("setupgrp.txt", "boron", "Boron", "no step has the SETUP Boron. Did you mean boron?"),
        ("setupgrp.txt", "\tarsenic", "Gas\tarsenic", "no family has the SETUPGRP Gas,"),
        (TOOLS, "rule_LSSU", "rule_HotLotFIRST", "minimum runs apply only where RULE is rule_LSSU"),
        ("attach.txt", "Etch_failure", "Litho_failure", "gives Etch_failure to no tool"),
        (ROUTE, "logic\t43\t", "logic\t44\t\tEtcher\tconstant\t1\t\tmin\tper_lot\nlogic\t43\t", "below step 44"),
        (ROUTE, "75\t100", "80\t90", "logic, step 2: no number of lots of 25 wafers"),
    ],
)
def test_tables_that_do_not_fit_together_are_noted(edited, file, old, new, note):
    (found,) = read_fab(edited((file, old, new))).notes
    assert note in found


def test_all_missing_tables_are_named_at_once(edited):
    folder = edited()
    for name in ("WIP.txt", "setup.txt", "pmcal.txt"):
        (folder / name).unlink()
    with pytest.raises(InputError, match=r"WIP.txt is missing. So are setup.txt, pmcal.txt"):
        read_fab(folder)


@pytest.mark.parametrize(("name", "saved"), [(TOOLS, f"{TOOLS}.txt"), (TOOLS, "tool.txt"), (ROUTE, f"{ROUTE}.txt")])
def test_a_table_that_a_spreadsheet_renamed_is_read_alone_and_noted_beside_the_original(edited, small_fab, name, saved):
    folder = edited()
    (folder / saved).write_bytes((folder / name).read_bytes())
    assert f"{saved} is not read" in read_fab(folder).notes[0]
    (folder / name).unlink()
    assert content(fab := read_fab(folder)) == content(small_fab) and fab.notes == ()


def test_percentages_may_have_their_sign(edited, small_fab):
    assert content(read_fab(edited((ROUTE, "4\t3\tlot\t50", "4\t3%\tlot\t50 %")))) == content(small_fab)


def test_dates_that_could_have_the_day_first_are_noted(edited):
    folder = edited()
    for file in (folder / "order.txt", folder / "WIP.txt"):
        file.write_text(file.read_text().replace("/18 ", "/27 "))
    assert "01/04/27 12:00:00 is read as 04 January 2027" in read_fab(folder).notes[0]
    assert read_fab(folder, dates="mdy").notes == ()


def test_a_copied_order_gets_lots_with_names_of_their_own(edited):
    lots = simulate_fab(read_fab(edited(("order.txt", "Sensor\t", "Logic\t"))), days=5).lots()
    assert {("Logic_1", "logic"), ("Logic (2)_1", "sensor")} <= {lot[:2] for lot in lots}


def test_tables_saved_by_a_spreadsheet_read_the_same(edited, small_fab):
    folder = edited()
    for file in folder.glob("*.txt*"):
        text = file.read_text().replace("01/01/18 00:00:00", "1/1/2018 0:00").replace("\t0.9\t", "\t0,9\t")
        file.write_bytes((text + "\t\t\t\n").replace("\n", "\r\n").encode("utf-16"))
    assert content(read_fab(folder)) == content(small_fab)


def test_a_fab_of_another_year_starts_with_its_first_lots(edited, small_fab):
    folder = edited()
    for file in (folder / "order.txt", folder / "WIP.txt"):
        file.write_text(file.read_text().replace("/18 ", "/27 ").replace("\t01/", "\t03/"))
    assert content(read_fab(folder)) == content(small_fab)


def test_due_dates_are_spread_only_on_request_and_in_the_low_volume_testbed(example, small_fab):
    def lead_times(fab):
        return [lot.due - lot.release for lot in simulate_fab(fab, days=60).lots() if lot.lot.startswith("Logic")]

    assert lead_times(small_fab) == pytest.approx([3.5] * len(lead_times(small_fab)))
    spread = lead_times(read_fab(example, due_spread=0.2))
    assert (min(spread), max(spread)) == pytest.approx((2.8, 4.2), abs=0.03)


@pytest.mark.parametrize(("steps", "spread"), [([3] * 10, 0), ([521, 529, 583, 343, 242], 0.2)])
def test_the_low_volume_fab_is_known_by_its_routes_and_not_by_names_alone(edited, steps, spread):
    folder = edited()
    rows = [f"{k}\t{step + 1}\tEtcher\tconstant\t1\tmin\tper_lot" for k, n in enumerate(steps) for step in range(n)]
    (folder / "r.txt").write_text("\n".join(["ROUTE\tSTEP\tSTNFAM\tPDIST\tPTIME\tPTUNITS\tPTPER", *rows]))
    with (folder / "part.txt").open("a") as parts:
        parts.writelines(f"part_{k + 1}\tr.txt\t{k}\n" for k in range(len(steps)))
    assert read_fab(folder).due_spread == spread


def test_the_testbeds_due_dates_follow_its_reference_runs(data):
    assert [read_fab(data / "fab" / f"SMT2020_{name}").due_spread for name in ("HVLM", "LVHM")] == [0, 0.2]


def test_a_lot_is_due_as_long_after_its_release_as_the_first_of_its_order(edited):
    order = read_fab(edited(("order.txt", "01/01/18 00:00:00", "01/02/18 06:00:00"))).orders[0]
    assert (order.start, order.lead_time, order.interval.mean) == (30 * 60, 54 * 60, 125)


def test_tools_lots_setups_and_transport_have_the_values_of_their_rows(small_fab):
    bench, lot = small_fab.family["Wet_Bench"], small_fab.initial_lots[1]
    assert (bench.tools, bench.area, bench.capacity, bench.load, bench.unload) == (2, "Wet", 2, 1, 1)
    assert bench.ranks == ("priority", "setup", "fifo") and not bench.wake_least_setup
    assert (lot.product, lot.priority, lot.wafers, lot.step, lot.due) == ("logic", 10, 25, 1, 82 * 60)
    assert (small_fab.setups["etch_oxide", "etch_metal"], small_fab.setups["etch_metal", "etch_oxide"]) == (10, 20)
    assert small_fab.transport == {("Fab", "Fab"): Distribution(6, "uniform", 2)}
    lens = next(outage for outage in small_fab.family["Scanner"].outages if outage.kind == "calendar")
    assert (lens.between.mean, lens.duration) == (14 * 1440, Distribution(600, "uniform", 150))
