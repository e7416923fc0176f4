"""What a partial plan is likely to cost in the end. Its fall from one decision to the next is a reward."""

import numpy as np

from graphshop.dispatch.state import State
from graphshop.runtime.compiling import kernel
from graphshop.shop.arrays import ShopArrays

_SOFTNESS = 2.0  # in mean operations: jobs and machines this near to critical count too
_WAITING = 0.5  # of a job's remaining work


def projected_cost(shop: ShopArrays, state: State) -> float:
    return _projected_cost(shop, state, np.zeros(len(shop.jobs) + len(shop.machines)))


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
