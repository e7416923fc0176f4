"""The environments, through their real clients: Gymnasium's checker and vectors, and sb3-contrib."""

import copy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import graphshop.simulate.environments  # noqa: F401
from graphshop import InputError, check, generate_shop, solve, write_shop
from graphshop.simulate import Disturbances, replay

EXAMPLES = Path(__file__).parents[2] / "examples"
STATIC, LIVE, FAB = "graphshop/Static-v0", "graphshop/Live-v0", "graphshop/Fab-v0"
REAL = generate_shop("plant", jobs=12, machines=6, traits="all")
CASES = {
    "classic": (STATIC, {"jobs": 6, "machines": 4}),
    "plant": (STATIC, {"shop": "plant", "candidates": "non-delay"}),
    "real shop": (STATIC, {"shop": REAL}),
    "stream": (LIVE, {"scenario": "flexible", "jobs": 60}),
    "real shop, live": (LIVE, {"shop": REAL, "disturbances": Disturbances(noise=0.2)}),
    "fab": (FAB, {"fab": EXAMPLES / "small_fab", "days": 1}),
}
every_case = pytest.mark.parametrize(("name", "options"), CASES.values(), ids=CASES)
every_environment = pytest.mark.parametrize(("name", "options"), [CASES[key] for key in ("classic", "stream", "fab")])


def play(environment, choose=lambda state: len(state.candidates) - 1):
    """To the end of the episode. Return the rewards and the last info."""
    rewards, over = [], False
    while not over:
        _, reward, terminated, truncated, info = environment.step(choose(environment.unwrapped.state))
        assert not info["masked"] and not (terminated and "run" in info)
        rewards.append(reward)
        over = terminated or truncated
    return rewards, info


def earliest_due(state):
    return np.argmin([candidate.job.due for candidate in state.candidates])


@pytest.mark.filterwarnings("error")
@every_case
@pytest.mark.parametrize("observation", ["graph", "padded", "candidates"])
def test_gymnasiums_checker_passes(name, options, observation):
    environment = gymnasium.make(name, **options, observation=observation).unwrapped
    check_env(environment, skip_render_check=observation != "graph")
    assert environment.reset(seed=0)[0] in environment.observation_space


@every_case
def test_rewards_add_up_to_minus_the_objective(name, options):
    environment = gymnasium.make(name, **options)
    environment.reset(seed=1)
    rewards, info = play(environment)
    if "plan" in info:
        assert check(info["plan"]) == []
        cost = info["plan"].value() * info["plan"].shop.clock.unit
    elif "run" in info:
        cost = info["run"].wip * options["days"]
    else:
        cost = info["measures"].tardiness * (options.get("jobs") or len(REAL.jobs) * REAL.clock.unit)
    assert -sum(rewards) == pytest.approx(cost) and cost > 0


def test_following_a_rule_gives_that_rules_result():
    shop = generate_shop("plant", jobs=14, machines=5)
    static, live = gymnasium.make(STATIC, shop=shop, candidates="non-delay"), gymnasium.make(LIVE, shop=shop)
    static.reset(), live.reset()
    assert play(static, earliest_due)[1]["plan"].tasks == solve(shop, method="rule:edd").tasks
    tardiness = play(live, earliest_due)[1]["measures"].tardiness * len(shop.jobs)
    assert tardiness == pytest.approx(replay(shop, method="rule:edd").tardiness) and tardiness > 0


@every_case
def test_each_node_is_named_as_its_edges_and_its_candidate_say(name, options):
    def look(state):
        (x, ends, _, edges), nodes, columns = state.observation, state.nodes, state.columns
        assert [node.kind == "machine" for node in nodes] == x[:, columns["machine"]["is_machine"]].tolist()
        for node, candidate in zip(nodes, state.candidates, strict=False):
            machine = getattr(candidate, "tool_family", candidate.machine.name)
            assert node == ("operation", candidate.job.name, candidate.operation.step, machine)
        for operation, machine in ends.T[edges[:, columns["edge"]["to_machine"]] == 1]:
            assert nodes[machine].machine in (nodes[operation].machine, None)
        for later, earlier in ends.T[edges[:, columns["edge"]["from_later_step"]] == 1]:
            assert nodes[later].job == nodes[earlier].job and nodes[later] != nodes[earlier]
        return 0

    environment = gymnasium.make(name, **options)
    environment.reset(seed=2)
    play(environment, look)


@every_environment
def test_the_column_named_duration_rises_with_the_candidates_durations(name, options):
    def look(state):
        column = state.observation.x[: len(state.candidates), state.columns["operation"]["duration"]]
        busy = [each.duration for each in state.candidates]
        assert busy[column.argmax()] == max(busy)
        return 0

    environment = gymnasium.make(name, **options | ({"scenario": "arrivals"} if name == LIVE else {}))
    environment.reset(seed=0)
    assert environment.unwrapped.columns == environment.unwrapped.state.columns
    play(environment, look)


def test_the_tasks_so_far_are_those_of_the_final_plan():
    environment, seen = gymnasium.make(STATIC, shop=REAL), []
    environment.reset(seed=0)
    plan = play(environment, lambda state: seen.append(state.tasks) or 0)[1]["plan"]
    assert len(seen[0]) < len(seen[-1]) and set(seen[-1]) <= set(plan.tasks)


def test_a_padded_observation_holds_the_same_graph():
    whole, padded, candidates = (
        gymnasium.make(STATIC, shop="plant", observation=kind).reset(seed=3)[0]
        for kind in ("graph", "padded", "candidates")
    )
    for key, mask in [("nodes", "node_mask"), ("edges", "edge_mask"), ("edge_links", "edge_mask")]:
        assert np.array_equal(padded[key][padded[mask] == 1], getattr(whole["graph"], key))
        assert not padded[key][padded[mask] == 0].any()
    count = whole["action_mask"].sum()
    assert np.array_equal(candidates[:count], whole["graph"].nodes[:count]) and not candidates[count:].any()


def test_a_shop_comes_from_a_file_from_its_tables_or_from_a_folder_of_shops(tmp_path):
    for jobs in (4, 5):
        write_shop(generate_shop(jobs=jobs, machines=3), tmp_path / f"{jobs}.txt")

    def jobs_of(shop, seed=0, **options):
        environment = gymnasium.make(STATIC, shop=shop, **options)
        environment.reset(seed=seed)
        return len(environment.unwrapped.state.shop.jobs)

    assert jobs_of(tmp_path / "5.txt") == 5 and jobs_of("ta01") == 15
    assert {jobs_of(tmp_path, seed) for seed in range(8)} == {4, 5}
    tables, now = EXAMPLES / "machine_shop", "2027-03-01 06:00"
    assert jobs_of(str(tables), now=now) == jobs_of(tables / "shop.xlsx", now=now) > 15
    assert gymnasium.make(LIVE, shop=tables, now=now).reset()[0]["action_mask"].sum() > 1


def test_the_options_of_reset_hold_for_one_episode():
    environment = gymnasium.make(STATIC, jobs=6, machines=4)
    for options, jobs in [({"jobs": 9}, 9), (None, 6), ({"shop": "ta01"}, 15), ({"shop": REAL}, len(REAL.jobs))]:
        environment.reset(options=options)
        assert len(environment.unwrapped.state.shop.jobs) == jobs
    environment = gymnasium.make(FAB, fab=EXAMPLES / "small_fab")
    environment.reset(options={"days": 0.5})
    assert play(environment)[1]["run"].days == 0.5


@pytest.mark.parametrize(
    ("name", "options", "at_reset", "message"),
    [
        (STATIC, {}, {"size": 3}, 'no option "size"'),
        (STATIC, {"shop": "nowhere"}, {}, "no such file"),
        (STATIC, {"shop": []}, {}, "takes a Shop"),
        (STATIC, {"shop": EXAMPLES / "small_fab"}, {}, "fab"),
        (STATIC, {"candidates": "all"}, {}, "not a kind of candidates"),
        (STATIC, {"observation": "flat"}, {}, "not a kind of observation"),
        (STATIC, {"jobs": 1}, {}, "leaves no decision"),
        (LIVE, {"scenario": EXAMPLES / "machine_shop"}, {}, "goes in shop="),
        (LIVE, {"scenario": "flexible", "shop": REAL}, {}, "not both"),
        (LIVE, {"shop": REAL}, {"scenario": "flexible"}, "not both"),
        (FAB, {"fab": EXAMPLES / "small_fab"}, {"days": -1}, "number of days"),
    ],
)
def test_a_mistake_gets_a_message(name, options, at_reset, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(name, **options).reset(options=at_reset)


@every_environment
def test_each_render_mode_shows_the_decision(name, options, capsys):
    text, picture, human = (
        gymnasium.make(name, **options, render_mode=mode) for mode in ("ansi", "rgb_array", "human")
    )
    for each in (text, picture, human):
        each.reset(seed=0)
    for line, candidate in zip(text.render().splitlines(), text.unwrapped.state.candidates, strict=True):
        assert f"job {candidate.job.name}," in line
    before = picture.render()
    picture.step(0), human.step(0), text.step(0)
    assert not np.array_equal(before, picture.render()) and text.render() in capsys.readouterr().out


@every_case
def test_a_deep_copy_goes_on_alone_and_meets_the_same_future(name, options):
    environment = copy.deepcopy(gymnasium.make(name, **options))
    environment.reset(seed=4)
    environment.step(1)
    twin, other = copy.deepcopy(environment), copy.deepcopy(environment)
    assert play(other, lambda state: 0)[0] != play(twin)[0] == play(environment)[0]


@every_environment
@pytest.mark.parametrize("observation", ["graph", "padded"])
def test_an_async_vector_gives_what_a_sync_one_does(name, options, observation):
    def run(mode, **vector):
        options_ = options | {"observation": observation}
        environments = gymnasium.make_vec(name, 2, mode, vector_kwargs=vector, **options_)
        try:
            environments.reset(seed=5)
            steps = [environments.step([0, 1]) for _ in range(400)]
            assert any((step[2] | step[3]).any() for step in steps)
            return [step[1].tolist() for step in steps], np.stack(environments.call("action_masks")).tolist()
        finally:
            environments.close()

    assert run("sync") == run("async", shared_memory=observation == "padded")


@every_environment
@pytest.mark.parametrize(("observation", "policy"), [("padded", "MultiInputPolicy"), ("candidates", "MlpPolicy")])
def test_maskable_ppo_trains_and_takes_no_masked_action(name, options, observation, policy):
    def watch(names, _):
        masked.extend(info["masked"] for info in names["infos"])
        return True

    masked = []
    environments = make_vec_env(name, 2, seed=0, env_kwargs=options | {"observation": observation})
    model = MaskablePPO(policy, environments, n_steps=32, batch_size=64, n_epochs=1, seed=0)
    before = model.policy.action_net.weight.detach().clone()
    model.learn(64, callback=watch)
    assert len(masked) == 64 and not any(masked) and not before.equal(model.policy.action_net.weight)
