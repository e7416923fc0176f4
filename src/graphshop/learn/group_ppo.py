"""PPO for a good policy: a decision's advantage is how its rollout did against the others of the same case."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import nn

from graphshop.learn.ppo import clipped_gains, discounted_sums
from graphshop.learn.rollouts import Group
from graphshop.learn.settings import Settings
from graphshop.learn.steps import Step, batches
from graphshop.runtime.records import joined

# Most of the gradient is noise, which does harm in proportion to the square of the rate.
LEARNING_RATE = 1e-4
PACES = {"embed_outlook.weight": 6.0}  # no teacher reads these features, so their weights have the most to learn
_PERIODS_OF_A_SCALE = 100


def advantages(costs: np.ndarray, gae_lambda: float) -> np.ndarray:
    """For each rollout and period, what it saves from then on against the mean rollout.

    The unit is the spread around that period, or else the most crowded shops and times would drown out the rest.
    """
    savings = discounted_sums(costs.mean(0) - costs, gae_lambda)
    variance = uniform_filter1d((savings**2).mean(0), _PERIODS_OF_A_SCALE)
    return savings / np.sqrt(np.maximum(variance, 0) + 1e-9)


def reinforce(
    network: nn.Module, groups: Sequence[Group], settings: Settings, rng: np.random.Generator
) -> Iterator[Step]:
    if not (groups := [group for group in groups if len(group.draws)]):
        return
    seen, draws = joined([group.seen for group in groups]), joined([group.draws for group in groups])
    each = [
        advantages(group.costs, settings.gae_lambda)[group.draws["rollout"], group.draws["period"]] for group in groups
    ]
    # The entropy bonus is paid to the candidate that was drawn, so that it too can be weighted.
    bonus = -settings.entropy_weight * (draws["log_chance"] + draws["entropy"])
    advantage = torch.from_numpy((np.concatenate(each) + bonus) * draws["weight"]).float()
    taken, before = torch.tensor(draws["taken"].copy()), torch.tensor(draws["log_chance"].copy())
    entropy = float(np.average(draws["entropy"], weights=draws["weight"]))
    for _ in range(settings.epochs):
        for picks in batches(len(seen), settings.batch, rng):
            logits, _ = network(seen, picks)
            log_chance = -nn.functional.cross_entropy(logits / settings.temperature, taken[picks], reduction="none")
            gains, clipped = clipped_gains((log_chance - before[picks]).exp(), advantage[picks], settings.clip)
            yield Step(-gains.mean(), len(picks) / settings.epochs, {"entropy": entropy, "clipped": clipped})
