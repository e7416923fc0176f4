"""What a candidate would meet once the running operations end: the values of `features.LIVE_2.outlook`."""

import numpy as np

from graphshop.dispatch.floor import Floor, job_of, mean_span
from graphshop.engine.problem import NONE
from graphshop.policy.features import LIVE_2, columns
from graphshop.policy.graph_view import squash
from graphshop.policy.live_features import busy_for, likely_option, queue_against, slack_of, urgency_of
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import record

OUTLOOK = columns("Outlook", LIVE_2.outlook)
ARRIVAL = record(machine="i8", time="f8", span="f8", urgency="f8")  # times are in mean operations from now
_STEPS_AHEAD = 5
_LEAST_WAIT = 0.4  # at each step, for the operation that is running there


@kernel
def list_arrivals(floor: Floor, arrivals: np.ndarray) -> int:
    """The next step of each running job, on the machine where it is likely to run. Return how many there are."""
    problem, unit, count = floor.problem, mean_span(floor), 0
    for machine in range(len(floor.machines)):
        option = floor.machines[machine].option
        if option == NONE:
            continue
        job, op = job_of(problem, option), problem.options[option].op + 1
        if op < problem.jobs[job].end_op and not floor.jobs[job].cancelled:
            arrival = arrivals[count]
            arrival.machine = problem.options[likely_option(floor, op, NONE)].machine
            arrival.time = busy_for(floor, machine, unit) + problem.ops[op - 1].lag / unit
            arrival.span, arrival.urgency = problem.ops[op].span / unit, urgency_of(floor, op, unit)
            count += 1
    return count


@kernel
def describe_outlook(floor: Floor, option: int, arrivals: np.ndarray, row: np.ndarray) -> None:
    problem, unit = floor.problem, mean_span(floor)
    choice = problem.options[option]
    span, urgency = problem.ops[choice.op].span / unit, urgency_of(floor, choice.op, unit)
    delays = pressing = next_in_line = 0.0
    for arrival in arrivals:
        if arrival.machine == choice.machine:
            weight = arrival.urgency * _goes_first(arrival.urgency, arrival.span, urgency, span)
            delays += weight * max(0.0, span - arrival.time)
            pressing += weight * (arrival.time <= span)
            next_in_line += weight * max(0.0, 1 - 2.5 * abs(span - arrival.time - 0.15))
    row[OUTLOOK.delays_arrivals] = squash(3 * delays)
    row[OUTLOOK.pressing_arrivals] = squash(2 * pressing)
    row[OUTLOOK.ends_with_arrival] = squash(3 * next_in_line)
    _describe_next_steps(floor, choice.op, urgency, arrivals, row)
    wait, longest = route_wait(floor, choice.op + 1, job_of(problem, option))
    spare = (slack_of(floor, choice.op) / unit - wait) / (1 + 0.3 * wait)
    row[OUTLOOK.route_wait] = np.log(1 + wait) - 1
    row[OUTLOOK.risk] = np.log(0.01 + 1 / (1 + np.exp(min(spare, 20.0)))) + 1
    row[OUTLOOK.longest_wait] = squash(longest / 2) - 0.5
    row[OUTLOOK.wait_here] = squash(queue_against(floor, option, unit)[0] / 2) - 0.5
    _describe_bottlenecks(floor, choice.op, row)


@kernel
def route_wait(floor: Floor, first: int, job: int) -> tuple[float, float]:
    """What the job would wait from this operation on, if the queues stayed as they are: in all, and at most at once."""
    steps = floor.problem.jobs[job].end_op - first
    seen, total, longest = min(steps, _STEPS_AHEAD), 0.0, 0.0
    for op in range(first, first + seen):
        wait = queue_against(floor, likely_option(floor, op, NONE), mean_span(floor))[0]
        total, longest = total + wait + _LEAST_WAIT, max(longest, wait)
    return total * steps / max(seen, 1), longest


@helper
def _describe_bottlenecks(floor: Floor, first: int, row: np.ndarray) -> None:
    """Idle time costs most on the machines with the most work still to come."""
    problem, unit = floor.problem, mean_span(floor)
    usual = floor.totals[0].ahead / len(floor.machines) + unit
    end = min(problem.jobs[problem.ops[first].job].end_op, first + 1 + 2 * _STEPS_AHEAD)
    scarce = fed = 0.0
    for op in range(first + 1, end):
        span = problem.ops[op].span / unit
        for choice in problem.options[problem.ops[op].first_option : problem.ops[op].end_option]:
            machine = floor.machines[choice.machine]
            work = choice.share * span * (machine.ahead / usual) ** 2
            scarce += work
            fed += work / (1 + (machine.queued / unit / 3) ** 2) / (op - first)
    row[OUTLOOK.scarce_work] = np.log(scarce + 0.5) - 1
    row[OUTLOOK.feeds_bottlenecks] = squash(fed) - 0.5


@helper
def _goes_first(urgency: float, span: float, others_urgency: float, others_span: float) -> float:
    """From 0 to 1, by the ratios of urgency to time."""
    own = urgency * (others_span + 0.05)
    return own / (own + others_urgency * (span + 0.05))


@helper
def _describe_next_steps(floor: Floor, op: int, urgency: float, arrivals: np.ndarray, row: np.ndarray) -> None:
    problem, unit = floor.problem, mean_span(floor)
    end = problem.jobs[problem.ops[op].job].end_op
    for column in range(OUTLOOK.next_arrivals, OUTLOOK.second_filled + 1):
        row[column] = 0.0
    if op + 1 == end:
        return
    option = likely_option(floor, op + 1, NONE)
    machine = problem.options[option].machine
    comes, span = (problem.ops[op].span + problem.ops[op].lag) / unit, problem.ops[op + 1].span / unit
    busy, queued = busy_for(floor, machine, unit), floor.machines[machine].queued / unit
    first, urgency_there = queue_against(floor, option, unit)[0], urgency_of(floor, op + 1, unit)
    before = soon = pressing = 0.0
    for arrival in arrivals:
        if arrival.machine == machine:
            before += arrival.span * (arrival.time <= comes)
            soon += arrival.span * (arrival.time <= comes + 1)
            if arrival.time <= comes + 0.3:
                pressing += arrival.span * _goes_first(arrival.urgency, arrival.span, urgency_there, span)
    wait, work = max(0.0, busy + first - comes), busy + queued - comes
    row[OUTLOOK.next_arrivals] = squash(soon)
    row[OUTLOOK.next_fed] = 3 / (1 + max(0.0, work)) - 3 / (1 + max(0.0, work + before))
    row[OUTLOOK.next_filled] = squash(2 * min(span, max(0.0, 1.5 - work - soon)))
    row[OUTLOOK.next_extra_wait] = squash(2 * urgency * (max(0.0, busy + first + pressing - comes) - wait))
    row[OUTLOOK.just_in_time] = squash(2 * urgency * (busy >= comes and first < 0.5) * max(0.0, 1 - busy + comes))
    row[OUTLOOK.just_too_late] = squash(urgency * (busy < comes < busy + queued))
    if op + 2 < end:
        second = problem.options[likely_option(floor, op + 2, NONE)].machine
        idle = comes + wait + span + 1 - busy_for(floor, second, unit) - floor.machines[second].queued / unit
        for arrival in arrivals:
            idle -= arrival.span * (arrival.machine == second)
        row[OUTLOOK.second_filled] = squash(2 * min(problem.ops[op + 2].span / unit, max(0.0, idle)))
