"""Proximal policy optimisation (Schulman et al. 2017): clipped objective, GAE, value loss and entropy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor, nn

from graphshop.learn.settings import Settings
from graphshop.learn.steps import Step, batches
from graphshop.runtime.records import joined

LEARNING_RATE = 1.5e-3


class Episode(NamedTuple):
    seen: np.ndarray
    taken: np.ndarray
    rewards: np.ndarray  # after each decision; they are not discounted


def advantages(rewards: np.ndarray, values: np.ndarray, gae_lambda: float) -> np.ndarray:
    """Generalised advantage estimates for one whole episode."""
    return discounted_sums(rewards + np.append(values[1:], 0.0) - values, gae_lambda)


def discounted_sums(terms: np.ndarray, discount: float) -> np.ndarray:
    """From each term to the last, along the last axis."""
    return lfilter([1.0], [1.0, -discount], terms[..., ::-1])[..., ::-1]


def clipped_gains(ratio: Tensor, advantage: Tensor, clip: float) -> tuple[Tensor, float]:
    """PPO's objective for each decision, and the share of the ratios that were clipped."""
    clipped = ratio.clamp(1 - clip, 1 + clip)
    return torch.minimum(ratio * advantage, clipped * advantage), (ratio != clipped).float().mean().item()


def reinforce(
    network: nn.Module, episodes: Sequence[Episode], settings: Settings, rng: np.random.Generator
) -> Iterator[Step]:
    if not (episodes := [episode for episode in episodes if len(episode.taken)]):
        return
    seen = joined([episode.seen for episode in episodes])
    taken = torch.from_numpy(np.concatenate([episode.taken for episode in episodes]))[:, None]
    with torch.no_grad():
        parts = [
            network(seen, picks) for picks in np.array_split(np.arange(len(seen)), 1 + len(seen) // settings.batch)
        ]
        before = torch.cat([logits for logits, _ in parts]).log_softmax(1).gather(1, taken).squeeze(1)
        values = torch.cat([value for _, value in parts])
    each = zip(episodes, values.split([len(episode.taken) for episode in episodes]), strict=True)
    estimates = [advantages(episode.rewards, value.numpy(), settings.gae_lambda) for episode, value in each]
    advantage = torch.from_numpy(np.concatenate(estimates)).float()
    returns, advantage = values + advantage, (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
    mean_return = float(np.mean([episode.rewards.sum() for episode in episodes]))
    for _ in range(settings.epochs):
        for picks in batches(len(seen), settings.batch, rng):
            logits, value = network(seen, picks)
            log_chances = logits.log_softmax(1)
            ratio = (log_chances.gather(1, taken[picks]).squeeze(1) - before[picks]).exp()
            gains, clipped = clipped_gains(ratio, advantage[picks], settings.clip)
            value_loss = nn.functional.smooth_l1_loss(value, returns[picks])
            entropy = -(log_chances.exp() * log_chances).sum(1).mean()
            loss = -gains.mean() + settings.value_weight * value_loss - settings.entropy_weight * entropy
            measures = {
                "return": mean_return,
                "value loss": value_loss.item(),
                "entropy": entropy.item(),
                "clipped": clipped,
            }
            yield Step(loss, len(picks) / settings.epochs, measures)
