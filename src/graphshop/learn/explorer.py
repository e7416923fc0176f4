"""Episodes for PPO. A decision's reward is the fall in the projected cost, so rewards add up to the true one."""

from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.scorer import draw_candidate, take
from graphshop.dispatch.state import State, initial_state, next_choice
from graphshop.learn.agent import Agent, Watcher
from graphshop.learn.ppo import Episode
from graphshop.learn.shops import Source
from graphshop.runtime.compiling import kernel
from graphshop.runtime.randomness import random_state
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.solution import decode

_SOFTNESS = 2.0  # in mean operations: jobs and machines this near to critical count too
_WAITING = 0.5  # of a job's remaining work


@dataclass(frozen=True)
class Explorer:
    source: Source
    agent: Agent

    def __call__(self, seed: int) -> Episode:
        shop, random = self.source.draw(seed), random_state(seed)
        state, ends = initial_state(shop, non_delay=False), np.zeros(len(shop.jobs) + len(shop.machines))
        watcher, taken, costs = Watcher(self.agent, shop, state, room=len(shop.ops)), [], []
        while next_choice(shop, state):
            costs.append(_projected_cost(shop, state, ends))
            watcher.look()
            scores = watcher.scores()
            watcher.keep()
            taken.append(draw_candidate(scores, len(scores), 1.0, random))
            take(shop, state, taken[-1])
        costs.append(decode(shop, state.order, state.choice).cost.value)
        return Episode(watcher.seen, np.array(taken, np.int64), -np.diff(costs) / (shop.mean_span * shop.mean_price))


@kernel
def _projected_cost(shop: ShopArrays, state: State, ends: np.ndarray) -> float:
    """A smooth guess at the final cost, from when each job and each machine could be done."""
    jobs, softness, cost = len(shop.jobs), _SOFTNESS * shop.mean_span, 0.0
    for machine in range(len(shop.machines)):
        ends[jobs + machine] = state.machines[machine].free
    for index in range(jobs):
        job, first, work = shop.jobs[index], state.jobs[index].next_op, 0.0
        ends[index] = state.jobs[index].ready
        if first == job.end_op:
            cost += job.price * max(0.0, ends[index] - job.target)
            continue
        soonest = np.inf
        for option in range(shop.ops[first].first_option, shop.ops[first].end_option):
            soonest = min(soonest, state.offers[option].end)
        ends[index], work = soonest + shop.ops[first].tail, shop.ops[first].tail
        late = (ends[index] + _WAITING * work - job.target) / softness
        cost += job.price * softness * (max(late, 0.0) + np.log1p(np.exp(-abs(late))))
        for choice in shop.options[shop.ops[first].first_option : shop.ops[job.end_op - 1].end_option]:
            ends[jobs + choice.machine] += choice.share * shop.ops[choice.op].span
    if not shop.makespan:
        return cost
    latest, total = 0.0, 0.0
    for end in ends:
        latest = max(latest, end)
    for end in ends:
        total += np.exp((end - latest) / softness)
    return latest + softness * np.log(total)
