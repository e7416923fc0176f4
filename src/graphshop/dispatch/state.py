"""A plan in the making: which operations are ready, where each would run, and which decision comes next."""

from typing import NamedTuple

import numpy as np

from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import Record, record, table
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.timing import mounted_after, timing

NONE = -1

JOB_STATE = record(next_op="i8", ready="i8")
MACHINE_QUEUE = record(free="i8", mounted="i8", window="i8", first="i8", length="i8", soonest="i8", key="i8")
OFFER = record(setup_start="i8", start="i8", end="i8", window="i8", slot="i8")
TURN = record(placed="i8", machine="i8", now="i8", candidates="i8", non_delay="?")


class State(NamedTuple):
    jobs: np.ndarray
    machines: np.ndarray
    queues: np.ndarray  # for each machine, from `first`: the options of ready operations
    offers: np.ndarray  # for each option in a queue: its times if it went next
    candidates: np.ndarray  # options; the first is the one that set the decision
    order: np.ndarray
    choice: np.ndarray  # NONE until placed
    turn: np.ndarray  # one record


def initial_state(shop: ShopArrays, *, non_delay: bool) -> State:
    """Nothing placed but what is running.

    With `non_delay`, the candidates are those that can begin first. Otherwise they follow Giffler and Thompson: find
    the option that would end first, and take all on its machine that could begin before then.
    """
    demand = np.bincount(shop.options["machine"], minlength=len(shop.machines))
    state = State(
        jobs=table(JOB_STATE, len(shop.jobs), next_op=shop.jobs["first_op"], ready=shop.jobs["ready"]),
        machines=table(
            MACHINE_QUEUE, len(demand), mounted=shop.machines["mounted"], first=demand.cumsum() - demand, key=FOREVER
        ),
        queues=np.zeros(len(shop.options), np.int64),
        offers=table(OFFER, len(shop.options)),
        candidates=np.zeros(len(shop.jobs) + 1, np.int64),
        order=np.zeros(len(shop.ops), np.int64),
        choice=np.full(len(shop.ops), NONE),
        turn=table(TURN, 1, non_delay=non_delay),
    )
    for op in np.flatnonzero(shop.ops["running"]).tolist():
        _enqueue(shop, state, op)
        place(shop, state, int(shop.ops["first_option"][op]))
    _enqueue_first_steps(shop, state)
    return state


def switch_to_non_delay(state: State) -> None:
    state.turn["non_delay"] = True
    for machine in state.machines:
        if len(queue := state.queues[machine["first"] : machine["first"] + machine["length"]]):
            begins = state.offers["setup_start"][queue]
            machine["soonest"], machine["key"] = queue[begins.argmin()], begins.min()


@kernel
def _enqueue_first_steps(shop: ShopArrays, state: State) -> None:
    for job in shop.jobs:
        if not shop.ops[job.first_op].running:
            _enqueue(shop, state, job.first_op)


@kernel
def next_choice(shop: ShopArrays, state: State) -> int:
    """Place all that is forced. Return the number of candidates of the next real decision, or 0 at the end."""
    turn = state.turn[0]
    while turn.placed < len(shop.ops):
        _list_candidates(shop, state)
        if turn.candidates > 1:
            return turn.candidates
        if turn.non_delay:
            place(shop, state, soonest_option(shop, state, shop.options[state.candidates[0]].op, NONE))
        else:
            place(shop, state, state.candidates[0])
    return 0


@kernel
def place(shop: ShopArrays, state: State, option: int) -> None:
    """Run a ready operation next on the option's machine."""
    op, offer, turn = shop.options[option].op, state.offers[option], state.turn[0]
    operation, machine = shop.ops[op], state.machines[shop.options[option].machine]
    state.order[turn.placed], state.choice[op] = op, option
    turn.placed += 1
    machine.free, machine.window = offer.end, offer.window
    machine.mounted = mounted_after(shop, option, machine.mounted)
    job = state.jobs[operation.job]
    job.next_op, job.ready = op + 1, offer.end + operation.lag
    for other in range(operation.first_option, operation.end_option):
        queue = state.machines[shop.options[other].machine]
        queue.length -= 1
        slot, last = state.offers[other].slot, state.queues[queue.first + queue.length]
        state.queues[slot], state.offers[last].slot = last, slot
        if other == option or queue.soonest == other:
            queue.key = FOREVER
            for slot in range(queue.first, queue.first + queue.length):
                if other == option:
                    _make_offer(shop, state, queue, state.queues[slot])
                _compare(state, queue, state.queues[slot])
    if job.next_op < shop.jobs[operation.job].end_op:
        _enqueue(shop, state, op + 1)


@helper
def soonest_option(shop: ShopArrays, state: State, op: int, except_for: int) -> int:
    """Where a ready operation would end first; NONE if it has no option but `except_for`."""
    best, end = NONE, FOREVER
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        if option != except_for and state.offers[option].end < end:
            best, end = option, state.offers[option].end
    return best


@kernel
def _enqueue(shop: ShopArrays, state: State, op: int) -> None:
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        queue = state.machines[shop.options[option].machine]
        state.offers[option].slot = queue.first + queue.length
        state.queues[queue.first + queue.length] = option
        queue.length += 1
        _make_offer(shop, state, queue, option)
        _compare(state, queue, option)


@helper
def _make_offer(shop: ShopArrays, state: State, machine: Record, option: int) -> None:
    ready, offer = state.jobs[shop.ops[shop.options[option].op].job].ready, state.offers[option]
    offer.setup_start, offer.start, offer.end, offer.window = timing(
        shop, option, max(ready, machine.free), machine.mounted, machine.window
    )


@helper
def _compare(state: State, queue: Record, option: int) -> None:
    offer = state.offers[option]
    key = offer.setup_start if state.turn[0].non_delay else offer.end
    if key < queue.key:
        queue.key, queue.soonest = key, option


@helper
def _list_candidates(shop: ShopArrays, state: State) -> None:
    turn, key = state.turn[0], FOREVER
    for machine in range(len(state.machines)):
        if state.machines[machine].key < key:
            turn.machine, key = machine, state.machines[machine].key
    queue = state.machines[turn.machine]
    state.candidates[0], count, turn.now = queue.soonest, 1, state.offers[queue.soonest].setup_start
    for slot in range(queue.first, queue.first + queue.length):
        option = state.queues[slot]
        begins = state.offers[option].setup_start
        if option != queue.soonest and begins < key + turn.non_delay:
            state.candidates[count], turn.now = option, min(turn.now, begins)
            count += 1
    if shop.has_changeovers and not turn.non_delay:
        # Ending first is no longer harmless when it changes what is mounted, so another machine may take it.
        other = soonest_option(shop, state, shop.options[queue.soonest].op, queue.soonest)
        if other != NONE:
            state.candidates[count] = other
            count += 1
    turn.candidates = count
