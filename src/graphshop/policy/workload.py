"""The work that remains, summed up for each machine. It tells the network what lies beyond its view.

One pass over the remaining operations makes it. Large shops reuse it for several decisions, so that the cost of a
decision does not grow with the shop.
"""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.engine.problem import Problem
from graphshop.policy.graph_view import MAX_CANDIDATES, MAX_MACHINES, MAX_OPS
from graphshop.runtime.compiling import helper
from graphshop.runtime.records import Record, record, table

STEPS_IN_VIEW = 3  # the steps of a job that the network may see
ARRIVALS = 6
_OPTIONS_PER_DECISION = 1000

MACHINE_WORKLOAD = record(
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
SHOP_WORKLOAD = record(bound="f8", longest_tail="f8", bottleneck="i8", stale_at="i8", jobs_left="i8")


class Workload(NamedTuple):
    machines: np.ndarray
    shop: np.ndarray  # one record
    seen: np.ndarray  # for each job, the last decision at which it was in view
    in_view: np.ndarray  # the machines of the view being built
    options: np.ndarray  # what each of its operations' nodes stands for
    urgencies: np.ndarray  # of the candidates on the shortlist


def empty_workload(problem: Problem) -> Workload:
    return Workload(
        machines=table(MACHINE_WORKLOAD, len(problem.machines)),
        shop=table(SHOP_WORKLOAD, 1),
        seen=np.full(len(problem.jobs), -1),
        in_view=np.zeros(MAX_MACHINES, np.int64),
        options=np.zeros(MAX_OPS, np.int64),
        urgencies=np.zeros(MAX_CANDIDATES),
    )


@helper
def refresh(plan: PartialPlan, workload: Workload) -> None:
    problem = plan.problem
    shop, placed = workload.shop[0], plan.status[0].placed
    if placed < shop.stale_at:
        return
    shop.stale_at = (
        placed + 1 + len(problem.options) * (len(problem.ops) - placed) // len(problem.ops) // _OPTIONS_PER_DECISION
    )
    shop.bound, shop.longest_tail, shop.jobs_left = 0.0, 0.0, 0
    for machine in workload.machines:
        machine.load = machine.count = machine.queued = machine.mean_head = machine.mean_tail = machine.urgency = 0.0
        machine.least_head = machine.least_tail = np.inf
        machine.arrivals = 0
    for job in range(len(problem.jobs)):
        if plan.bookings.jobs[job].next_op < problem.jobs[job].end_op:
            _add_job(plan, workload, job)
    heaviest = highest = 0.0
    for index in range(len(problem.machines)):
        machine = workload.machines[index]
        if machine.count == 0:
            machine.least_head = machine.least_tail = machine.bound = 0.0
            continue
        machine.mean_head /= machine.count
        machine.mean_tail /= machine.count
        machine.bound = machine.least_head + machine.load + machine.least_tail
        heaviest = max(heaviest, machine.load)
        if machine.bound > highest:
            highest, shop.bottleneck = machine.bound, index
    shop.bound = max(shop.bound, highest)
    for machine in workload.machines:
        machine.pressure = (machine.load / heaviest) ** 2 if heaviest > 0 else 0.0


@helper
def _add_job(plan: PartialPlan, workload: Workload, index: int) -> None:
    problem = plan.problem
    job, shop, first = problem.jobs[index], workload.shop[0], plan.bookings.jobs[index].next_op
    ready = float(plan.bookings.jobs[index].ready)
    work = problem.ops[first].span + problem.ops[first].tail
    slack = max(0.0, job.target - max(ready, plan.decision.header[0].now) - work) / problem.mean_span
    urgency = job.price / problem.mean_price / (1 + slack * slack / 64)
    for op in range(first, job.end_op):
        operation, end = problem.ops[op], np.inf
        for option in range(operation.first_option, operation.end_option):
            choice = problem.options[option]
            machine = workload.machines[choice.machine]
            head = max(ready, float(plan.bookings.machines[choice.machine].free))
            span = (choice.duration + operation.setup) / problem.machines[choice.machine].availability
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
            if op < first + STEPS_IN_VIEW and choice.share > 0.1:
                # Of jobs that arrive together, the longer comes first, whatever their numbers.
                _note_arrival(machine, index, head - 1e-3 * operation.tail - 1e-6 * work)
        ready = end + operation.lag
    shop.bound, shop.longest_tail = max(shop.bound, ready), max(shop.longest_tail, work)
    shop.jobs_left += 1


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
        machine.arriving[place] = machine.arriving[place - 1]
        machine.arriving_at[place] = machine.arriving_at[place - 1]
        place -= 1
    machine.arriving[place], machine.arriving_at[place] = job, when
