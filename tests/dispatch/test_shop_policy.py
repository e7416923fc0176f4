"""The network over the typed graph of a whole shop."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from random_real_shops import DAY, HOUR, MONDAY, random_real_shop

from graphshop import Clock, InputError, Job, Machine, Operation, Outside, Shop, check, generate_shop, solve
from graphshop.dispatch.planning import Planning, roll_out
from graphshop.dispatch.rules import Rule
from graphshop.engine.build import build_problem
from graphshop.learn import PRESETS
from graphshop.learn.agent import network_of, new_network, tensors_of
from graphshop.learn.shop_observer import ShopObserver
from graphshop.policy.compiled import default_policy
from graphshop.policy.policy_file import PolicyFile, read_policy
from graphshop.policy.shop_features import SHOP
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.randomness import random_state
from graphshop.simulate import Dispatcher, Disturbances, replay
from graphshop.simulate.resourced import ResourcedSimulation

FIXTURES = Path(__file__).parents[1] / "fixtures"


def real_shop(seed=0, jobs=40):
    return generate_shop("plant", jobs=jobs, machines=14, seed=seed, traits="all")


def random_policy(seed, encoder="rgcn"):
    torch.manual_seed(seed)
    network = new_network(design := replace(PRESETS["shop"].design, encoder=encoder))
    for weight in (network.gate.weight, *network.gates.parameters()):
        torch.nn.init.normal_(weight, std=0.05)
    return PolicyFile(design, tensors_of(network))


def scoring_by(**weights):
    """A policy whose score is a weighted sum of a candidate's own features."""
    shipped = read_policy("shop")
    tensors = {name: np.zeros_like(tensor) for name, tensor in shipped.tensors.items()}
    tensors["direct.weight"][0] = [weights.get(name, 0) for name in SHOP.candidates]
    return replace(shipped, tensors=tensors)


def observed(shop, policy):
    planning = Planning(build_problem(shop, "tardiness"), non_delay=True)
    observer = ShopObserver(ShopPolicy(policy), planning.plan)
    while planning.next_decision():
        yield observer.observe(planning.plan), observer.scores.copy()
        planning.take(int(observer.scores.argmax()))


@pytest.mark.parametrize("weights", ["rgcn", "none", "shop"])
def test_pytorch_and_the_compiled_pass_give_the_same_scores(weights):
    policy = read_policy(weights) if weights == "shop" else random_policy(0, weights)
    seen, compiled = zip(*observed(real_shop(), policy), strict=True)
    with torch.no_grad():
        logits, _ = network_of(policy)(np.fromiter(seen, object), np.arange(len(seen)))
    assert all(weights.size for weights in seen[0].drawing.weights.values())
    for row, scores in zip(logits.numpy(), compiled, strict=True):
        assert row[: len(scores)] == pytest.approx(scores, rel=1e-3, abs=1e-3)


def test_the_features_keep_the_meaning_that_the_shipped_weights_learned():
    seen = [observation for observation, _ in observed(real_shop(), scoring_by(rule_index=1))][:100]
    sums = {
        "candidates": np.concatenate([each.candidates for each in seen]).sum(0),
        **{kind: sum(each.drawing.nodes[kind].sum(0) for each in seen) for kind in SHOP.kinds},
        "edges": [weights.sum() for weights in seen[-1].drawing.weights.values()],
    }
    expected = json.loads((FIXTURES / "shop-1-features.json").read_text(encoding="utf-8"))
    for name, values in sums.items():
        assert list(values) == pytest.approx(expected[name], rel=1e-3, abs=0.01), name


def test_a_real_shops_policy_of_format_2_still_gives_its_scores():
    _, scores = next(observed(real_shop(), read_policy(FIXTURES / "policy-2-shop.safetensors")))
    assert scores[:4] == pytest.approx([4.666, 3.1761, 1.2799, 0.5541], abs=1e-3)


@pytest.mark.parametrize("candidates", [None, "non-delay", "giffler-thompson"])
def test_no_weights_break_a_rule_of_the_shop(candidates):
    policies = [ShopPolicy(each) for each in (read_policy("shop"), random_policy(1), scoring_by(delay=1, pause=1))]
    for seed in range(45):
        shop, objective = random_real_shop(seed), ("tardiness", "flowtime", "makespan")[seed // 3 % 3]
        if objective == "tardiness" and all(job.due is None for job in shop.jobs):
            continue
        plan = solve(shop, method="policy", policy=policies[seed % 3], objective=objective, candidates=candidates)
        assert check(plan) == []


def test_the_policy_waits_for_an_urgent_job_unless_it_must_dispatch_without_delay():
    long, short = (Operation("1", {"saw": 10}),), (Operation("1", {"saw": 4}),)
    shop = Shop((Job("stock", long, due=100), Job("rush", short, release=1, due=5, weight=4)), (Machine("saw"),))
    assert solve(shop, method="policy", policy="shop").tardiness == 0
    assert solve(shop, method="policy", policy="shop", candidates="non-delay").tardiness == 4 * (14 - 5)


@pytest.mark.parametrize(("jobs", "machines", "traits", "shops"), [(70, 20, "all", 20), (300, 30, (), 4)])
def test_the_default_policy_beats_atcs_at_its_best_setting_for_such_shops(jobs, machines, traits, shops):
    plants = (generate_shop("plant", jobs=jobs, machines=machines, seed=seed, traits=traits) for seed in range(shops))
    problems = [build_problem(plant, "tardiness") for plant in plants]
    rules = [Rule("atcs", look_ahead, 0.0, aversion) for look_ahead in (4.0, 8.0, 16.0) for aversion in (0.5, 2.0)]
    by_rule = min(sum(roll_out(problem, rule).cost.value for problem in problems) for rule in rules)
    assert sum(roll_out(problem, default_policy(problem)).cost.value for problem in problems) < by_rule


def test_live_it_cannot_see_a_job_before_its_release():
    shop = real_shop()
    last = max((job for job in shop.jobs if job.release), key=lambda job: job.release)
    other = replace(shop, jobs=[replace(job, weight=50, due=job.release) if job is last else job for job in shop.jobs])
    plans = [replay(each, policy="shop") for each in (shop, other)]
    before = [{(t.job, t.step, t.machine, t.start) for t in plan.tasks if t.start < last.release} for plan in plans]
    assert len(before[0]) > 50
    assert before[0] == before[1]
    assert plans[0].tasks != plans[1].tasks


def test_live_it_knows_when_a_job_comes_back_from_a_supplier(monkeypatch):
    saw = Operation("2", {"saw": HOUR})
    jobs = [Job("plated", (Operation("1", {}, outside=Outside("plating", 2)), saw))]
    jobs += [Job(name, (saw,), release=MONDAY + HOUR) for name in "ab"]
    shop = Shop(jobs, (Machine("saw"),), clock=Clock(dated=True), now=MONDAY)
    simulation = ResourcedSimulation(shop, Disturbances(), 0)
    policy = ShopPolicy(read_policy("shop"))
    parameters = policy.parameters(simulation.situation)
    monkeypatch.setattr(policy, "parameters", lambda _: parameters)
    policy.advancing(simulation, 0.0, random_state(0))(1)
    assert parameters.viewer.ops["arrives"][1] == 3 * DAY


def test_live_it_refuses_a_shop_of_machines_alone():
    with pytest.raises(InputError, match="only a shop with people"):
        replay(generate_shop("plant", jobs=5, machines=4), policy="shop")
    with pytest.raises(InputError, match="only a shop with people"):
        Dispatcher([Machine("saw")], policy="shop")
