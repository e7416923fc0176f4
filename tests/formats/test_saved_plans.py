import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_shops import random_real_shop, random_shop

from graphshop import InputError, Plan, check, read_plan, read_shop, solve, write_plan
from graphshop.formats.stored.write import plan_json

FIXTURE = Path(__file__).parents[1] / "fixtures" / "plan-1.json"
FIXTURE_2 = FIXTURE.with_name("plan-2.json")


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_a_plan_reads_back_as_it_was_written(tmp_path_factory, suffix, seed):
    plan = solve(random_shop(seed), method="rule:spt")
    write_plan(plan, path := tmp_path_factory.mktemp("plan") / f"plan{suffix}")
    found = read_plan(path, None if suffix == ".json" else plan.shop)
    assert (found.shop, found.by_machine) == (plan.shop, plan.by_machine)


def test_a_plan_of_format_1_opens_whole(tmp_path):
    write_plan(plan := read_plan(FIXTURE), tmp_path / "again.json")
    assert check(plan) == [] and plan.tardiness == plan.result.value > 0
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(FIXTURE.read_text())


def test_a_plan_of_format_2_opens_whole(tmp_path):
    write_plan(plan := read_plan(FIXTURE_2), tmp_path / "again.json")
    assert check(plan) == [] and plan.tardiness == 2 * 24 and len(plan.stretches) == 7
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(FIXTURE_2.read_text())


def test_every_trait_of_a_shop_is_stored(tmp_path):
    for seed in range(60):
        (tmp_path / "plan.json").write_text(plan_json(plan := Plan(random_real_shop(seed), ())))
        assert read_plan(tmp_path / "plan.json") == plan


def test_format_2_is_written_only_for_what_format_1_cannot_hold():
    plan = read_plan(FIXTURE)
    shop, (job, *jobs), (machine, *machines) = plan.shop, plan.shop.jobs, plan.shop.machines
    job = replace(job, operations=[*job.operations[:-1], replace(job.operations[-1], release=0)])
    for change in ({"jobs": [job, *jobs]}, {"machines": [replace(machine, lights_out=True), *machines]}):
        assert json.loads(plan_json(replace(plan, shop=replace(shop, **change))))["version"] == 2
    assert json.loads(plan_json(replace(plan, shop=replace(shop, unplanned={"WO-9": "On hold"}))))["version"] == 2
    assert json.loads(plan_json(replace(plan, shop=replace(shop, warnings=("A column is unknown.",)))))["version"] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"crew": 2', '"crew": 1.5', "not a whole number"),
        ('"lights_out": true', '"lights_out": "no"', "not true or false"),
        ('["Ann"]', '"Ann"', "not a list of names"),
        ('"jig": 1', '"jig": 0', "jig has no copies"),
    ],
)
def test_a_damaged_field_of_format_2_is_named(tmp_path, old, new, message):
    (tmp_path / "plan.json").write_text(FIXTURE_2.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_plan(tmp_path / "plan.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"version": 1', '"version": 3', "version 3"), ('"tasks"', '"rows"', "damaged"), ("]", "", "cut short")],
)
def test_a_damaged_or_later_plan_is_named(tmp_path, old, new, message):
    (tmp_path / "plan.json").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_plan(tmp_path / "plan.json")


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "plan.csv").write_text("the old plan")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_plan(read_plan(FIXTURE), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the old plan"]


def test_the_changeover_for_any_family_is_stored_for_orders_yet_to_come(tables, tmp_path):
    steps = "Job,Machine,Run Time (min),Family\nA,MILL,5,a\nB,MILL,5,b\n"
    shop = read_shop(tables(operations=steps, setups="From,To,Setup (min)\n*,*,20\n"), now="2027-03-01 06:00")
    (tmp_path / "plan.json").write_text(plan_json(Plan(shop, ())))
    assert read_plan(tmp_path / "plan.json").shop.machines[0].default_changeovers == {("*", "*"): 20 * 60}
