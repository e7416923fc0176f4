"""The values of the live features, which `features.LIVE` names. They depend only on jobs that have been released."""

import numpy as np

from graphshop.dispatch.floor import Floor, job_of, mean_duration, mean_span
from graphshop.engine.machines import setup_time
from graphshop.engine.problem import NONE
from graphshop.policy.features import LIVE, columns
from graphshop.policy.graph_view import MAX_CANDIDATES, squash
from graphshop.runtime.compiling import helper, kernel
from graphshop.shop.calendar import FOREVER

OP, MACHINE = columns("LiveOp", LIVE.operations), columns("LiveMachine", LIVE.machines)
_STEPS_AHEAD = 10
_QUEUE_SAMPLE = 24
_USUAL_LOAD = 0.9
_DOWN = 2.0  # mean operations that a machine which is down or away is taken to stay so


@helper
def slack_of(floor: Floor, op: int) -> float:
    """While no job has had a due date, each is due on arrival, which makes flow time the aim."""
    problem = floor.problem
    operation, totals = problem.ops[op], floor.totals[0]
    job = problem.jobs[operation.job]
    due = job.ready if job.due == FOREVER and totals.dated == 0 else job.due
    return due - totals.now - operation.span - operation.tail


@helper
def relative_weight(floor: Floor, job: int) -> float:
    problem = floor.problem
    totals = floor.totals[0]
    return (problem.jobs[job].weight * totals.jobs + 1e-9) / (totals.weight + 1e-9) + 0.01


@helper
def busy_for(floor: Floor, index: int, unit: float) -> float:
    """In mean operations."""
    machine = floor.machines[index]
    since = floor.totals[0].now if machine.down_since == NONE else machine.down_since
    left = 0.0 if machine.option == NONE else max(0.0, (machine.free - since) / unit)
    return left + (_DOWN if machine.away or machine.down_since != NONE else 0.0)


@helper
def urgency_of(floor: Floor, op: int, unit: float) -> float:
    """The job's weight, fading with its slack."""
    problem = floor.problem
    operation = problem.ops[op]
    spare = max(0.0, slack_of(floor, op)) / (0.7 * (operation.span + operation.tail) + 2 * unit)
    return relative_weight(floor, operation.job) / (1 + spare * spare) ** 2


@helper
def _index(floor: Floor, option: int) -> float:
    problem = floor.problem
    choice, unit = problem.options[option], mean_duration(floor)
    setup = setup_time(problem, option, floor.machines[choice.machine].mounted)
    lost = (setup - problem.ops[choice.op].setup + choice.duration - problem.ops[choice.op].shortest) / unit
    return np.log(urgency_of(floor, choice.op, mean_span(floor)) / ((choice.duration + setup) / unit + 0.05)) - 2 * lost


@helper
def shortlist(floor: Floor) -> None:
    """Keep the most pressing candidates, and leave the others behind them in the list."""
    header, candidates, scores = floor.decision.header[0], floor.decision.options, floor.decision.scores
    if header.count <= MAX_CANDIDATES:
        return
    for place in range(header.count):
        option, score = candidates[place], _index(floor, candidates[place])
        if place >= MAX_CANDIDATES:
            if score <= scores[MAX_CANDIDATES - 1]:
                continue
            candidates[place], place = candidates[MAX_CANDIDATES - 1], MAX_CANDIDATES - 1
        while place > 0 and scores[place - 1] < score:
            candidates[place], scores[place] = candidates[place - 1], scores[place - 1]
            place -= 1
        candidates[place], scores[place] = option, score
    header.count = MAX_CANDIDATES


@helper
def likely_option(floor: Floor, op: int, except_for: int) -> int:
    """Where the operation would be done soonest, as the queues stand; NONE if it has only `except_for`."""
    problem = floor.problem
    best, lowest, unit = NONE, np.inf, mean_span(floor)
    for option in range(problem.ops[op].first_option, problem.ops[op].end_option):
        choice = problem.options[option]
        cost = (
            busy_for(floor, choice.machine, unit) * unit
            + choice.duration
            + setup_time(problem, option, floor.machines[choice.machine].mounted)
        )
        if option != except_for and cost < lowest:
            best, lowest = option, cost
    return best


@helper
def queue_against(floor: Floor, option: int, unit: float) -> tuple[float, float, float]:
    """In the queue of the option's machine: the work that would go first, the others' urgency, and its family's."""
    problem = floor.problem
    choice, operation = problem.options[option], problem.ops[problem.options[option].op]
    own = urgency_of(floor, choice.op, unit) / (operation.span + 0.05 * unit)
    first = urgency = same_family = 0.0
    other, seen = floor.machines[choice.machine].head, 0
    while other != NONE and seen < _QUEUE_SAMPLE:
        competitor = problem.options[other]
        if other != option:
            pressing, span = urgency_of(floor, competitor.op, unit), problem.ops[competitor.op].span
            first += competitor.share * span * pressing / (pressing + own * (span + 0.05 * unit))
            urgency += competitor.share * pressing
            same_family += pressing * (competitor.family == choice.family and choice.family != NONE)
        other, seen = floor.following[other], seen + 1
    return first / unit, urgency, same_family


@helper
def time_since_start(floor: Floor) -> float:
    """By the clock. It is what "live-1" measures utilisation against, so idle time before the first job counts."""
    return float(floor.totals[0].now)


@helper
def time_by_work(floor: Floor) -> float:
    """How long the shop has run if its busiest machine has the usual load. This does not depend on the clock."""
    most = 0.0
    for machine in floor.machines:
        most = max(most, machine.offered)
    return most / _USUAL_LOAD


@helper
def _utilisation(floor: Floor, machine: int, elapsed: float) -> float:
    """Around 0 for a machine that has been offered the usual load."""
    return 4 * (min(1.2, floor.machines[machine].offered / (elapsed + 20 * mean_span(floor))) - _USUAL_LOAD)


@kernel
def describe_option(floor: Floor, option: int, elapsed: float, row: np.ndarray) -> None:
    """All features but those that say what the node is in its view."""
    problem = floor.problem
    choice, totals, unit, usual = problem.options[option], floor.totals[0], mean_span(floor), mean_duration(floor)
    operation, machine = problem.ops[choice.op], floor.machines[choice.machine]
    setup, weight = setup_time(problem, option, machine.mounted), relative_weight(floor, operation.job)
    busy = (choice.duration + setup) / usual
    work = (operation.span + operation.tail) / unit
    slack = slack_of(floor, choice.op) / unit
    steps = problem.jobs[operation.job].end_op - choice.op
    _, urgency, same_family = queue_against(floor, option, unit)
    row[OP.priority_index] = squash(_index(floor, option) / 2)
    row[OP.weight] = np.log(weight)
    row[OP.log_duration] = np.log(busy + 0.05)
    row[OP.duration] = squash(busy - 1)
    row[OP.work_left] = np.log(work + 0.05) - 1
    row[OP.slack] = squash(slack / 2)
    row[OP.slack_coarse] = squash(slack / 10)
    row[OP.slack_ratio] = squash(slack / (work + 1))
    row[OP.few_steps_left] = 2 / steps - 0.5
    row[OP.setup] = squash(3 * setup / usual)
    row[OP.extra_duration] = squash(3 * (choice.duration - operation.shortest) / usual)
    row[OP.same_family] = squash(same_family / 2)
    row[OP.queue_urgency] = squash(urgency / 3) - 1
    row[OP.queue] = squash(machine.queued / unit / 5) - 1
    row[OP.machine_backlog] = squash(
        (machine.ahead * len(floor.machines) - totals.ahead) / (totals.ahead + unit * len(floor.machines)) * 2
    )
    row[OP.utilisation] = _utilisation(floor, choice.machine, elapsed)
    row[OP.jobs_per_machine] = squash(totals.present / len(floor.machines) / 4) - 1
    row[OP.alternative_busy] = row[OP.alternative_duration] = 0.0
    if operation.end_option - operation.first_option > 1:
        other = likely_option(floor, choice.op, option)
        competitor = problem.options[other]
        there = competitor.duration + setup_time(problem, other, floor.machines[competitor.machine].mounted)
        row[OP.alternative_busy] = squash(busy_for(floor, competitor.machine, unit)) - 1
        row[OP.alternative_duration] = squash(2 * (there / usual - busy))
    wait = _describe_next_step(floor, choice.op, operation.span / unit, row)
    _describe_route(floor, choice.op, wait, row)


@helper
def _describe_next_step(floor: Floor, op: int, span: float, row: np.ndarray) -> float:
    """Return how long the job would wait at its next step."""
    problem = floor.problem
    for column in range(OP.is_last_step, OP.next_busy + 1):
        row[column] = 0.0
    if op + 1 == problem.jobs[problem.ops[op].job].end_op:
        row[OP.is_last_step] = 1.0
        return 0.0
    option, unit = likely_option(floor, op + 1, NONE), mean_span(floor)
    index = problem.options[option].machine
    first, urgency, _ = queue_against(floor, option, unit)
    busy, queued = busy_for(floor, index, unit), floor.machines[index].queued / unit
    wait = max(0.0, busy + first - span)
    row[OP.next_wait] = squash(wait) - 1
    row[OP.next_queue] = squash((busy + queued) / 4) - 1
    row[OP.next_starving] = 2 / (1 + max(0.0, busy + queued - span))  # how near it is to starving
    row[OP.next_urgency] = squash(urgency / 3) - 0.5
    row[OP.next_duration] = squash(problem.ops[op + 1].span / unit - 1)
    row[OP.next_backlog] = (
        squash(floor.machines[index].ahead / (floor.totals[0].ahead / len(floor.machines) + unit)) - 1
    )
    row[OP.next_busy] = squash(busy - span)
    return wait


@helper
def _describe_route(floor: Floor, first: int, wait: float, row: np.ndarray) -> None:
    """The queues that lie ahead, and the job's work priced by them."""
    problem = floor.problem
    unit, end = mean_span(floor), problem.jobs[problem.ops[first].job].end_op
    priced = queues = longest = second = fed = 0.0
    seen = min(end - first, _STEPS_AHEAD)
    for op in range(first, first + seen):
        queue, span = 0.0, problem.ops[op].span / unit
        for choice in problem.options[problem.ops[op].first_option : problem.ops[op].end_option]:
            machine = floor.machines[choice.machine]
            queue += choice.share * (machine.queued + 0.1 * machine.ahead) / unit
        priced += span * (queue + 0.5)
        if op > first:
            queues += queue * span / (span + 1)
            longest = max(longest, queue)
            fed += span / (1 + queue * queue / 4) / (op - first)
            second = queue if op == first + 2 else second
    whole = (end - first) / seen
    here = floor.machines[problem.options[problem.ops[first].first_option].machine].queued / unit
    slack, work = slack_of(floor, first) / unit, (problem.ops[first].span + problem.ops[first].tail) / unit
    row[OP.congested_work] = np.log(priced * whole / (here + 1) + 0.05) - 1
    row[OP.queues_ahead] = squash(queues / 6) - 1
    row[OP.longest_queue] = squash(longest / 5) - 1
    row[OP.second_queue] = squash(second / 4) - 0.5
    row[OP.feeds_idle_machines] = squash(fed)
    row[OP.expected_slack] = squash((slack - wait - 0.3 * queues * whole) / (2 + 0.3 * work))
    row[OP.on_the_edge] = 2 / (1 + ((slack - wait) / (2 + 0.3 * work)) ** 2) - 1


@helper
def describe_machine(floor: Floor, index: int, elapsed: float, row: np.ndarray) -> None:
    problem = floor.problem
    machine, totals, unit = floor.machines[index], floor.totals[0], mean_span(floor)
    row[MACHINE.is_deciding] = index == floor.decision.header[0].machine
    row[MACHINE.busy] = squash(busy_for(floor, index, unit))
    row[MACHINE.queued] = squash(machine.queued / unit / 4)
    row[MACHINE.backlog] = squash(machine.ahead / unit / 12)
    row[MACHINE.utilisation] = _utilisation(floor, index, elapsed)
    row[MACHINE.is_out] = machine.away or machine.down_since != NONE
    row[MACHINE.off_shift] = 1 - problem.machines[index].availability
    row[MACHINE.shop_backlog] = squash(totals.ahead / len(floor.machines) / unit / 12)
    row[MACHINE.running_weight] = (
        0.0 if machine.option == NONE else np.log(relative_weight(floor, job_of(problem, machine.option)))
    )
