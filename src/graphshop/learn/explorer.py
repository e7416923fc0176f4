"""Episodes for PPO. A decision's reward is the fall in the projected cost, so rewards add up to the true one."""

from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.projection import projected_cost
from graphshop.dispatch.scorer import draw_candidate, take
from graphshop.dispatch.state import initial_state, next_choice
from graphshop.learn.agent import Agent, Watcher
from graphshop.learn.ppo import Episode
from graphshop.learn.shops import Source
from graphshop.runtime.randomness import random_state
from graphshop.shop.solution import decode


@dataclass(frozen=True)
class Explorer:
    source: Source
    agent: Agent

    def __call__(self, seed: int) -> Episode:
        shop, random = self.source.draw(seed), random_state(seed)
        state = initial_state(shop, non_delay=False)
        watcher, taken, costs = Watcher(self.agent, shop, state, room=len(shop.ops)), [], []
        while next_choice(shop, state):
            costs.append(projected_cost(shop, state))
            watcher.look()
            scores = watcher.scores()
            watcher.keep()
            taken.append(draw_candidate(scores, len(scores), 1.0, random))
            take(shop, state, taken[-1])
        costs.append(decode(shop, state.order, state.choice).cost.value)
        return Episode(watcher.seen, np.array(taken, np.int64), -np.diff(costs) / (shop.mean_span * shop.mean_price))
