"""What lies beyond the network's view, summed up for each machine.

One pass over the remaining operations makes it. Large shops reuse it for several decisions, so that the cost of a
decision does not grow with the shop.
"""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.graph_view import MAX_CANDIDATES, MAX_MACHINES
from graphshop.dispatch.state import State
from graphshop.runtime.compiling import helper
from graphshop.runtime.records import Record, record, table
from graphshop.shop.arrays import ShopArrays

FRONT = 3  # the steps of a job that the network may see
ARRIVALS = 6
_OPTIONS_PER_DECISION = 1000

MACHINE_OUTLOOK = record(
    load="f8",
    count="f8",
    queued="f8",  # the load of ready operations
    least_head="f8",
    mean_head="f8",
    least_tail="f8",
    mean_tail="f8",
    bound="f8",  # least head + load + least tail
    pressure="f8",  # its load against the greatest, squared
    urgency="f8",  # the prices of the jobs ahead, by how close each is to being late
    arrivals="i8",
    arriving=("i8", (ARRIVALS,)),  # the jobs that come first
    arriving_at=("f8", (ARRIVALS,)),
    node="i8",  # its place in the view being built, plus 1
)
SHOP_OUTLOOK = record(bound="f8", longest_tail="f8", bottleneck="i8", stale_at="i8", jobs_left="i8")


class Outlook(NamedTuple):
    machines: np.ndarray
    whole: np.ndarray  # one record
    seen: np.ndarray  # for each job, the last turn at which it was in view
    in_view: np.ndarray  # the machines of the view being built
    appeal: np.ndarray  # of the candidates on the shortlist


def empty_outlook(shop: ShopArrays) -> Outlook:
    return Outlook(
        machines=table(MACHINE_OUTLOOK, len(shop.machines)),
        whole=table(SHOP_OUTLOOK, 1),
        seen=np.full(len(shop.jobs), -1),
        in_view=np.zeros(MAX_MACHINES, np.int64),
        appeal=np.zeros(MAX_CANDIDATES),
    )


@helper
def refresh(shop: ShopArrays, state: State, outlook: Outlook) -> None:
    whole, placed = outlook.whole[0], state.turn[0].placed
    if placed < whole.stale_at:
        return
    whole.stale_at = placed + 1 + len(shop.options) * (len(shop.ops) - placed) // len(shop.ops) // _OPTIONS_PER_DECISION
    whole.bound, whole.longest_tail, whole.jobs_left = 0.0, 0.0, 0
    for machine in outlook.machines:
        machine.load = machine.count = machine.queued = machine.mean_head = machine.mean_tail = machine.urgency = 0.0
        machine.least_head = machine.least_tail = np.inf
        machine.arrivals = 0
    for job in range(len(shop.jobs)):
        if state.jobs[job].next_op < shop.jobs[job].end_op:
            _add_job(shop, state, outlook, job)
    heaviest = highest = 0.0
    for index in range(len(shop.machines)):
        machine = outlook.machines[index]
        if machine.count == 0:
            machine.least_head = machine.least_tail = machine.bound = 0.0
            continue
        machine.mean_head /= machine.count
        machine.mean_tail /= machine.count
        machine.bound = machine.least_head + machine.load + machine.least_tail
        heaviest = max(heaviest, machine.load)
        if machine.bound > highest:
            highest, whole.bottleneck = machine.bound, index
    whole.bound = max(whole.bound, highest)
    for machine in outlook.machines:
        machine.pressure = (machine.load / heaviest) ** 2 if heaviest > 0 else 0.0


@helper
def _add_job(shop: ShopArrays, state: State, outlook: Outlook, index: int) -> None:
    job, whole, first = shop.jobs[index], outlook.whole[0], state.jobs[index].next_op
    ready = float(state.jobs[index].ready)
    work = shop.ops[first].span + shop.ops[first].tail
    slack = max(0.0, job.target - max(ready, state.turn[0].now) - work) / shop.mean_span
    urgency = job.price / shop.mean_price / (1 + slack * slack / 64)
    for op in range(first, job.end_op):
        operation, end = shop.ops[op], np.inf
        for option in range(operation.first_option, operation.end_option):
            choice = shop.options[option]
            machine = outlook.machines[choice.machine]
            head = max(ready, float(state.machines[choice.machine].free))
            span = (choice.duration + operation.setup) / shop.machines[choice.machine].availability
            end = min(end, head + span)
            machine.load += choice.share * span
            machine.count += choice.share
            machine.mean_head += choice.share * head
            machine.mean_tail += choice.share * operation.tail
            machine.urgency += choice.share * urgency
            machine.least_head = min(machine.least_head, head)
            machine.least_tail = min(machine.least_tail, operation.tail)
            if op == first:
                machine.queued += choice.share * span
            if op < first + FRONT and choice.share > 0.1:
                # Of jobs that arrive together, the longer comes first, whatever their numbers.
                _note_arrival(machine, index, head - 1e-3 * operation.tail - 1e-6 * work)
        ready = end + operation.lag
    whole.bound, whole.longest_tail = max(whole.bound, ready), max(whole.longest_tail, work)
    whole.jobs_left += 1


@helper
def _note_arrival(machine: Record, job: int, when: float) -> None:
    place = machine.arrivals
    if place == ARRIVALS:
        if when >= machine.arriving_at[ARRIVALS - 1]:
            return
        place -= 1
    else:
        machine.arrivals += 1
    while place > 0 and machine.arriving_at[place - 1] > when:
        machine.arriving[place], machine.arriving_at[place] = (
            machine.arriving[place - 1],
            machine.arriving_at[place - 1],
        )
        place -= 1
    machine.arriving[place], machine.arriving_at[place] = job, when
