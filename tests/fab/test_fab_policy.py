"""The network as a fab's dispatcher."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from fab_audit import Audit

from graphshop import generate_shop, solve
from graphshop.learn import PRESETS, load_policy
from graphshop.learn.agent import network_of, new_network, tensors_of
from graphshop.learn.shop_observer import ShopObserver
from graphshop.policy.fab_features import FAB
from graphshop.policy.policy_file import PolicyFile, read_policy
from graphshop.runtime.errors import InputError
from graphshop.shop.fab import Distribution, Fab, Family, Order, Step
from graphshop.simulate.fab import compare_fab, read_fab, simulate_fab
from graphshop.simulate.fab.methods import policy_method
from graphshop.simulate.fab.simulation import FabSimulation

FIXTURES = Path(__file__).parents[1] / "fixtures"


def random_policy(seed, encoder="rgcn"):
    torch.manual_seed(seed)
    design = replace(PRESETS["fab"].design, encoder=encoder)
    return PolicyFile(design, tensors_of(new_network(design)))


def scoring_by(**weights):
    """A policy whose score is a weighted sum of a candidate's own features."""
    shipped = read_policy("fab")
    tensors = {name: np.zeros_like(tensor) for name, tensor in shipped.tensors.items()}
    tensors["direct.weight"][0] = [weights.get(name, 0) for name in FAB.candidates]
    return replace(shipped, tensors=tensors)


def observed(fab, policy, decisions):
    simulation = FabSimulation(fab, method := policy_method(policy, fab), 0, 100)
    observer = ShopObserver(method.scorer, simulation.situation)
    for _ in range(decisions):
        assert simulation.next_decision()
        yield observer.observe(simulation.situation), observer.scores.copy()
        simulation.take(int(observer.scores.argmax()))


def minutes_of_ends(policy, families, routes, *releases):
    """Each release is a product, a minute and a priority."""
    once = {"wafers": 25, "lots": 1, "lead_time": 1000, "interval": Distribution(0), "releases": 1}
    orders = [Order(f"lot{n}", p, start=at, priority=rank, **once) for n, (p, at, rank) in enumerate(releases)]
    fab = Fab(name="case", families=tuple(families), routes=routes, orders=tuple(orders))
    return [round(1440 * lot.end) for lot in FabSimulation(fab, policy_method(policy, fab), 0, 2).run().lots()]


@pytest.mark.parametrize("encoder", ["rgcn", "none"])
def test_pytorch_and_the_compiled_pass_give_the_same_scores(small_fab, encoder):
    policy = random_policy(0, encoder)
    seen, compiled = zip(*observed(small_fab, policy, 600), strict=True)
    observations = np.fromiter(seen, object)
    with torch.no_grad():
        logits, _ = network_of(policy)(observations, np.arange(len(seen)))
    assert len({id(each.drawing) for each in seen}) > 20
    for row, scores in zip(logits.numpy(), compiled, strict=True):
        assert row[: len(scores)] == pytest.approx(scores, abs=1e-4)


def test_the_features_keep_the_meaning_that_the_shipped_weights_learned(small_fab):
    seen = [observation for observation, _ in observed(small_fab, scoring_by(waited=1), 1500)]
    drawing = seen[-1].drawing
    sums = {
        "candidates": np.concatenate([each.candidates for each in seen]).sum(0),
        **{kind: sum(each.drawing.nodes[kind].sum(0) for each in seen) for kind in FAB.kinds},
        "edges": [weights.sum() for weights in drawing.weights.values()],
    }
    expected = json.loads((FIXTURES / "fab-1-features.json").read_text(encoding="utf-8"))
    for name, values in sums.items():
        assert list(values) == pytest.approx(expected[name], rel=1e-3), name


def test_a_fabs_policy_of_format_2_still_gives_its_scores(small_fab):
    _, scores = next(observed(small_fab, read_policy(FIXTURES / "policy-2-fab.safetensors"), 1))
    assert scores == pytest.approx([-0.057815, -0.06237, -0.071506, -0.091999, -0.036313, -0.08446], abs=1e-5)


@pytest.mark.parametrize("weights", ["shipped", "random", "always waiting"])
def test_no_weights_break_a_rule_of_the_fab_or_bring_it_to_a_standstill(example, small_fab, weights):
    policies = {"random": random_policy(1), "always waiting": scoring_by(fills_batch=9, spares_run=9, setup=-1)}
    method = policy_method(policies.get(weights) or read_policy("fab"), small_fab)
    run = FabSimulation(small_fab, method, 3, 25, trace=True).run()
    assert Audit(example, run.visits, run.stoppages, 25 * 1440).problems == []
    assert run.finished > 400


def test_a_policy_that_always_waits_still_finishes_the_last_lots(edited):
    fab = read_fab(edited(*[("order.txt", "\t1000000\t", "\t7\t")] * 3))
    run = FabSimulation(fab, policy_method(scoring_by(fills_batch=9, spares_run=9), fab), 0, 60).run()
    assert run.finished == simulate_fab(fab, days=60).finished > 21


@pytest.mark.parametrize(
    ("weight", "third", "priority", "ends"),
    [
        (-1, 0, 10, [110, 110, 210]),
        (1, 0, 10, [120, 120, 120]),
        (1, 0, 20, [110, 110, 210]),  # a hot lot does not wait
        (1, 30, 10, [110, 110, 210]),  # nor does a batch, for a lot that is not yet in the fab
    ],
)
def test_a_furnace_may_wait_for_a_lot_that_is_near(weight, third, priority, ends):
    route = Step(1, "Wet", Distribution(10)), Step(2, "Furnace", Distribution(100), batch=(50, 75))
    families = Family("Wet", 2), Family("Furnace", 1)
    releases = ("p", 0, priority), ("p", 0, 10), ("p", third, 10)
    assert minutes_of_ends(scoring_by(fills_batch=weight), families, {"p": route}, *releases) == ends


@pytest.mark.parametrize(("weight", "ends"), [(-1, [70, 80]), (1, [70, 90])])
def test_a_tool_may_leave_a_lot_to_one_that_has_its_gas(weight, ends):
    route = (Step(1, "Implanter", Distribution(20), setup="boron", setup_time=50),)
    family = Family("Implanter", 2, minimum_runs={"boron": 7})
    assert minutes_of_ends(scoring_by(spares_run=weight), [family], {"p": route}, ("p", 0, 10), ("p", 10, 10)) == ends


def test_the_shipped_policy_beats_the_tables_on_a_fab_that_it_was_not_trained_on(small_fab):
    rule, policy = compare_fab(small_fab, ["rule:fab", "policy"], days=300, warm_up=20, replications=6, workers=1)
    change = policy.difference(rule, "wip")
    assert change.mean + change.margin < 0


def test_a_policy_may_be_named_or_given_as_a_file_or_an_object(run, example, small_fab, tmp_path):
    random_policy(2).write(file := tmp_path / "Ours.safetensors")
    own, shipped = (simulate_fab(small_fab, method, days=10).wip for method in (load_policy(file), "policy"))

    def wips(*options):
        _, out, _ = run("simulate", example, "--days", 10, "--json", *options)
        return [method["wip"] for method in json.loads(out)["methods"]]

    assert own != shipped
    assert wips("--policy", file) == [own]
    assert wips("--method", "policy", "--method", f"policy:{file}") == [shipped, own]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--policy", "classic"], "is for job shops"),
        (["--method", "policy:missing.safetensors"], "no such file"),
        (["--method", "rule:fab", "--policy", "fab"], "--policy is for --method policy"),
    ],
)
def test_a_policy_that_cannot_run_is_refused(run, example, options, message):
    status, _, remarks = run("simulate", example, "--days", 1, *options)
    assert status == 2 and message in remarks


def test_a_fabs_policy_does_not_plan_a_job_shop():
    with pytest.raises(InputError, match="for a wafer fab"):
        solve(generate_shop(jobs=3, machines=3), method="policy", policy="fab")
