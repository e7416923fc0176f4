from dataclasses import replace

import numpy as np
import pytest
import torch

from graphshop import InputError, generate_shop, solve
from graphshop.dispatch.rules import Rule
from graphshop.learn import Design, Settings, train
from graphshop.learn.agent import Agent, Observer
from graphshop.learn.checkpoint import read_checkpoint
from graphshop.learn.optimiser import Optimiser
from graphshop.learn.training import checkpoint_path
from graphshop.policy.compiled import compiled_policy
from graphshop.policy.policy_file import read_policy
from graphshop.simulate import compare, read_scenario, replay
from graphshop.simulate.comparison import Runner
from graphshop.simulate.streams import Arrivals


@pytest.fixture
def one_machine(tmp_path):
    """Every job is late at once, so the weighted shortest time is best (Smith 1956)."""
    path = tmp_path / "one.toml"
    path.write_text("work_centres = [1]\nsteps = [1, 1]\nload = 0.9\nclasses = [[0.5, 1, 0, 0], [0.5, 4, 0, 0]]\n")
    return str(path)


WAYS = {
    "ppo": {"methods": ("ppo",)},
    "ppo with rollouts": {"methods": ("ppo",), "rollouts": 3, "learning_rate": 2e-3},
    "imitation": {"teacher_effort": 2},
    "imitation of a policy": {"teacher": "live-1", "decisions": 6000},
}


@pytest.mark.parametrize("way", WAYS)
def test_training_from_random_weights_comes_near_the_best_rule_of_a_known_case(way, one_machine, tmp_path):
    usual = Settings(scenario=one_machine, decisions=24_000, round_size=3000, gae_lambda=0.5, design=Design(rounds=1))
    settings = replace(usual, **WAYS[way])
    train(settings, out := tmp_path / "own.safetensors", workers=1)
    outcomes = compare(read_scenario(one_machine), ["policy", "rule:wspt", "rule:fifo"], policy=out, replications=3)
    own, best, fifo = (outcome.estimate().mean for outcome in outcomes)
    assert own < 1.1 * best < 0.7 * fifo


def test_a_resumed_run_keeps_its_critic(one_machine, tmp_path):
    settings = Settings(
        methods=("ppo",), scenario=one_machine, start_from="live", rollouts=2, decisions=8000, round_size=800
    )

    def interrupt(report):
        assert report.decisions < settings.decisions
        raise KeyboardInterrupt

    train(settings, whole := tmp_path / "whole.safetensors", workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(settings, parts := tmp_path / "parts.safetensors", workers=1, on_round=interrupt)
    train(settings, parts, workers=1, resume=True)
    np.testing.assert_equal(read_policy(parts).tensors, read_policy(whole).tensors)


def test_a_pace_multiplies_the_step_of_the_weight_that_it_names():
    network = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Linear(3, 1))
    for weight in network.parameters():
        torch.nn.init.zeros_(weight)
    loss = sum(weight.sum() for weight in network.parameters())
    Optimiser(network, 48, {"1.weight": 6.0}).step(loss, 0.01)
    assert network[0].weight.detach().numpy() == pytest.approx(-0.01)  # Adam's first step is the rate
    assert network[1].weight.detach().numpy() == pytest.approx(-0.06)


def test_a_run_begun_on_the_older_features_is_resumed_on_them(one_machine, tmp_path):
    settings = Settings(methods=("ppo",), scenario=one_machine, decisions=200, round_size=2000)
    train(replace(settings, design=Design(features="live-1")), out := tmp_path / "own.safetensors", workers=1)
    train(settings, out, workers=1, resume=True)
    assert read_policy(out).design.features == "live-1"


def test_a_run_begun_from_the_former_live_policy_is_resumed_from_it(one_machine, tmp_path):
    settings = Settings(methods=("ppo",), scenario=one_machine, start_from="live", decisions=200, round_size=2000)
    train(replace(settings, start_from="live-1"), out := tmp_path / "own.safetensors", workers=1)
    checkpoint = read_checkpoint(checkpoint_path(out))
    checkpoint.settings["start_from"] = "live"  # the name that those weights had
    checkpoint.write(checkpoint_path(out))
    train(settings, out, workers=1, resume=True)
    assert read_policy(out).design == read_policy("live-1").design


def test_pauses_change_nothing_in_a_simulation():
    scenario = read_scenario("flexible").with_jobs(1500)  # more than one batch of jobs
    whole, paused = (Runner(Arrivals(scenario), scenario.disturbances).simulation(3) for _ in range(2))
    Rule("cr").run(whole)
    until = 0
    while not paused.is_over:
        paused.pause_at(until := until + 997)
        Rule("cr").run(paused)
        assert paused.is_over or paused.situation.totals["now"][0] == until
    assert paused.measures() == whole.measures()


@pytest.mark.parametrize("name", ["live", "live-1"])
def test_pytorch_and_the_compiled_network_give_the_same_logits(name):
    """The weights are disturbed, so that every layer counts, whatever training made of it."""
    file, rng = read_policy(name), np.random.default_rng(0)
    tensors = {key: each + rng.normal(0, 0.1, each.shape).astype("f4") for key, each in file.tensors.items()}
    agent, scenario = Agent(replace(file, tensors=tensors)), read_scenario("flexible").with_jobs(60)
    simulation = Runner(Arrivals(scenario), scenario.disturbances).simulation(0)
    scoring = compiled_policy(agent.file).scoring(simulation.situation)
    observer, compiled = Observer(agent, simulation.situation, room=600), []
    while simulation.next_decision():
        observer.observe(simulation.situation)
        observer.keep()
        compiled.append(scoring(simulation.situation).copy())
        simulation.take(0)
    logits, _ = agent.network(observer.kept, np.arange(len(compiled)))
    assert len(compiled) > 100
    for ours, theirs in zip(compiled, logits.detach().numpy(), strict=True):
        np.testing.assert_allclose(ours, theirs[: len(ours)], rtol=1e-4, atol=1e-3)


def test_the_default_policy_does_not_depend_on_where_the_clock_starts():
    shop = Arrivals(read_scenario("arrivals").with_jobs(150)).shop(0)

    def starts(policy, shift):
        jobs = [replace(job, release=job.release + shift, due=job.due + shift) for job in shop.jobs]
        tasks = replay(replace(shop, jobs=jobs), policy=policy).tasks
        return {(task.job, task.step): task.start - shift for task in tasks}

    assert starts(None, 0) == starts(None, 1_000_000)
    assert starts("live-1", 0) != starts("live-1", 1_000_000)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"teacher": "classic"}, "not a policy for live dispatching"),
        ({"teacher": "live", "scenario": None}, "for imitation on a scenario"),
        ({"rollouts": 4}, "are for PPO"),
        ({"methods": ("ppo",), "temperature": 2}, "several rollouts"),
    ],
)
def test_settings_that_would_have_no_effect_are_refused(given, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(Settings(**{"scenario": "arrivals", **given}), tmp_path / "own.safetensors")


def test_a_policy_for_the_other_kind_of_dispatching_is_refused(tmp_path):
    shop = generate_shop(jobs=3, machines=3)
    with pytest.raises(InputError, match="graphshop simulate"):
        solve(shop, policy="live")
    with pytest.raises(InputError, match="train --scenario"):
        replay(shop, policy="classic")
    with pytest.raises(InputError, match="trained with --scenario"):
        train(replace(Settings(decisions=1), start_from="live", jobs=(3, 3)), tmp_path / "own.safetensors")
