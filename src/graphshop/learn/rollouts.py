"""Several rollouts of one case with the same random numbers, each of which is a baseline for the others.

What a case costs depends far more on its jobs and its luck than on any one decision. The rollouts share both, so the
differences between their costs come from their decisions alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.scorer import draw_candidate
from graphshop.learn.agent import Agent, Observer
from graphshop.learn.settings import Settings
from graphshop.runtime.compiling import kernel
from graphshop.runtime.randomness import random_state, uniform
from graphshop.runtime.records import joined, record, table
from graphshop.simulate.projected_cost import projected_cost

DRAW = record(
    taken="i8",
    log_chance="f4",
    entropy="f4",
    weight="f4",  # how many decisions it stands for; 0 if it is not kept
    rollout="i4",
    period="i4",
)
_LEAST_KEPT = 0.02


class Group(NamedTuple):
    """The rollouts of one case. Their time is cut into the same periods; a whole plan is one period."""

    seen: np.ndarray
    draws: np.ndarray
    costs: np.ndarray  # rollouts by periods: what each period cost
    states: Any = None  # what a critic needs to know of the end of each period


@kernel
def explore(scores: np.ndarray, temperature: float, random: np.ndarray, draws: np.ndarray, index: int) -> bool:
    """Draw a candidate into draws[index], and say whether to keep the decision.

    The gradient of a candidate's log chance is in proportion to the chance of all the others. A decision is kept with
    that chance and weighted to make up for it, which spares the backward pass most decisions that were never in doubt.
    """
    draw, highest, total, mean = draws[index], -np.inf, 0.0, 0.0
    draw.taken = draw_candidate(scores, temperature, random)
    for score in scores:
        highest = max(highest, score)
    for score in scores:
        logit = max(-100.0, (score - highest) / temperature)
        total, mean = total + np.exp(logit), mean + logit * np.exp(logit)
    draw.log_chance = (scores[draw.taken] - highest) / temperature - np.log(total)
    draw.entropy = np.log(total) - mean / total
    share = max(_LEAST_KEPT, 1 - np.exp(draw.log_chance))
    draw.weight = 1 / share
    return uniform(random) < share


@dataclass(frozen=True)
class PlanRollouts:
    """From a seed to several whole plans of one shop, for a network of any design."""

    begin: Callable[[int], Rollout]
    agent: Agent
    settings: Settings

    def __call__(self, seed: int) -> Group:
        random, seen, kept, costs = random_state(seed), [], [], []
        for number in range(self.settings.rollouts):
            rollout = self.begin(seed)
            room = 2 * len(rollout.situation.problem.ops) + 1  # an operation's machine may be a decision of its own
            observer, draws = Observer(self.agent, rollout.situation, room=room), table(DRAW, room, rollout=number)
            while rollout.next_decision():
                observer.observe(rollout.situation)
                index, scores = len(observer.kept), np.asarray(observer.scores(), np.float64)
                if explore(scores, float(self.settings.temperature), random, draws, index):
                    observer.keep()
                rollout.take(int(draws["taken"][index]))
            seen.append(observer.kept)
            kept.append(draws[: len(observer.kept)])
            costs.append([projected_cost(rollout)])
        return Group(joined(seen), joined(kept), np.array(costs))
