"""The numbers on the view's nodes. Times count from the decision, in mean operations, so no unit or size shows.

Weights name the version that they were trained on. Any change here needs a new version beside this one.
"""

import numpy as np

from graphshop.dispatch.graph_view import squash
from graphshop.dispatch.outlook import Outlook
from graphshop.dispatch.state import NONE, State, soonest_option
from graphshop.runtime.compiling import helper
from graphshop.shop.arrays import NO_FAMILY, ShopArrays
from graphshop.shop.timing import setup_time, timing, window_of

FEATURES = "front-1"
_STEPS_AHEAD = 32
_QUEUE_SAMPLE = 32


@helper
def _horizon(shop: ShopArrays, state: State, outlook: Outlook) -> float:
    return max(outlook.whole[0].bound - state.turn[0].now, shop.mean_span)


@helper
def describe_job(shop: ShopArrays, state: State, outlook: Outlook, job: int, row: np.ndarray) -> None:
    """Columns 0 to 8, which all of a job's nodes share: what its route does for the busy machines."""
    unit, whole, first = shop.mean_span, outlook.whole[0], state.jobs[job].next_op
    ready = float(max(state.jobs[job].ready, state.turn[0].now))
    ahead = pressing = centre = relief = on_bottleneck = waiting = 0.0
    until_bottleneck = -1.0
    for op in range(first, min(shop.jobs[job].end_op, first + _STEPS_AHEAD)):
        operation = shop.ops[op]
        for option in range(operation.first_option, operation.end_option):
            choice = shop.options[option]
            machine, span = outlook.machines[choice.machine], choice.share * operation.span
            pressing += span * machine.pressure
            if op > first:
                centre += span * machine.pressure * ahead
                waiting += choice.share * machine.queued
                late, slack = max(0.0, ready + ahead - machine.least_head) / unit, (whole.bound - machine.bound) / unit
                relief += span / ((1 + late * late / 4) * (1 + slack * slack / 4))
            if choice.machine == whole.bottleneck:
                on_bottleneck += span
                until_bottleneck = ahead if until_bottleneck < 0 else until_bottleneck
        ahead += operation.span + operation.lag
    longest = whole.longest_tail + 1e-3 * unit
    row[0] = pressing / (ahead + 1e-3 * unit)
    row[1] = squash(2 * pressing / longest)
    row[2] = squash(centre / (pressing + 1e-3 * unit) / unit / 3)
    row[3] = squash(relief / unit)
    row[4] = until_bottleneck >= 0
    row[5] = squash(max(until_bottleneck, 0.0) / unit / 3)
    row[6] = squash(on_bottleneck / unit)
    row[7] = squash(waiting / (ahead + unit) / 2)
    row[8] = 0.0 if shop.makespan else squash(shop.jobs[job].price / shop.mean_price)


@helper
def describe_option(
    shop: ShopArrays,
    state: State,
    outlook: Outlook,
    option: int,
    ready: int,
    candidate: bool,
    rival: bool,
    row: np.ndarray,
) -> tuple[int, float]:
    """The other columns. Return when the operation would end, and its setup as an edge feature."""
    choice, unit, now, whole = shop.options[option], shop.mean_span, state.turn[0].now, outlook.whole[0]
    operation, machine, summary = shop.ops[choice.op], state.machines[choice.machine], outlook.machines[choice.machine]
    job, depth = shop.jobs[operation.job], choice.op - state.jobs[operation.job].next_op
    begin, _, end, _ = timing(shop, option, max(ready, machine.free), machine.mounted, machine.window)
    setup, work = setup_time(shop, option, machine.mounted), operation.span + operation.tail
    row[9] = squash(choice.duration / shop.mean_duration)
    row[10] = squash((begin - now) / unit)
    row[11] = squash((end - now) / unit)
    row[12] = squash(2 * (begin - machine.free) / unit)
    row[13] = squash((begin - ready) / unit / 2)
    row[14] = squash(2 * (begin - summary.least_head) / unit)
    row[15] = work / (whole.longest_tail + 1e-3 * unit)
    row[16] = work / _horizon(shop, state, outlook)
    row[17] = squash((operation.tail - summary.mean_tail) / unit / 2)
    row[18] = squash((operation.tail - summary.least_tail) / unit / 2)
    row[19] = squash((whole.bound - end - operation.tail) / unit / 2)
    row[20] = squash((job.end_op - choice.op - 1) / 5)
    row[21] = depth == 0
    row[22] = depth == 1
    row[23] = candidate
    row[24] = rival
    row[25] = squash(3 * setup / shop.mean_duration)
    row[26] = squash(2 * (choice.duration - operation.shortest) / shop.mean_duration)
    row[27] = 1 - choice.share
    other = soonest_option(shop, state, choice.op, option) if depth == 0 else NONE
    row[28] = 0.0 if other == NONE else squash((state.offers[other].end - end) / unit)
    row[29] = (
        0.0 if other == NONE else squash((summary.bound - outlook.machines[shop.options[other].machine].bound) / unit)
    )
    row[30] = _same_family(shop, state, option) if shop.has_changeovers else 0.0
    row[31] = row[32] = row[33] = row[34] = row[35] = 0.0
    if not shop.makespan:
        slack = job.target - end - operation.tail
        row[31] = squash(slack / unit / 2)
        row[32] = squash(slack / unit / 12)
        row[33] = squash(slack / (operation.tail + unit) / 2)
        row[34] = (
            np.log(job.price / shop.mean_price / ((choice.duration + setup) / shop.mean_duration + 0.02) + 0.02) / 2
        )
        row[35] = np.log(job.price / shop.mean_price / (work / unit + 0.02) + 0.02) / 2
    return end, row[25]


@helper
def _same_family(shop: ShopArrays, state: State, option: int) -> float:
    """How many others in the machine's queue could follow without a changeover."""
    choice = shop.options[option]
    queue, same = state.machines[choice.machine], 0
    if choice.family != NO_FAMILY:
        for slot in range(queue.first, queue.first + min(queue.length, _QUEUE_SAMPLE)):
            same += state.queues[slot] != option and shop.options[state.queues[slot]].family == choice.family
    return squash(same / 2)


@helper
def describe_machine(shop: ShopArrays, state: State, outlook: Outlook, index: int, row: np.ndarray) -> None:
    machine, summary, whole = state.machines[index], outlook.machines[index], outlook.whole[0]
    unit, now, horizon = shop.mean_span, state.turn[0].now, _horizon(shop, state, outlook)
    row[0] = squash((machine.free - now) / unit)
    row[1] = squash(summary.load / horizon)
    row[2] = squash((whole.bound - summary.bound) / unit / 2)
    row[3] = squash((whole.bound - summary.bound) / horizon)
    row[4] = squash((summary.least_head - machine.free) / unit)
    row[5] = squash(summary.queued / unit / 2)
    row[6] = index == state.turn[0].machine
    row[7] = index == whole.bottleneck
    row[8] = squash((summary.mean_head - now) / unit / 3)
    row[9] = summary.mean_tail / (whole.longest_tail + 1e-3 * unit)
    row[10] = squash(summary.least_tail / unit / 2)
    row[11] = squash(horizon / unit / 10)
    row[12] = whole.longest_tail / horizon
    row[13] = summary.pressure
    row[14] = squash(summary.count / 10)
    row[15] = squash(whole.jobs_left / len(shop.machines))
    row[16] = 0.0 if shop.makespan else squash(summary.urgency / 4)
    row[17] = 1 - shop.machines[index].availability
    row[18] = row[19] = 0.0
    # Whether it is about to close, and for how long.
    _, closes = window_of(shop, shop.machines[index], machine.window)
    if closes - now < 1e3 * unit:
        opens, _ = window_of(shop, shop.machines[index], machine.window + 1)
        row[18] = 1 / (1 + max(0.0, (closes - max(now, machine.free)) / unit))
        row[19] = squash((opens - closes) / unit / 2) * row[18]
