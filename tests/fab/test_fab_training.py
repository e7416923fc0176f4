"""`graphshop train FAB_FOLDER`."""

from dataclasses import replace

import numpy as np
import pytest

from graphshop.learn import PRESETS, train
from graphshop.learn.fab_weights import first_weights, scales_of
from graphshop.policy.policy_file import read_policy
from graphshop.simulate.fab import simulate_fab


class StopError(Exception):
    pass


def test_training_corrects_a_policy_that_seeks_setups(example, small_fab, tmp_path):
    spoilt = read_policy("fab")
    spoilt.tensors["direct.weight"][0, :3] = 0, 3, 0.5  # long steps and setups first
    spoilt.write(before := tmp_path / "before.safetensors")
    settings = replace(PRESETS["fab"], fabs=(example,), start_from=before, decisions=5_000_000, round_size=200_000)
    train(settings, after := tmp_path / "after.safetensors", workers=1)
    wip = [simulate_fab(small_fab, f"policy:{file}", days=400, seed=9).wip for file in (before, after)]
    assert wip[1] < 0.95 * wip[0]


def test_neither_workers_nor_an_interruption_change_the_weights(example, tmp_path):
    def stop(report):
        raise StopError

    settings = replace(PRESETS["fab"], fabs=(example,), decisions=200_000, round_size=50_000)
    train(settings, whole := tmp_path / "whole.safetensors", workers=2)
    with pytest.raises(StopError):
        train(settings, resumed := tmp_path / "resumed.safetensors", workers=1, on_round=stop)
    train(settings, resumed, workers=1, resume=True)
    first, second = read_policy(whole).tensors, read_policy(resumed).tensors
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_the_score_depends_on_a_users_objective_but_not_on_the_seed_or_the_size_of_a_round(example, tmp_path):
    def score(name, objective=None, **changes):
        settings = replace(PRESETS["fab"], fabs=(example,), start_from="fab", decisions=1, learning_rate=1e-30)
        out = tmp_path / f"{name}.safetensors"
        return train(replace(settings, **{"round_size": 1, **changes}), out, objective=objective, workers=1)

    assert score("small") == score("large", round_size=500_000, seed=1) != score("own", lambda run: 7) == 1


def test_a_single_round_changes_only_the_weights_that_evolution_tunes(example, tmp_path):
    settings = replace(PRESETS["fab"], fabs=(example,), decisions=1, round_size=50_000)
    train(settings, out := tmp_path / "once.safetensors", workers=1)
    trained = read_policy(out).tensors
    first, scales = first_weights(trained), scales_of(trained)
    assert all(np.array_equal(trained[name] != first[name], scales[name] > 0) for name in first)
    assert sum(np.count_nonzero(scale) for scale in scales.values()) == 57  # as the manual says


def test_the_command_writes_a_policy_that_simulate_runs(run, example):
    status, out, _ = run("train", example, "--encoder", "none", "--decisions", 100_000, "--workers", 1)
    assert status == 0 and "Wrote policy.safetensors" in out
    assert not any(".linear." in name for name in read_policy("policy.safetensors").tensors)
    assert run("simulate", example, "--policy", "policy.safetensors", "--days", 5)[0] == 0


@pytest.mark.parametrize(
    ("options", "edits", "message"),
    [
        (["--method", "ppo"], [], "evolution alone"),
        (["--jobs", "10"], [], "leave out --jobs"),
        (["--scenario", "arrivals"], [], "leave out --scenario"),
        (["--width", "32"], [], "width and rounds"),
        (["--start-from", "plant"], [], "trained on shops"),
        (["nowhere"], [], "nowhere"),
        ([], [("order.txt", "\t1000000\t", "\t1\t")] * 3, "no order in order.txt repeats"),
        ([], [("order.txt", "\t1000000\t", "\t20\t")] * 3, "Raise RPT#"),
        ([], [("order.txt", "\t125\t", "\t60\t")], "is overloaded"),
    ],
)
def test_training_that_cannot_work_is_refused(run, edited, options, edits, message):
    status, _, remarks = run("train", edited(*edits), *options)
    assert status == 2 and message in remarks


@pytest.mark.parametrize(("option", "message"), [("--preset", "Name the fab"), ("--start-from", "trained on a fab")])
def test_a_fabs_policy_is_not_trained_on_shops(run, option, message):
    status, _, remarks = run("train", option, "fab")
    assert status == 2 and message in remarks


def test_a_fab_and_a_folder_of_shops_are_not_taken_for_each_other(run, example, tmp_path):
    assert "without --shops" in run("train", "--shops", example, "--start-from", "fab")[2]
    assert "use --shops" in run("train", tmp_path, "--start-from", "shop")[2]
