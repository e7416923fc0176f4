import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import graphshop.simulate.environments  # noqa: F401
from graphshop import check

CASES = [
    ("graphshop/Static-v0", {}),
    ("graphshop/Static-v0", {"shop": "plant"}),
    ("graphshop/Live-v0", {"scenario": "flexible", "jobs": 60}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "options"), CASES)
def test_gymnasiums_checker_passes(name, options):
    environment = gymnasium.make(name, **options).unwrapped
    check_env(environment)
    assert environment.reset(seed=0)[0] in environment.observation_space


@pytest.mark.parametrize(("name", "options"), CASES)
def test_rewards_add_up_to_minus_the_objective(name, options):
    environment = gymnasium.make(name, **options)
    (observation, _), total, over = environment.reset(seed=1), 0, False
    while not over:
        assert observation["action_mask"].sum() > 1
        observation, reward, over, _, info = environment.step(
            environment.action_space.sample(observation["action_mask"])
        )
        total += reward
        assert not info["masked"]
    if "plan" in info:
        assert check(info["plan"]) == []
        assert -total == pytest.approx(info["plan"].value() * info["plan"].shop.clock.unit)
    else:
        assert -total == pytest.approx(info["measures"].tardiness * 60)
