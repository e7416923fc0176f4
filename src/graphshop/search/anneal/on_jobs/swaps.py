"""One sweep through the order, which tries to swap each operation with the one that waits for it on its machine.

Times are known ahead of the sweep and tails behind it, so a swap is priced exactly without retiming anything.
"""

import numpy as np

from graphshop.runtime import lanes
from graphshop.runtime.compiling import helper, unsigned
from graphshop.runtime.randomness import uniform
from graphshop.search.anneal.on_jobs.paths import (
    COMPLETION,
    LANES,
    NO_PATH,
    TRIED,
    Paths,
    charges,
    cost_across_cut,
    later,
    part,
    pass_over,
    rewind,
    set_tails,
    sort_in,
    total,
)


@helper
def sweep(paths: Paths, tolerance: float, random: np.ndarray) -> float:
    """Return the cost afterwards. A swap is made if it costs less than a random share of `tolerance`."""
    nodes, order, fronts = paths.nodes, paths.order, paths.fronts
    cost = rewind(paths, len(order))
    for position in range(len(order)):
        op = order[unsigned(position)]
        node, other = nodes[op], nodes[op].next
        if other < len(order) and fronts[nodes[other].job].next == other:
            end = max(fronts[node.job].free, fronts[node.machine].free) + node.duration
            if fronts[nodes[other].job].free < end:
                limit = cost + tolerance * uniform(random)
                swapped = _cost_if_swapped(paths, op, other, end, limit)
                if swapped <= limit:
                    _swap(paths, position, op, other)
                    cost, op = swapped, other
        sort_in(paths, position, pass_over(paths, fronts, op))
    return cost


@helper
def _cost_if_swapped(paths: Paths, op: int, other: int, end: float, limit: float) -> float:
    """Or a lower bound that is above `limit`. The completions go into the row TRIED."""
    first, second, tails = paths.nodes[op], paths.nodes[other], paths.tails
    machine, first_job, second_job = paths.fronts[first.machine], paths.fronts[first.job], paths.fronts[second.job]
    second_end, second_new = end + second.duration, max(machine.free, second_job.free) + second.duration
    first_new, least = max(second_new, first_job.free) + first.duration, lanes.filled(tails, 0, LANES)
    for lane in range(0, tails.shape[1], LANES):
        after_first = part(tails, first.job_next, lane) + first.lag
        after_second = part(tails, second.job_next, lane) + second.lag
        after_both, completions = part(tails, second.next, lane), part(paths.vectors, COMPLETION, lane)
        old = later(after_first + end, later(after_second, after_both) + second_end)
        new = later(after_second + second_new, later(after_first, after_both) + first_new)
        lanes.store(paths.vectors, TRIED, lane, new)
        # A job whose longest path went through neither operation cannot end sooner.
        least = least + charges(paths, lanes.if_above(completions, old, later(completions, new), new), lane)
    if total(paths, least) > limit:
        return np.inf
    # The paths through the two operations are counted already, so their arcs are left out of the cut.
    kept = machine.free, first_job.free, second_job.free
    machine.free = first_job.free = second_job.free = NO_PATH
    cost = cost_across_cut(paths, TRIED)
    machine.free, first_job.free, second_job.free = kept
    return cost


@helper
def _swap(paths: Paths, position: int, op: int, other: int) -> None:
    order, carried = paths.order, other
    while True:
        order[unsigned(position)], carried = carried, order[unsigned(position)]
        position += 1
        if carried == other:
            break
    paths.nodes[op].next, paths.nodes[other].next = paths.nodes[other].next, op
    set_tails(paths, op)
    for lane in range(0, paths.tails.shape[1], LANES):
        lanes.store(paths.vectors, COMPLETION, lane, part(paths.vectors, TRIED, lane))
