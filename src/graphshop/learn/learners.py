"""Which loss and which optimiser serve a method of training."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from torch import nn

from graphshop.learn import evolution, group_ppo, imitation, ppo, sparse_evolution
from graphshop.learn.optimiser import Optimiser, Stepper
from graphshop.learn.settings import Settings
from graphshop.learn.steps import Step
from graphshop.policy.policy_file import Design


class Learner(NamedTuple):
    learn: Callable[..., Iterator[Step]]  # from the network, a round's experience, the settings and random numbers
    usual_rate: float  # of learning, at its peak
    optimiser: Stepper


def learner_for(method: str, settings: Settings, design: Design, network: nn.Module) -> Learner:
    if method == "imitation":
        return Learner(imitation.imitate, imitation.LEARNING_RATE, Optimiser(network, design.width))
    if method == "ppo" and settings.rollouts > 1:
        return Learner(group_ppo.reinforce, group_ppo.LEARNING_RATE, Optimiser(network, design.width, group_ppo.PACES))
    if method == "ppo":
        return Learner(ppo.reinforce, ppo.LEARNING_RATE, Optimiser(network, design.width))
    if design.typed:
        return Learner(sparse_evolution.evolve, sparse_evolution.LEARNING_RATE, sparse_evolution.PlainSteps(network))
    return Learner(evolution.evolve, evolution.LEARNING_RATE, Optimiser(network, design.width))
