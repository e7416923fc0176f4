"""Putting a job back into the order, step by step, each where it and the jobs that it delays cost least."""

import numpy as np

from graphshop.runtime import lanes
from graphshop.runtime.compiling import helper, unsigned
from graphshop.runtime.records import Record
from graphshop.search.anneal.on_jobs.paths import (
    COMPLETION,
    LANES,
    Paths,
    charges,
    later,
    part,
    pass_over,
    rewind,
    sort_in,
    total,
)

_EARLINESS = 0.3  # what a tick before the wanted time costs, against a tick after it


@helper
def insert_job(paths: Paths, trial: np.ndarray, count: int, job: Record, wanted: float, price: float) -> None:
    """Add it to the order's first `count` operations. It would like to begin at `wanted`; `trial` is room for a cut."""
    order, fronts, steps = paths.order, paths.fronts, job.end_op - job.first_op
    _sort_by_start(paths, count)
    cost = rewind(paths, count)
    for position in range(count - 1, -1, -1):
        order[unsigned(position + steps)] = order[unsigned(position)]
    read = steps
    for op in range(job.first_op, job.end_op):
        node, gap = paths.nodes[op], job.end_op - op
        wanted += node.duration
        place = _best_place(paths, trial, op, read, cost, wanted, price)
        for position in range(read, place):
            order[unsigned(position - gap)] = other = order[unsigned(position)]
            pass_over(paths, fronts, other)
        order[place - gap], read, node.next = op, place, fronts[node.machine].next
        cost = _cost_if_delayed(paths, node.next, pass_over(paths, fronts, op), True)
        wanted += node.lag


@helper
def _sort_by_start(paths: Paths, count: int) -> None:
    fronts = paths.fronts
    for index in range(len(fronts)):
        fronts[index] = paths.starts[index]
    for position in range(count):
        op = paths.order[unsigned(position)]
        start = max(fronts[paths.nodes[op].job].free, fronts[paths.nodes[op].machine].free)
        pass_over(paths, fronts, op)
        sort_in(paths, position, start)


@helper
def _best_place(
    paths: Paths, trial: np.ndarray, op: int, position: int, cost: float, wanted: float, price: float
) -> int:
    """From the cut at `position` on, the position ahead of which the operation should go."""
    node, best, least = paths.nodes[op], position, np.inf
    for index in range(len(trial)):
        trial[index] = paths.fronts[index]
    while True:
        end = max(trial[node.machine].free, trial[node.job].free) + node.duration
        own, following = price * max(0.0, end - wanted), trial[node.machine].next
        if cost + own >= least:
            return best
        own += _cost_if_delayed(paths, following, end, False) + _EARLINESS * price * max(0.0, wanted - end)
        if own < least:
            best, least = position, own
        if following >= len(paths.order):
            return best
        while trial[node.machine].next == following:
            pass_over(paths, trial, paths.order[unsigned(position)])
            position += 1


@helper
def _cost_if_delayed(paths: Paths, op: int, until: float, keep: bool) -> float:
    cost = lanes.filled(paths.tails, 0, LANES)
    for lane in range(0, paths.tails.shape[1], LANES):
        completions = later(part(paths.vectors, COMPLETION, lane), part(paths.tails, op, lane) + until)
        cost = cost + charges(paths, completions, lane)
        if keep:
            lanes.store(paths.vectors, COMPLETION, lane, completions)
    return total(paths, cost)
