"""Choosing what the network sees: the front of the disjunctive graph, around the machine that decides."""

import numpy as np

from graphshop.dispatch.features import describe_job, describe_machine, describe_option
from graphshop.dispatch.graph_view import MAX_CANDIDATES, MAX_MACHINES
from graphshop.dispatch.outlook import FRONT, Outlook, refresh
from graphshop.dispatch.state import NONE, State, soonest_option
from graphshop.runtime.compiling import helper, kernel, signed
from graphshop.runtime.records import Record
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.timing import setup_time

_OPS_WITH_CONTEXT = 60  # other jobs join the view only while it is smaller than this


@kernel
def look(shop: ShopArrays, state: State, outlook: Outlook, views: np.ndarray, index: int) -> None:
    """Fill views[index] for the current decision. Candidates past the cap are dropped."""
    view, turn = views[index], state.turn[0]
    refresh(shop, state, outlook)
    if turn.candidates > MAX_CANDIDATES:
        _shortlist(shop, state, outlook)
    view.num_candidates = view.num_ops = turn.candidates
    view.num_machines = 0
    machines = outlook.in_view
    _machine_node(outlook, view, turn.machine)
    _machine_node(outlook, view, outlook.whole[0].bottleneck)
    for node in range(turn.candidates):
        _machine_node(outlook, view, shop.options[state.candidates[node]].machine)
    # One loop serves the candidates' jobs, then those that come first to each machine in view.
    node = near = arrival = 0
    while node < turn.candidates or (near < view.num_machines and view.num_ops + FRONT <= _OPS_WITH_CONTEXT):
        if node < turn.candidates:
            _add_job(shop, state, outlook, view, state.candidates[node], node)
            node += 1
        elif arrival == outlook.machines[machines[near]].arrivals:
            near, arrival = near + 1, 0
        else:
            job = outlook.machines[machines[near]].arriving[arrival]
            arrival += 1
            if outlook.seen[job] != turn.placed and state.jobs[job].next_op < shop.jobs[job].end_op:
                _add_job(shop, state, outlook, view, soonest_option(shop, state, state.jobs[job].next_op, NONE), NONE)
    for node in range(view.num_machines):
        describe_machine(shop, state, outlook, machines[node], view.machines[node])
        outlook.machines[machines[node]].node = 0


@helper
def _add_job(shop: ShopArrays, state: State, outlook: Outlook, view: Record, option: int, candidate: int) -> None:
    """A job's next steps, from the ready `option` on; and for a candidate, its best other machine."""
    first = shop.options[option].op
    job = shop.ops[first].job
    outlook.seen[job] = state.turn[0].placed
    steps = min(FRONT, shop.jobs[job].end_op - first)
    rival = soonest_option(shop, state, first, option) if candidate != NONE else NONE
    ready, before, first_node = state.jobs[job].ready, NONE, NONE
    for step in range(steps + (rival != NONE)):
        if step == steps:
            option, ready, before = rival, state.jobs[job].ready, candidate
        elif step > 0:
            option = _likely_option(shop, state, first + step, ready)
        machine_node = _machine_node(outlook, view, shop.options[option].machine)
        if machine_node == NONE:
            return
        node = candidate if step == 0 and candidate != NONE else signed(view.num_ops)
        view.num_ops = max(view.num_ops, node + 1)
        view.machine_of[node], view.informs[node] = machine_node, before
        if step == 0:
            first_node = node
            describe_job(shop, state, outlook, job, view.ops[node])
        else:
            for column in range(view.ops.shape[1]):
                view.ops[node, column] = view.ops[first_node, column]
        end, view.setups[node] = describe_option(
            shop, state, outlook, option, ready, node == candidate, step == steps, view.ops[node]
        )
        ready, before = end + shop.ops[shop.options[option].op].lag, node


@helper
def _machine_node(outlook: Outlook, view: Record, machine: int) -> int:
    """The machine's node, added if it is new; NONE if the view is full."""
    summary = outlook.machines[machine]
    if summary.node == 0 and view.num_machines < MAX_MACHINES:
        outlook.in_view[view.num_machines] = machine
        view.num_machines += 1
        summary.node = view.num_machines
    return summary.node - 1


@helper
def _likely_option(shop: ShopArrays, state: State, op: int, ready: int) -> int:
    best, lowest = NONE, np.inf
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        choice = shop.options[option]
        cost = max(ready, state.machines[choice.machine].free) + 2.0 * choice.duration
        if cost < lowest:
            best, lowest = option, cost
    return best


@helper
def _shortlist(shop: ShopArrays, state: State, outlook: Outlook) -> None:
    """Keep the most pressing candidates, and the one that set the decision."""
    turn, candidates, appeal = state.turn[0], state.candidates, outlook.appeal
    for index in range(1, turn.candidates):
        option = candidates[index]
        value, place = _appeal(shop, state, option), min(index, MAX_CANDIDATES)
        if place == MAX_CANDIDATES:
            if value <= appeal[place - 1]:
                continue
            place -= 1
        while place > 1 and appeal[place - 1] < value:
            candidates[place], appeal[place] = candidates[place - 1], appeal[place - 1]
            place -= 1
        candidates[place], appeal[place] = option, value
    turn.candidates = MAX_CANDIDATES


@helper
def _appeal(shop: ShopArrays, state: State, option: int) -> float:
    choice, offer = shop.options[option], state.offers[option]
    operation = shop.ops[choice.op]
    job, setup = shop.jobs[operation.job], setup_time(shop, option, state.machines[choice.machine].mounted)
    waste = (offer.setup_start - state.turn[0].now) / shop.mean_span
    waste += 2 * (setup - operation.setup + choice.duration - operation.shortest) / shop.mean_duration
    if shop.makespan:
        return (operation.tail - operation.span) / shop.mean_span / 4 - waste
    slack = min(max(0.0, job.target - offer.end - operation.tail) / shop.mean_span, 1e3)
    return (
        np.log(job.price / shop.mean_price / ((choice.duration + setup) / shop.mean_duration + 0.01) + 1e-3)
        - slack / 6
        - waste
    )
