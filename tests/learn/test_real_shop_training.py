from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from graphshop import InputError, generate_shop, solve, write_shop
from graphshop.learn import PRESETS, Settings, train, whole_shops
from graphshop.learn.first_policy import first_policy
from graphshop.learn.shop_weights import scales_of
from graphshop.policy.policy_file import read_policy

TINY = replace(PRESETS["shop"], jobs=(8, 8), machines=(5, 5), decisions=4000, round_size=1000)


@pytest.fixture(autouse=True)
def few_validation_shops(monkeypatch):
    monkeypatch.setattr("graphshop.learn.whole_shops._VALIDATION_SHOPS", 3)


def folder_of(tmp_path, shop):
    (tmp_path / "shops").mkdir()
    write_shop(shop, tmp_path / "shops" / "shop.xlsx")
    return str(tmp_path / "shops")


def test_evolution_changes_only_the_tuned_weights_and_the_same_on_any_workers(tmp_path):
    for workers in (1, 2):
        train(TINY, tmp_path / f"{workers}.safetensors", workers=workers)
    one, two = (read_policy(tmp_path / f"{workers}.safetensors").tensors for workers in (1, 2))
    first, scales = first_policy(TINY, None).tensors, scales_of(one)
    for name, tensor in one.items():
        assert np.array_equal(tensor, two[name])
        assert np.array_equal(tensor != first[name], scales.get(name, np.zeros_like(tensor)) != 0), name


def test_evolution_fits_the_policy_to_a_folder_of_real_shops(tmp_path):
    shop, out = generate_shop("plant", jobs=40, machines=12, seed=1, traits="all"), tmp_path / "ours.safetensors"
    shops = folder_of(tmp_path, shop)
    train(replace(PRESETS["shop"], shops=shops, start_from="shop", decisions=300_000, round_size=20_000), out)
    assert solve(shop, method="policy", policy=out).tardiness < solve(shop, method="policy").tardiness


def test_a_folders_shop_is_planned_once_for_a_score_however_often_it_is_drawn(tmp_path, monkeypatch):
    shops = folder_of(tmp_path, generate_shop("plant", jobs=8, machines=5, traits="all"))
    curriculum = whole_shops.WholeShops(replace(TINY, shops=shops), TINY.design)
    monkeypatch.setattr(whole_shops, "roll_out", planner := Mock(wraps=whole_shops.roll_out))
    curriculum.validate(read_policy("shop"))
    assert planner.call_count == 1


def test_ppo_trains_its_hidden_layers(tmp_path):
    settings = Settings(methods=("ppo",), start_from="shop", shops="real", jobs=(8, 8), machines=(5, 5), decisions=200)
    train(replace(settings, round_size=100, batch=32), out := tmp_path / "ppo.safetensors", workers=1)
    assert not read_policy("shop").tensors["out.weight"].any()
    assert read_policy(out).tensors["out.weight"].any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (replace(TINY, methods=("imitation",)), "not by imitation"),
        (replace(TINY, design=replace(TINY.design, rounds=2)), "width and rounds"),
        (replace(TINY, scenario="arrivals"), "Leave out --scenario"),
        (replace(TINY, methods=("ppo",)), "suits evolution"),
        (replace(TINY, shops="plant", start_from="plant"), "which plant is not"),
        (Settings(shops="real"), 'preset "shop"'),
    ],
)
def test_settings_that_do_not_suit_it_are_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train(settings, tmp_path / "p.safetensors")


def test_the_command_goes_on_from_a_policy_for_real_shops_with_the_settings_that_suit_it(run, monkeypatch):
    runs = []
    monkeypatch.setattr("graphshop.learn.training.train", lambda settings, *_, **__: runs.append(settings) or 1.0)
    for options in (["shop"], ["shop", "--method", "evolution"], ["shop", "--method", "ppo"], ["plant"]):
        assert run("train", "--start-from", *options)[0] == 0
    assert runs[:2] == [replace(PRESETS["shop"], start_from="shop")] * 2
    assert runs[2:] == [Settings(methods=("ppo",), start_from="shop"), Settings(start_from="plant")]


def test_training_warns_at_once_of_an_export_that_does_not_say_when_it_was_taken(run, tmp_path):
    for week in ("dated", "undated"):
        (folder := tmp_path / "weeks" / week).mkdir(parents=True)
        (folder / "operations.csv").write_text("Job,Machine,Hours,Due\nA,Saw,2,2021-03-02\nB,Saw,3,2021-03-01\n")
    (tmp_path / "weeks/dated/settings.csv").write_text("Setting,Value\nNow,2021-03-01 06:00\n")
    # An overlooked warning would cost a whole run, so it comes even before this refusal.
    (tmp_path / "weeks/zero.txt").write_text("")
    status, _, remarks = run("train", "--start-from", "shop", "--shops", "weeks")
    (warning,) = (line for line in remarks.splitlines() if line.startswith("Warning: "))
    assert status == 2 and "undated" in warning and "computer's clock" in warning
