"""A user's network, features, reward and objective train, and the policy runs wherever a built-in one does."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import own_networks
import pytest
import torch
from own_networks import ByDuration, Small, WithPyG, flow_time, longer, shorter, sooner_is_worse

from graphshop import InputError, Job, Machine, Operation, check, generate_shop, solve, write_shop
from graphshop.learn import PRESETS, Design, Observation, Settings, load_policy, own_cases, train
from graphshop.policy.policy_file import read_policy
from graphshop.simulate import Dispatcher, compare, read_scenario, replay
from graphshop.simulate.fab import compare_fab, read_fab, simulate_fab

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL_FAB = Path(__file__).parents[2] / "examples" / "small_fab"
TINY = Settings(methods=("ppo",), shops="classic", jobs=(5, 5), machines=(3, 3), decisions=100, round_size=150)
ONE_MACHINE = replace(TINY, machines=(1, 1), decisions=300, batch=16, learning_rate=0.1)
SHOP, PLANT = generate_shop(jobs=8, machines=4), generate_shop("plant", jobs=14, machines=5)


@pytest.fixture
def trained(tmp_path):
    """Trains, and returns the score and the file."""

    def run(settings, name="own", **options):
        out = tmp_path / f"{name}.safetensors"
        return train(settings, out, **{"workers": 1, **options}), out

    return run


@pytest.mark.parametrize("traits", [(), "all"])
def test_a_network_that_is_a_rule_plans_and_replays_as_that_rule(traits):
    shop = generate_shop("plant", jobs=14, machines=5, traits=traits)
    for candidates in ("non-delay", "giffler-thompson"):
        plan = solve(shop, method="policy", policy=ByDuration(1.0), candidates=candidates)
        assert plan.tasks == solve(shop, method="rule:lpt", candidates=candidates).tasks
    assert replay(shop, method=ByDuration(1.0)).tasks == replay(shop, method="rule:lpt").tasks
    assert replay(shop, policy=ByDuration(-1.0)).tasks != replay(shop, method="rule:lpt").tasks


def test_a_network_is_compared_with_the_rules_on_the_same_streams():
    own, rule = compare(read_scenario("arrivals").with_jobs(60), [ByDuration(1.0), "rule:lpt"], replications=2)
    assert own.method == "policy:ByDuration" and np.allclose(own.runs, rule.runs)


def test_a_dispatcher_ranks_by_a_network_and_asks_for_it_again_on_loading(tmp_path):
    dispatcher = Dispatcher([Machine("saw")], method=ByDuration(-1.0))
    for name, duration in [("A", 32), ("B", 16)]:
        dispatcher.arrive(Job(name, [Operation("10", {"saw": duration})]), time=0)
    assert dispatcher.rank("saw", time=0) == [("B", "10", -0.25), ("A", "10", -0.5)]
    dispatcher.save(path := tmp_path / "state.json")
    with pytest.raises(InputError, match="again as policy="):
        Dispatcher.load(path)
    assert Dispatcher.load(path, policy=ByDuration(1.0)).rank("saw", time=0)[0].job == "A"


@pytest.mark.parametrize(
    ("method", "parts", "sign"),
    [
        ("ppo", {"reward": shorter}, -1),
        ("ppo", {"reward": longer}, 1),
        ("ppo", {"objective": flow_time}, -1),
        ("ppo", {"objective": sooner_is_worse}, 1),
        ("evolution", {"objective": flow_time}, -1),
        ("evolution", {"objective": sooner_is_worse}, 1),
    ],
)
def test_on_one_machine_a_reward_or_objective_leads_to_the_rule_that_is_optimal_for_it(trained, method, parts, sign):
    score, out = trained(replace(ONE_MACHINE, methods=(method,), round_size=50), network=ByDuration, **parts)
    assert np.sign(read_policy(out).tensors["weight"]) == sign and score == pytest.approx(1)


@pytest.mark.parametrize("method", ["imitation", "ppo"])
def test_the_built_in_teacher_and_reward_lead_to_shortest_first_for_flow_time(trained, method):
    settings = replace(ONE_MACHINE, methods=(method,), objective="flowtime")
    assert trained(settings, network=ByDuration(0.1))[0] == pytest.approx(1)


def test_live_a_network_imitates_the_teacher_that_it_is_given(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(own_cases, "_VALIDATION_STREAMS", 1)
    monkeypatch.setattr(own_cases, "_STREAM_OPERATIONS", 200)
    (scenario := tmp_path / "one.toml").write_text("work_centres = [1]\nsteps = [1, 1]\nload = 0.9\n")
    settings = Settings(scenario=scenario, decisions=100, batch=16)
    usual, other = (
        read_policy(trained(replace(settings, teacher=name), str(name), network=ByDuration)[1]).tensors["weight"]
        for name in (None, "live-1")
    )
    assert usual != other
    for mistake, message in [({"teacher": "plant"}, "not a policy for live"), ({"teacher_effort": 5}, "no effort")]:
        with pytest.raises(InputError, match=message):
            trained(replace(settings, **mistake), network=ByDuration)


@pytest.mark.parametrize("network", [Small, WithPyG])
def test_every_method_trains_a_gnn_alike_on_any_workers_and_when_resumed(trained, network):
    def interrupt(report):
        if report.method == "evolution":
            raise KeyboardInterrupt

    settings = replace(TINY, methods=("ppo", "evolution"), round_size=30, decisions=70, jobs=(3, 3), machines=(2, 2))
    _, whole = trained(settings, network=network)
    with pytest.raises(KeyboardInterrupt):
        trained(settings, "broken", network=network, workers=2, on_round=interrupt)
    with pytest.raises(InputError, match="own objective = None"):
        trained(settings, "broken", network=network, objective=flow_time, resume=True)
    _, broken = trained(settings, "broken", network=network, resume=True)
    tensors = read_policy(whole).tensors
    assert all(np.array_equal(tensor, read_policy(broken).tensors[name]) for name, tensor in tensors.items())
    if network is Small:
        assert not tensors["norm.bias"].any() and (tensors["norm.running_var"] == 1).all()
        assert (tensors["norm.weight"] != 1).any()
    policy = load_policy(whole, network=network)
    greedy = solve(SHOP, method="policy", policy=policy)
    assert solve(SHOP, method="policy", policy=policy, samples=4).makespan <= greedy.makespan
    with pytest.raises(InputError, match="plans whole shops"):
        replay(PLANT, policy=policy)


def test_the_score_of_a_users_network_is_measured_as_that_of_a_built_in_one(trained):
    still = replace(TINY, decisions=1, learning_rate=1e-12, start_from="classic")
    assert trained(still, "usual")[0] == pytest.approx(trained(still, reward=shorter)[0])


def test_a_network_trains_for_live_dispatching(trained, tmp_path):
    (tmp_path / "busy.toml").write_text("work_centres = [1, 1, 1]\nsteps = [2, 3]\n")
    settings = Settings(methods=("imitation", "ppo"), scenario=tmp_path / "busy.toml", decisions=200, round_size=1)
    policy = load_policy(trained(replace(settings, learning_rate=0.1), network=ByDuration)[1], network=ByDuration)
    assert policy.file.tensors["weight"] < 0 and check(replay(PLANT, policy=policy)) == []
    with pytest.raises(InputError, match="for live dispatching"):
        solve(SHOP, method="policy", policy=policy)


def test_a_network_trains_on_a_folder_of_real_shops(trained, tmp_path):
    write_shop(shop := generate_shop("plant", jobs=10, machines=5, traits="all"), tmp_path / "shops" / "one")
    settings = replace(TINY, shops=tmp_path / "shops", jobs=None, machines=None)
    assert (
        check(solve(shop, method="policy", policy=load_policy(trained(settings, network=Small)[1], network=Small)))
        == []
    )
    with pytest.raises(InputError, match="imitation needs shops without people"):
        trained(replace(settings, methods=("imitation",)), "other", network=Small)


def test_a_users_reward_and_objective_train_the_policy_for_real_shops(trained, tmp_path):
    def objective(plan):
        costs.append(plan.flowtime)
        return plan.flowtime

    write_shop(generate_shop("plant", jobs=5, machines=5, traits="all"), tmp_path / "shops" / "one")
    costs, settings = [], replace(PRESETS["shop"], shops=tmp_path / "shops", decisions=100, round_size=100)
    evolved = read_policy(trained(settings, objective=objective)[1])
    rewarded = read_policy(trained(replace(settings, methods=("ppo",), learning_rate=None), "other", reward=shorter)[1])
    assert len(set(costs)) > 1 and evolved.design == rewarded.design == settings.design
    assert any((tensor != rewarded.tensors[name]).any() for name, tensor in evolved.tensors.items())


def test_a_network_dispatches_a_fab_as_the_function_that_it_equals():
    def by_name(candidate):
        """It has no ties, which the two would break in different orders."""
        return zlib.crc32(candidate.job.name.encode()) % 2**20

    def observe(self, state):
        return Observation([[by_name(each)] for each in state.candidates], [], range(len(state.candidates)))

    fab, network = read_fab(SMALL_FAB), changed(observe=observe)
    methods = [network(1.0), by_name, network(-1.0)]
    own, function, opposite = compare_fab(fab, methods, days=0.5, workers=1)
    assert own.method == "policy:Changed" and own.runs[0].wip == function.runs[0].wip != opposite.runs[0].wip
    with pytest.raises(InputError, match="is for job shops"):
        simulate_fab(fab, method=load_policy(FIXTURES / "policy-2-own.safetensors", network=ByDuration))


def test_the_commands_train_a_network_on_a_fab_and_run_it_there(run, monkeypatch):
    monkeypatch.setattr(own_cases, "_FAB_VISITS", 300)
    code = own_networks.__file__
    training = ["train", SMALL_FAB, "--network", f"{code}:ByDuration", "--decisions", 200, "--workers", 1]
    assert "no teacher" in run(*training)[2] and "leave out --jobs" in run(*training, "--method", "ppo", "--jobs", 3)[2]
    assert run(*training, "--method", "ppo", "--reward", f"{code}:shorter", "--out", "mine.safetensors")[0] == 0
    assert read_policy("mine.safetensors").tensors["weight"] != 0
    simulating, policy = ["simulate", SMALL_FAB, "--days", 0.5, "--policy"], f"{code}:ByDuration=mine.safetensors"
    assert "policy:ByDuration" in run(*simulating, policy)[1]
    assert "Give its code too" in run(*simulating, "mine.safetensors")[2]
    assert "for a wafer fab" in run("solve", "ta01", "--policy", policy)[2]


def test_solve_opens_the_file_of_a_built_in_gin(trained):
    _, out = trained(replace(TINY, design=Design(encoder="gin", width=8)))
    assert solve(SHOP, method="policy", policy=out).tasks == solve(SHOP, method="policy", policy=load_policy(out)).tasks


def test_a_stored_file_of_a_users_network_still_opens():
    policy = load_policy(FIXTURES / "policy-2-own.safetensors", network=ByDuration)
    longest_first = solve(SHOP, method="rule:lpt", candidates="giffler-thompson")
    assert solve(SHOP, method="policy", policy=policy).tasks == longest_first.tasks


def test_the_commands_train_and_run_a_network_from_its_file(run):
    code, shops = own_networks.__file__, ["--jobs", 5, "--machines", 1, "--decisions", 300, "--method", "ppo"]
    own = ["--network", f"{code}:ByDuration", "--reward", f"{code}:longer", "--objective", f"{code}:sooner_is_worse"]
    status, printed, _ = run("train", *shops, *own, "--shops", "classic", "--workers", 1, "--out", "mine.safetensors")
    assert status == 0 and "is 1.000" in printed
    write_shop(SHOP, "shops/one.txt")
    methods = ["--method", "policy", "--method", "rule:lpt", "--candidates", "non-delay", "--json"]
    runs = json.loads(run("bench", "shops", "--policy", f"{code}:ByDuration=mine.safetensors", *methods)[1])["runs"]
    assert runs[0]["mean_value"] == runs[1]["mean_value"]
    for arguments, message in [
        (["solve", "shops/one.txt", "--policy", "mine.safetensors"], "Give its code too"),
        (["solve", "shops/one.txt", "--policy", f"{code}:Small=mine.safetensors"], "do not fit this network"),
        (["solve", "shops/one.txt", "--policy", f"{code}:Small=classic"], "holds a built-in network"),
        (["solve", "shops/one.txt", "--policy", f"{code}:Small"], "is a class"),
        (["train", "--network", "Small"], "as FILE.py:NAME"),
        (["train", "--encoder", "own"], "not an encoder"),
    ]:
        status, _, remarks = run(*arguments)
        assert status == 2 and message in remarks


def changed(**methods):
    return type("Changed", (ByDuration,), methods)


def observing(x=((0.0,),), edge_index=(), candidates=(0,) * 5):
    return changed(observe=lambda self, state: Observation(x, edge_index, candidates))


@pytest.mark.parametrize(
    ("settings", "parts", "message"),
    [
        ({}, {"network": "gin"}, "is a torch.nn.Module"),
        ({}, {"network": ByDuration().requires_grad_(False)}, "no weights to learn"),
        ({}, {"network": changed(forward=lambda self, batch: batch.x.sum())}, "one score for each"),
        ({}, {"network": changed(forward=lambda self, batch: (batch.x, batch.x))}, "one value for each"),
        ({}, {"network": changed(forward=lambda self, batch: batch.x * torch.nan)}, "not a number"),
        ({}, {"network": changed(forward=lambda self, batch: batch.x)}, "do not depend on its weights"),
        ({}, {"network": changed(observe=lambda self, state: np.zeros(3))}, "must return an Observation"),
        ({}, {"network": observing(x=[[np.inf]])}, "finite numbers"),
        ({}, {"network": observing(x=[[1], [1, 2]])}, "equal length"),
        ({}, {"network": observing(edge_index=[[0], [1]])}, "edge_index must have"),
        ({}, {"network": observing(candidates=[0])}, "5 candidates"),
        ({"design": Design(rounds=2)}, {"network": Small}, "has no design"),
        ({"start_from": "classic"}, {"network": Small}, "holds a built-in network"),
        ({"rollouts": 2}, {"network": Small}, "one rollout"),
        ({"jobs": (1, 1)}, {"network": Small}, "no decision"),
        ({"methods": ("evolution",)}, {"reward": shorter}, "Only PPO"),
        ({"methods": ("imitation",)}, {"objective": flow_time}, "does not know your objective"),
        ({}, {"objective": "makespan"}, "goes in Settings"),
        ({}, {"objective": lambda plan: -plan.makespan}, "0 or more"),
        ({}, {"reward": lambda state, chosen: None}, "finite number"),
    ],
)
def test_a_mistake_gets_a_message(trained, settings, parts, message):
    with pytest.raises(InputError, match=message):
        trained(replace(ONE_MACHINE, **settings), **parts)
