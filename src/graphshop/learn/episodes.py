"""Episodes for PPO. A decision's reward is the fall in the projected cost, so rewards add up to the true cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.scorer import draw_candidate
from graphshop.learn.agent import Agent, Observer
from graphshop.learn.ppo import Episode
from graphshop.runtime.randomness import random_state
from graphshop.simulate.projected_cost import projected_cost
from graphshop.simulate.simulation import Simulation

STREAM_DECISIONS = 1000  # a stream of jobs has no natural end, so it is cut off after so many


@dataclass(frozen=True)
class Sampler:
    """From a seed to an episode in which the agent draws each decision from its softmax."""

    begin: Callable[[int], Rollout]
    agent: Agent

    def __call__(self, seed: int) -> Episode:
        rollout, random = self.begin(seed), random_state(seed)
        is_stream = isinstance(rollout, Simulation)
        room = STREAM_DECISIONS if is_stream else len(rollout.situation.problem.ops)
        observer, taken, costs = Observer(self.agent, rollout.situation, room=room), list[int](), []
        while rollout.next_decision() and not (is_stream and len(taken) == STREAM_DECISIONS):
            costs.append(projected_cost(rollout))
            observer.observe(rollout.situation)
            taken.append(draw_candidate(observer.scores(), 1.0, random))
            observer.keep()
            rollout.take(taken[-1])
        rewards = -np.diff([*costs, projected_cost(rollout)]) / _unit_of_cost(rollout)
        if is_stream and taken:
            rewards -= rewards.mean()  # with no end, what counts is each reward against the usual one
        return Episode(observer.kept, np.array(taken, np.int64), rewards)


def _unit_of_cost(rollout: Rollout) -> float:
    """What it costs when an average job is complete one average operation later."""
    if isinstance(rollout, Simulation):
        totals = rollout.situation.totals[0]
        return float(totals["span"] / totals["ops"] * totals["weight"] / totals["jobs"]) or 1.0
    return float(rollout.situation.problem.mean_span * rollout.situation.problem.mean_price)
