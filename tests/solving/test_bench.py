import json

import pytest
from typer.testing import CliRunner

from graphshop import InputError
from graphshop.cli.main import app


@pytest.fixture
def folder(tmp_path):
    (shops := tmp_path / "mine").mkdir()
    for name, duration in (("a", 8), ("b", 19), ("c", 1)):
        (shops / f"{name}.txt").write_text(f"2 2\n0 {duration} 1 1\n0 2 1 1\n")
    return shops


def bench(folder, bounds, *options):
    (path := folder.parent / "bounds.csv").write_text(bounds)
    return CliRunner().invoke(app, ["bench", str(folder), "--bounds", str(path), *options], catch_exceptions=False)


def test_gaps_are_per_cent_above_the_best_known_of_the_same_set(folder):
    bounds = "set,name,upper\nx/mine,a,10\nx/other,a,5\nx/mine,b,22\n"
    report = json.loads(bench(folder, bounds, "--method", "rule:spt", "--json").stdout)
    assert [(shop["value"], shop["gap"]) for shop in report["shops"]] == [(11, pytest.approx(10)), (22, 0), (4, None)]
    assert report["mean_gap"] == pytest.approx(5)


def test_repeated_methods_and_policies_are_all_run_and_compared(folder):
    options = (
        "--method",
        "rule:spt",
        "--method",
        "rule:lpt",
        "--method",
        "policy",
        "--policy",
        "ppo",
        "--policy",
        "classic",
    )
    runs = json.loads(bench(folder, "name,upper\na,10\n", "--match", "a", *options, "--json").stdout)["runs"]
    assert [run["method"] for run in runs] == ["rule:spt", "rule:lpt", "policy ppo", "policy classic"]
    assert [run["mean_value"] for run in runs[:2]] == [11, 11]
    assert "Mean gap %" in bench(folder, "name,upper\na,10\n", *options).stdout


def test_the_option_that_an_unclear_number_asks_for_settles_it(folder):
    bounds, options = 'name,upper\na,"1,100"\n', ("--match", "a", "--method", "rule:spt")
    with pytest.raises(InputError, match="--decimal point"):
        bench(folder, bounds, *options)
    assert "Mean gap -99.00 %" in bench(folder, bounds, *options, "--decimal", "point").stdout


def test_options_for_one_shop_are_read_from_the_file_that_the_message_names(folder):
    (shop := folder / "d.csv").write_text("Job,Machine,Run (h),Due\nA,M,1,01/02/2027\n")
    with pytest.raises(InputError, match=r"(?s)--dates.*graphshop\.toml"):
        bench(folder, "name,upper\nd,1\n", "--match", "d")
    options = "--dates", "dmy", "--out", str(folder / "graphshop.toml")
    CliRunner().invoke(app, ["inspect", str(shop), *options], catch_exceptions=False)
    assert "over 1 of 1 shops" in bench(folder, "name,upper\nd,1\n", "--match", "d", "--method", "rule:spt").stdout


def test_a_pattern_picks_the_shops(folder):
    assert "Mean gap 10.00 % over 1 of 1 shops" in bench(folder, "name,upper\na,10\n", "--match", "a").stdout


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("name,upper\na,10\na,12\n", "several values for a"),
        ("name,lower\na,10\n", 'needs the columns "name" and "upper"'),
    ],
)
def test_an_unclear_bounds_file_is_refused(folder, bounds, message):
    with pytest.raises(InputError, match=message):
        bench(folder, bounds)


def test_exports_are_found_in_any_case_and_their_warnings_are_passed_on(run, tmp_path):
    (week := tmp_path / "weeks" / "first").mkdir(parents=True)
    (week / "OPERATIONS.CSV").write_text("Job,Machine,Hours,Due,Scrap\nA,Saw,2,2021-03-02,7\n")
    status, _, remarks = run("bench", "weeks", "--method", "rule:spt", "--method", "rule:edd", "--workers", 1)
    assert status == 0 and remarks.count("computer's clock") == remarks.count('"Scrap" has numbers') == 1


def test_one_shops_tables_are_not_a_folder_of_shops(run, tmp_path):
    (tmp_path / "machines.csv").write_text("Machine,Work Center\nSaw,SAW\n")
    assert "put them in a sub-folder" in run("bench", tmp_path)[2]
