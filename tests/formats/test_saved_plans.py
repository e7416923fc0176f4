import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_shops import random_shop

from graphshop import InputError, check, read_plan, solve, write_plan

FIXTURE = Path(__file__).parents[1] / "fixtures" / "plan-1.json"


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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"version": 1', '"version": 2', "version 2"), ('"tasks"', '"rows"', "damaged"), ("]", "", "cut short")],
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
