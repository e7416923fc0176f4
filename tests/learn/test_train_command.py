"""Several seeds, the table of curves, and a plain message for each mistake."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

from graphshop import InputError, generate_shop, write_shop
from graphshop.learn import Design, Settings, train
from graphshop.policy.policy_file import PolicyFile, read_policy

EXAMPLES = Path(__file__).parents[2] / "examples"
TINY = ["--jobs", 4, "--machines", 3, "--decisions", 40, "--method", "ppo", "--workers", 1]
SMALL = {"methods": ("ppo",), "jobs": (4, 4), "machines": (3, 3), "decisions": 60, "round_size": 50}


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_seed_gives_its_own_policy_and_their_curves_are_one_table(run):
    status, printed, _ = run("train", *TINY, "--seed", 3, "--seed", 4, "--out", "mine.safetensors")
    three, four = (read_policy(f"mine-seed{seed}.safetensors") for seed in (3, 4))
    assert status == 0 and (three.recipe["settings"]["seed"], four.recipe["settings"]["seed"]) == (3, 4)
    scores = {
        row["seed"]: float(row["value"]) for row in rows_of("mine-curves.csv") if row["measure"].startswith("cost over")
    }
    assert list(scores) == ["3", "4"] and scores["3"] != scores["4"]
    assert f"Over 2 seeds: {np.mean([*scores.values()]):.3f} +- " in printed
    assert run("train", *TINY, "--seed", 3, "--seed", 5, "--out", "mine.safetensors", "--resume")[0] == 0
    assert {row["seed"] for row in rows_of("mine-curves.csv")} == {"3", "5"}


def test_a_resumed_run_has_each_round_once_in_its_table(tmp_path):
    def interrupt(report):
        raise KeyboardInterrupt

    train(Settings(**SMALL), tmp_path / "whole.safetensors", workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(Settings(**SMALL), tmp_path / "broken.safetensors", workers=1, on_round=interrupt)
    train(Settings(**SMALL), tmp_path / "broken.safetensors", workers=1, resume=True)
    whole, broken = (
        [(row["decisions"], row["measure"], row["value"]) for row in rows_of(tmp_path / name / "curves.csv")]
        for name in ("whole.run", "broken.run")
    )
    assert whole == broken and len({decisions for decisions, _, _ in whole}) > 1


def test_the_score_does_not_depend_on_the_size_of_a_round(tmp_path):
    still = {**SMALL, "decisions": 1, "learning_rate": 1e-12}
    small, large = (
        train(Settings(**{**still, "round_size": size}), tmp_path / f"{size}.safetensors", workers=1)
        for size in (30, 600)
    )
    assert small == large


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "policy.pt"], "must end in .safetensors"),
        (["--out", "folder.safetensors"], "this is a folder"),
        (["--out", "file.run/policy.safetensors"], "is a file, not a folder"),
        (["--out", "file.safetensors"], "is a file, not a folder"),
        (["--out", "x" * 300 + ".safetensors"], "cannot be written"),
        (["--out", ".", "--seed", 1, "--seed", 2], "must end in .safetensors"),
        (["--resume"], "no checkpoint to resume"),
        (["--resume", "--seed", 1, "--seed", 2], "no checkpoint to resume"),
        (["--resume", "--out", "damaged.safetensors"], "or it is damaged"),
        (["--preset", "best"], "not a preset"),
        (["--preset", "classic", "--width", 12], "keeps its design"),
        (["--preset", "classic"], "classic-first.safetensors: no such file"),
        (["--method", ""], "not a way to train"),
        (["--seed", -1], "Seed must be 0 or more"),
        (["--decisions", 10**30], "Decisions must be above 0 and at most"),
        (["--teacher-effort", 10**30], "Teacher effort must be above 0 and at most"),
        (["--learning-rate", "nan"], "Learning rate must be above 0"),
        (["--jobs", "ten"], "give a number, or a range"),
        (["--jobs", "0"], "range of jobs"),
        (["--machines", "1-99999999999"], "range of machines"),
        (["--width", 50], "multiple of 3"),
        (["--rounds", 0], "1 to 16 rounds"),
        (["--encoder", "transformer"], "not an encoder"),
        (["--objective", "profit"], "profit"),
        (["--objective", "tardiness"], "due date"),
        (["--objective", "tardiness", "--shops", "good"], "due date"),
        (["--workers", 0, "--jobs", 3, "--machines", 3], "number of workers"),
        (["--shops", ""], "shops is empty"),
        (["--shops", "classic,plants"], "neither a folder nor kinds"),
        (["--shops", "empty"], "has no shops"),
        (["--shops", "bad"], "notes.txt"),
        (["--shops", "good", "--jobs", 5], "has its own shops"),
        (["--scenario", "busy"], "busy"),
        (["--scenario", "bad.toml"], "bad.toml"),
        (["--scenario", "arrivals", "--jobs", 5], "has its own shops"),
        (["--start-from", "file.run"], "is not a policy"),
        (["--start-from", "misfit.safetensors"], "do not fit its design"),
        (["--start-from", "future.safetensors"], "reads the features front-9"),
    ],
    ids=lambda value: " ".join(map(str, value))[:40] if isinstance(value, list) else "",
)
def test_a_mistake_gets_a_message_and_writes_no_policy(run, tmp_path, arguments, message):
    for folder in ("folder.safetensors", "empty", "bad", "good", "damaged.run"):
        (tmp_path / folder).mkdir()
    for file in ("file.run", "bad/notes.txt", "bad.toml", "damaged.run/checkpoint.safetensors"):
        (tmp_path / file).write_text("to do")
    write_shop(generate_shop(jobs=3, machines=3), "good/one.txt")
    for name, design in [("misfit", Design(encoder="gin")), ("future", Design(encoder="gin", features="front-9"))]:
        PolicyFile(design, {"weight": np.zeros(3, np.float32)}).write(f"{name}.safetensors")
    status, _, remarks = run("train", "--decisions", 1, *arguments)
    assert status == 2 and message in remarks
    assert not list(tmp_path.glob("policy*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "ppo"}, 'such as ("imitation", "ppo"), not \'ppo\''),
        ({"jobs": 10}, "the least and the most"),
        ({"jobs": (1, 2, 3)}, "the least and the most"),
        ({"decisions": "many"}, "a whole number"),
        ({"batch": 2.5}, "a whole number"),
        ({"design": "gin"}, "a Design"),
        ({"entropy_weight": float("nan")}, "0 or more"),
        ({"round_size": 10**9}, "at most"),
        ({"design": Design(features="live-1")}, "need a scenario"),
        ({"design": Design(features="front-9")}, "front-9"),
    ],
)
def test_a_mistake_in_python_gets_a_message_too(tmp_path, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        train(Settings(**options), tmp_path / "policy.safetensors")


def test_settings_take_paths_lists_and_whole_floats():
    given = Settings(shops=Path("ours"), methods=["ppo"], decisions=2e6, seed=np.int64(1))
    assert repr(given) == repr(Settings(shops="ours", methods=("ppo",), decisions=2_000_000, seed=1))
