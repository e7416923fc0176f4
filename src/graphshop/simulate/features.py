"""The numbers on a live view's nodes. Every one, and every scale, comes from jobs that have been released.

Weights name the version that they were trained on. Any change here needs a new version beside this one.
"""

import numpy as np

from graphshop.dispatch.graph_view import MAX_CANDIDATES, squash
from graphshop.runtime.compiling import helper, kernel
from graphshop.shop.arrays import NO_FAMILY, ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.timing import setup_time
from graphshop.simulate.floor import NONE, Floor, job_of, mean_duration, mean_span

FEATURES = "live-1"
INDEX = 0  # the column of a plain priority index, which is also what makes the shortlist
_STEPS_AHEAD = 10
_QUEUE_SAMPLE = 24
_DOWN = 2.0  # mean operations that a machine which is down or away is taken to stay so


@helper
def slack_of(shop: ShopArrays, floor: Floor, op: int) -> float:
    """While no job has had a due date, each is due on arrival, which makes flow time the aim."""
    operation, totals = shop.ops[op], floor.totals[0]
    job = shop.jobs[operation.job]
    due = job.ready if job.due == FOREVER and totals.dated == 0 else job.due
    return due - totals.now - operation.span - operation.tail


@helper
def relative_weight(shop: ShopArrays, floor: Floor, job: int) -> float:
    totals = floor.totals[0]
    return (shop.jobs[job].weight * totals.jobs + 1e-9) / (totals.weight + 1e-9) + 0.01


@helper
def busy_for(floor: Floor, index: int, unit: float) -> float:
    """In mean operations."""
    machine = floor.machines[index]
    since = floor.totals[0].now if machine.down_since == NONE else machine.down_since
    left = 0.0 if machine.option == NONE else max(0.0, (machine.free - since) / unit)
    return left + (_DOWN if machine.away or machine.down_since != NONE else 0.0)


@helper
def _urgency(shop: ShopArrays, floor: Floor, op: int, unit: float) -> float:
    """The job's weight, fading with its slack."""
    operation = shop.ops[op]
    spare = max(0.0, slack_of(shop, floor, op)) / (0.7 * (operation.span + operation.tail) + 2 * unit)
    return relative_weight(shop, floor, operation.job) / (1 + spare * spare) ** 2


@helper
def _index(shop: ShopArrays, floor: Floor, option: int) -> float:
    choice, unit = shop.options[option], mean_duration(floor)
    setup = setup_time(shop, option, floor.machines[choice.machine].mounted)
    waste = (setup - shop.ops[choice.op].setup + choice.duration - shop.ops[choice.op].shortest) / unit
    return (
        np.log(_urgency(shop, floor, choice.op, mean_span(floor)) / ((choice.duration + setup) / unit + 0.05))
        - 2 * waste
    )


@helper
def shortlist(shop: ShopArrays, floor: Floor) -> None:
    """Keep the most pressing candidates, and leave the others behind them in the list."""
    totals, candidates, scores = floor.totals[0], floor.candidates, floor.scores
    if totals.candidates <= MAX_CANDIDATES:
        return
    for place in range(totals.candidates):
        option, score = candidates[place], _index(shop, floor, candidates[place])
        if place >= MAX_CANDIDATES:
            if score <= scores[MAX_CANDIDATES - 1]:
                continue
            candidates[place], place = candidates[MAX_CANDIDATES - 1], MAX_CANDIDATES - 1
        while place > 0 and scores[place - 1] < score:
            candidates[place], scores[place] = candidates[place - 1], scores[place - 1]
            place -= 1
        candidates[place], scores[place] = option, score
    totals.candidates = MAX_CANDIDATES


@helper
def likely_option(shop: ShopArrays, floor: Floor, op: int, except_for: int) -> int:
    """Where the operation would be done soonest, as the queues stand; NONE if it has only `except_for`."""
    best, lowest, unit = NONE, np.inf, mean_span(floor)
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        choice = shop.options[option]
        cost = (
            busy_for(floor, choice.machine, unit) * unit
            + choice.duration
            + setup_time(shop, option, floor.machines[choice.machine].mounted)
        )
        if option != except_for and cost < lowest:
            best, lowest = option, cost
    return best


@helper
def _queue_against(shop: ShopArrays, floor: Floor, option: int, unit: float) -> tuple[float, float, float]:
    """In the queue of the option's machine: the work that would go first, the others' urgency, and its family's."""
    choice, operation = shop.options[option], shop.ops[shop.options[option].op]
    own = _urgency(shop, floor, choice.op, unit) / (operation.span + 0.05 * unit)
    first = urgency = kin = 0.0
    other, seen = floor.machines[choice.machine].head, 0
    while other != NONE and seen < _QUEUE_SAMPLE:
        rival = shop.options[other]
        if other != option:
            pressing, span = _urgency(shop, floor, rival.op, unit), shop.ops[rival.op].span
            first += rival.share * span * pressing / (pressing + own * (span + 0.05 * unit))
            urgency += rival.share * pressing
            kin += pressing * (rival.family == choice.family and choice.family != NO_FAMILY)
        other, seen = floor.following[other], seen + 1
    return first / unit, urgency, kin


@helper
def _utilisation(floor: Floor, machine: int, unit: float) -> float:
    """Around 0 for a machine that has been offered work for nine tenths of the time."""
    return 4 * (min(1.2, floor.machines[machine].offered / (floor.totals[0].now + 20 * unit)) - 0.9)


@kernel
def describe_option(shop: ShopArrays, floor: Floor, option: int, row: np.ndarray) -> None:
    """All columns but the last two, which say what the node is in its view."""
    choice, totals, unit, usual = shop.options[option], floor.totals[0], mean_span(floor), mean_duration(floor)
    operation, machine = shop.ops[choice.op], floor.machines[choice.machine]
    setup, weight = setup_time(shop, option, machine.mounted), relative_weight(shop, floor, operation.job)
    busy, work, slack = (
        (choice.duration + setup) / usual,
        (operation.span + operation.tail) / unit,
        slack_of(shop, floor, choice.op) / unit,
    )
    steps = shop.jobs[operation.job].end_op - choice.op
    _, urgency, kin = _queue_against(shop, floor, option, unit)
    row[INDEX] = squash(_index(shop, floor, option) / 2)
    row[1] = np.log(weight)
    row[2] = np.log(busy + 0.05)
    row[3] = squash(busy - 1)
    row[4] = np.log(work + 0.05) - 1
    row[5] = squash(slack / 2)
    row[6] = squash(slack / 10)
    row[7] = squash(slack / (work + 1))
    row[8] = 2 / steps - 0.5
    row[9] = squash(3 * setup / usual)
    row[10] = squash(3 * (choice.duration - operation.shortest) / usual)
    row[11] = squash(kin / 2)
    row[12] = squash(urgency / 3) - 1
    row[13] = squash(machine.queued / unit / 5) - 1
    row[14] = squash(
        (machine.ahead * len(floor.machines) - totals.ahead) / (totals.ahead + unit * len(floor.machines)) * 2
    )
    row[15] = _utilisation(floor, choice.machine, unit)
    row[16] = squash(totals.present / len(floor.machines) / 4) - 1
    row[17] = row[18] = 0.0
    if operation.end_option - operation.first_option > 1:
        other = likely_option(shop, floor, choice.op, option)
        rival = shop.options[other]
        there = rival.duration + setup_time(shop, other, floor.machines[rival.machine].mounted)
        row[17], row[18] = squash(busy_for(floor, rival.machine, unit)) - 1, squash(2 * (there / usual - busy))
    wait = _describe_next_step(shop, floor, choice.op, operation.span / unit, row)
    _describe_route(shop, floor, choice.op, wait, row)


@helper
def _describe_next_step(shop: ShopArrays, floor: Floor, op: int, span: float, row: np.ndarray) -> float:
    """Columns 19 to 26. Return how long the job would wait at its next step."""
    for column in range(19, 27):
        row[column] = 0.0
    if op + 1 == shop.jobs[shop.ops[op].job].end_op:
        row[19] = 1.0
        return 0.0
    option, unit = likely_option(shop, floor, op + 1, NONE), mean_span(floor)
    index = shop.options[option].machine
    first, urgency, _ = _queue_against(shop, floor, option, unit)
    busy, queued = busy_for(floor, index, unit), floor.machines[index].queued / unit
    wait = max(0.0, busy + first - span)
    row[20] = squash(wait) - 1
    row[21] = squash((busy + queued) / 4) - 1
    row[22] = 2 / (1 + max(0.0, busy + queued - span))  # how near it is to starving
    row[23] = squash(urgency / 3) - 0.5
    row[24] = squash(shop.ops[op + 1].span / unit - 1)
    row[25] = squash(floor.machines[index].ahead / (floor.totals[0].ahead / len(floor.machines) + unit)) - 1
    row[26] = squash(busy - span)
    return wait


@helper
def _describe_route(shop: ShopArrays, floor: Floor, first: int, wait: float, row: np.ndarray) -> None:
    """Columns 27 to 33: the queues that lie ahead, and the job's work priced by them."""
    unit, end = mean_span(floor), shop.jobs[shop.ops[first].job].end_op
    priced = queues = longest = second = fed = 0.0
    seen = min(end - first, _STEPS_AHEAD)
    for op in range(first, first + seen):
        queue, span = 0.0, shop.ops[op].span / unit
        for choice in shop.options[shop.ops[op].first_option : shop.ops[op].end_option]:
            machine = floor.machines[choice.machine]
            queue += choice.share * (machine.queued + 0.1 * machine.ahead) / unit
        priced += span * (queue + 0.5)
        if op > first:
            queues += queue * span / (span + 1)
            longest = max(longest, queue)
            fed += span / (1 + queue * queue / 4) / (op - first)
            second = queue if op == first + 2 else second
    whole = (end - first) / seen
    here = floor.machines[shop.options[shop.ops[first].first_option].machine].queued / unit
    slack, work = slack_of(shop, floor, first) / unit, (shop.ops[first].span + shop.ops[first].tail) / unit
    row[27] = np.log(priced * whole / (here + 1) + 0.05) - 1
    row[28] = squash(queues / 6) - 1
    row[29] = squash(longest / 5) - 1
    row[30] = squash(second / 4) - 0.5
    row[31] = squash(fed)
    row[32] = squash((slack - wait - 0.3 * queues * whole) / (2 + 0.3 * work))
    row[33] = 2 / (1 + ((slack - wait) / (2 + 0.3 * work)) ** 2) - 1


@helper
def describe_machine(shop: ShopArrays, floor: Floor, index: int, row: np.ndarray) -> None:
    machine, totals, unit = floor.machines[index], floor.totals[0], mean_span(floor)
    row[0] = index == totals.machine
    row[1] = squash(busy_for(floor, index, unit))
    row[2] = squash(machine.queued / unit / 4)
    row[3] = squash(machine.ahead / unit / 12)
    row[4] = _utilisation(floor, index, unit)
    row[5] = machine.away or machine.down_since != NONE
    row[6] = 1 - shop.machines[index].availability
    row[7] = squash(totals.ahead / len(floor.machines) / unit / 12)
    row[8] = 0.0 if machine.option == NONE else np.log(relative_weight(shop, floor, job_of(shop, machine.option)))
