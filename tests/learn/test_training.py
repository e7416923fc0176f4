import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from random_shops import classic
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from graphshop import InputError, check, generate_shop, read_shop, solve, write_shop
from graphshop.cli.main import app
from graphshop.dispatch.planning import Planning
from graphshop.engine.build import build_problem
from graphshop.learn import PRESETS, Design, Settings, group_ppo, load_policy, train
from graphshop.learn.ppo import advantages
from graphshop.policy.policy_file import read_policy

TINY = {"jobs": (5, 5), "machines": (4, 4), "decisions": 120, "round_size": 80, "batch": 32}


def same_weights(one, other):
    one, other = read_policy(one).tensors, read_policy(other).tensors
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_advantages_are_those_worked_by_hand():
    rewards, values = np.array([1.0, 0.0, 2.0]), np.array([0.5, 1.0, 1.0])
    assert advantages(rewards, values, 0.5) == pytest.approx([1.75, 0.5, 1.0])
    assert advantages(rewards, values, 1.0) == pytest.approx([2.5, 1.0, 1.0])


def test_a_cost_that_all_rollouts_share_leaves_their_advantages_alone():
    costs, luck = np.array([[1.0, 4.0], [3.0, 0.0]]), np.array([100.0, -7.0])
    found = group_ppo.advantages(costs + luck, 0.5)
    assert found / found[1, 1] == pytest.approx(np.array([[0, -1], [0, 1]]))  # 1 - 2 / 2, and -2
    assert found[1, 1] > 0
    assert group_ppo.advantages(1000 * costs, 0.5) == pytest.approx(found)


@pytest.mark.parametrize(
    "way",
    [{"methods": ("ppo",)}, {"methods": ("ppo",), "rollouts": 4, "learning_rate": 2e-3}, {"methods": ("imitation",)}],
    ids=["ppo", "ppo with rollouts", "imitation"],
)
@pytest.mark.parametrize(
    ("routes", "best"),
    [
        (([(0, 2), (1, 9)], [(0, 6), (1, 1)]), 12),  # Johnson's rule: the short first step goes first; else 17
        (([(0, 6), (1, 20)], [(0, 2)]), 26),  # here the long one does; else 28
    ],
)
def test_training_learns_a_toy_shop_whose_best_action_is_known(tmp_path, way, routes, best):
    shop, out = classic(*routes), tmp_path / "toy.safetensors"
    (tmp_path / "shops").mkdir()
    write_shop(shop, tmp_path / "shops" / "toy.txt")
    train(
        Settings(shops=str(tmp_path / "shops"), decisions=400, round_size=100, batch=16, **way),
        out,
        workers=1,
    )
    assert solve(shop, method="policy", policy=out).makespan == best


@pytest.mark.parametrize("methods", [("imitation",), ("imitation", "ppo"), ("evolution",)])
def test_a_resumed_run_on_other_workers_ends_with_the_same_weights(tmp_path, methods):
    settings, whole, broken = (
        Settings(methods=methods, **{**TINY, "decisions": 400}),
        tmp_path / "a.safetensors",
        tmp_path / "b.safetensors",
    )
    train(settings, whole, workers=1)

    def interrupt(report):
        if report.method == methods[-1]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(settings, broken, workers=2, on_round=interrupt)
    assert not broken.exists()
    with pytest.raises(InputError, match="Add --resume"):
        train(settings, broken)
    with pytest.raises(InputError, match="was begun with seed = 0"):
        train(replace(settings, seed=1), broken, resume=True)
    train(settings, broken, workers=2, resume=True)
    assert same_weights(whole, broken)


@pytest.mark.parametrize(
    "design",
    [
        *(Design(encoder=name, width=12, rounds=2) for name in ("gin", "gcn", "sage", "gat", "none")),
        PRESETS["l2d"].design,
    ],
    ids=lambda design: f"{design.features}-{design.encoder}",
)
def test_any_encoder_trains_and_plans(tmp_path, design):
    out = tmp_path / "policy.safetensors"
    train(Settings(methods=("ppo",), design=design, **{**TINY, "decisions": 40}), out, workers=1)
    assert read_policy(out).design == design
    assert check(solve(generate_shop(jobs=6, machines=3), method="policy", policy=out)) == []


def test_the_command_writes_curves_and_a_policy_that_solve_runs(tmp_path):
    out, run = tmp_path / "mine.safetensors", CliRunner().invoke
    (tmp_path / "shops").mkdir()
    write_shop(generate_shop(jobs=50, machines=40), tmp_path / "shops" / "one.txt")
    write_shop(generate_shop(jobs=4, machines=3), tmp_path / "small.txt")
    options = ["--shops", tmp_path / "shops", "--decisions", 100, "--teacher-effort", 1, "--start-from", "classic"]
    assert run(app, ["train", "--out", str(out), *map(str, options)]).exit_code == 0
    assert "imitation/loss" in EventAccumulator(str(tmp_path / "mine.run")).Reload().Tags()["scalars"]
    assert read_policy(out).recipe["after"] == read_policy("classic").recipe
    assert run(app, ["solve", str(tmp_path / "small.txt"), "--method", "policy", "--policy", str(out)]).exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ("dqn",)}, "not a way to train"),
        ({"decisions": 0}, "Decisions must be above 0"),
        ({"jobs": (9, 3)}, "range of jobs"),
        ({"shops": "nowhere"}, "neither a folder nor kinds"),
        ({"jobs": (1, 1)}, "no decision to learn from"),
        ({"jobs": (900, 900), "machines": (10, 10)}, "at most 5,000"),
    ],
)
def test_bad_settings_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(Settings(**{**TINY, **options}), tmp_path / "policy.safetensors", workers=1)


def test_evolution_improves_a_random_policy(tmp_path):
    shops = {"shops": "classic", "jobs": (8, 8), "machines": (6, 6), "round_size": 800, "design": Design(rounds=1)}
    before, after = (
        train(
            Settings(methods=("evolution",), decisions=decisions, learning_rate=0.01, **shops),
            tmp_path / f"{decisions}.safetensors",
            workers=1,
        )
        for decisions in (1, 30_000)
    )
    assert after < 0.97 * before


FIXTURES = Path(__file__).parents[1] / "fixtures"
OF_FIXTURES = Settings(design=Design(width=6, rounds=1), **TINY)


def test_a_policy_of_format_1_still_gives_its_scores():
    shop = build_problem(read_shop("ta01"), "makespan")
    planning = Planning(shop)
    planning.next_decision()
    assert load_policy(FIXTURES / "policy-1.safetensors").scoring(planning.plan)(planning.plan) == pytest.approx(
        [0.378191, 0.392145], abs=1e-5
    )


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    (tmp_path / "old.run").mkdir()
    shutil.copy(FIXTURES / "checkpoint-1.safetensors", tmp_path / "old.run/checkpoint.safetensors")
    reports = []
    train(OF_FIXTURES, tmp_path / "old.safetensors", resume=True, workers=1, on_round=reports.append)
    assert reports[0].decisions > 48 and read_policy(tmp_path / "old.safetensors").design == OF_FIXTURES.design
