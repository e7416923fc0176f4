"""Lower bounds: no plan can do better."""

import heapq

import numpy as np

from graphshop.runtime.compiling import kernel
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.timing import work

_MACHINE_SETS = 100


def lower_bound(shop: ShopArrays) -> float:
    """In the terms of `Cost.value`. Changeovers count as free, and calendars count only along jobs."""
    lasts, least = shop.jobs["end_op"] - 1, shop.ops["shortest"] + shop.ops["setup"]
    heads, ends = np.zeros((2, len(least)), np.int64)
    _time_each_job_alone(shop, heads, ends)
    if not shop.makespan:
        return float(shop.jobs["price"] @ np.maximum(0, ends[lasts] - shop.jobs["target"]))
    done = np.cumsum(least + shop.ops["lag"])
    tails = done[lasts][shop.ops["job"]] - done + shop.ops["lag"]
    bound = int(ends.max())
    fixed = np.flatnonzero(shop.ops["end_option"] - shop.ops["first_option"] == 1)
    machine = shop.options["machine"][shop.ops["first_option"][fixed]]
    order = np.lexsort((heads[fixed], machine))
    for ops in np.split(fixed[order], np.flatnonzero(np.diff(machine[order])) + 1):
        if len(ops) and heads[ops[-1]] + least[ops].sum() + tails[ops].max() > bound:
            bound = max(bound, _preemptive(heads[ops].tolist(), least[ops].tolist(), tails[ops].tolist()))
    for members in _machine_sets(shop) if shop.flexible else ():
        inside = np.logical_and.reduceat(members[shop.options["machine"]], shop.ops["first_option"])
        bound = max(bound, _shared(heads[inside], least[inside], tails[inside], int(members.sum())))
    return float(bound)


@kernel
def _time_each_job_alone(shop: ShopArrays, heads: np.ndarray, ends: np.ndarray) -> None:
    for job in shop.jobs:
        ready = job.ready
        for op in range(job.first_op, job.end_op):
            operation = shop.ops[op]
            heads[op], ends[op] = ready, FOREVER
            for option in range(operation.first_option, operation.end_option):
                choice = shop.options[option]
                end = work(shop, shop.machines[choice.machine], ready, operation.setup + choice.duration, 0)[1]
                ends[op] = min(ends[op], end)
            ready = ends[op] + operation.lag


def _preemptive(heads: list[int], durations: list[int], tails: list[int]) -> int:
    """Jackson's schedule for one machine that may interrupt its work: always the longest tail. Heads are sorted."""
    waiting: list[list[int]] = []
    now = bound = 0
    for head, duration, tail in zip([*heads, FOREVER], [*durations, 0], [*tails, 0], strict=True):
        while waiting and now + waiting[0][1] <= head:
            minus_tail, left = heapq.heappop(waiting)
            now += left
            bound = max(bound, now - minus_tail)
        if waiting:
            waiting[0][1] -= head - now
        now = head
        heapq.heappush(waiting, [-tail, duration])
    return bound


def _machine_sets(shop: ShopArrays) -> list[np.ndarray]:
    """All machines, and the sets that operations most often choose from: in a plant, its work centres."""
    machine, firsts = shop.options["machine"], shop.ops["first_option"]
    signature = np.add.reduceat(np.random.default_rng(0).integers(2**48, size=len(shop.machines))[machine], firsts)
    _, examples, counts = np.unique(signature, return_index=True, return_counts=True)
    everyone = np.arange(len(shop.machines))
    common = shop.ops[examples[np.argsort(-counts)[:_MACHINE_SETS]]]
    eligible = (machine[op["first_option"] : op["end_option"]] for op in common)
    return [np.isin(everyone, members) for members in (machine, *eligible)]


def _shared(heads: np.ndarray, durations: np.ndarray, tails: np.ndarray, machines: int) -> int:
    """Each machine that is used waits for a first operation and is followed by a last one's tail."""
    idle = (np.sort(heads)[:machines] + np.sort(tails)[:machines]).cumsum().tolist()
    load = int(durations.sum())
    return min(-(-(load + wait) // used) for used, wait in enumerate(idle, start=1))
