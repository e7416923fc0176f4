"""What a running shop is likely to cost in the end. Its fall from one decision to the next is a reward."""

import numpy as np

from graphshop.runtime.compiling import kernel
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.features import busy_for, slack_of
from graphshop.simulate.floor import RUNNING, WAITING, Floor, mean_span, next_op
from graphshop.simulate.simulation import Simulation

_SOFTNESS = 2.0  # in mean operations
_WAITING = 1.0  # of a job's remaining work


def projected_cost(simulation: Simulation) -> float:
    """The weighted tardiness of the jobs that are done, and a smooth guess at that of the jobs present."""
    return float(simulation.world.course["tardiness"][0]) + _of_present_jobs(simulation.shop, simulation.floor)


@kernel
def _of_present_jobs(shop: ShopArrays, floor: Floor) -> float:
    unit, cost = mean_span(floor), 0.0
    for job in range(len(shop.jobs)):
        status, op = floor.jobs[job], next_op(shop, floor, job)
        if status.cancelled or not (status.state == WAITING or status.state == RUNNING):
            continue
        operation = shop.ops[op]
        late = (_WAITING * operation.tail - slack_of(shop, floor, op)) / unit
        if status.state == RUNNING:
            late += busy_for(floor, status.machine, unit) - operation.span / unit
        else:
            wait = np.inf
            for choice in shop.options[operation.first_option : operation.end_option]:
                # In a random order, half of the others would go first.
                others = floor.machines[choice.machine].queued - choice.share * operation.span
                wait = min(wait, busy_for(floor, choice.machine, unit) + others / unit / 2)
            late += wait
        late /= _SOFTNESS
        cost += shop.jobs[job].weight * _SOFTNESS * unit * (max(late, 0.0) + np.log1p(np.exp(-abs(late))))
    return cost
