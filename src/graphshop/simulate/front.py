"""What the live network sees: the candidates, their next step, and the queues that they would join."""

import numpy as np

from graphshop.dispatch.graph_view import MAX_MACHINES, MAX_OPS
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import Record
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.features import describe_machine, describe_option, likely_option, shortlist
from graphshop.simulate.floor import NONE, Floor, job_of

_QUEUED_SHOWN = 2
_SETUP, _IS_CANDIDATE, _IS_NEXT_STEP = 9, 34, 35


@kernel
def look(shop: ShopArrays, floor: Floor, machines: np.ndarray, views: np.ndarray, index: int) -> None:
    """Fill views[index]. `machines` is room for the numbers of those in view. Candidates past the cap are dropped."""
    view, totals = views[index], floor.totals[0]
    shortlist(shop, floor)
    view.num_candidates, view.num_ops, view.num_machines = totals.candidates, 0, 0
    for candidate in range(totals.candidates):
        _add(shop, floor, machines, view, floor.candidates[candidate], NONE)
    for candidate in range(totals.candidates):
        op = shop.options[floor.candidates[candidate]].op
        if op + 1 < shop.jobs[job_of(shop, floor.candidates[candidate])].end_op:
            _add(shop, floor, machines, view, likely_option(shop, floor, op + 1, NONE), candidate)
    for node in range(1, view.num_machines):
        option = floor.machines[machines[node]].head
        for _ in range(_QUEUED_SHOWN):
            if option != NONE and view.num_ops < MAX_OPS:
                _add(shop, floor, machines, view, option, NONE)
                option = floor.following[option]
    for node in range(view.num_machines):
        describe_machine(shop, floor, machines[node], view.machines[node])


def room_for_machines() -> np.ndarray:
    return np.zeros(MAX_MACHINES, np.int64)


@helper
def _add(shop: ShopArrays, floor: Floor, machines: np.ndarray, view: Record, option: int, informs: int) -> None:
    node, place = view.num_ops, 0
    machines[view.num_machines] = shop.options[option].machine
    while machines[place] != shop.options[option].machine:
        place += 1
    view.num_ops, view.num_machines = node + 1, max(view.num_machines, place + 1)
    view.machine_of[node], view.informs[node] = place, informs
    describe_option(shop, floor, option, view.ops[node])
    view.ops[node, _IS_CANDIDATE], view.ops[node, _IS_NEXT_STEP] = node < view.num_candidates, informs != NONE
    view.setups[node] = view.ops[node, _SETUP]
