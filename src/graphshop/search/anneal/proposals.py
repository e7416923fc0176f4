"""The changes that annealing tries: mostly on the chain of operations that makes some job late."""

from typing import NamedTuple

import numpy as np

from graphshop.engine.problem import NONE, Problem
from graphshop.runtime.compiling import helper, signed
from graphshop.runtime.randomness import below, uniform
from graphshop.search.anneal.timetable import Timetable, edit, job_ready

_DRAG = 8  # how many of its job's other steps an operation may take along
_FAMILY_REACH, _LONG_RING = 10, 200  # places on a machine


class Chances(NamedTuple):
    late: float  # that a move is about an operation that holds up a late job
    same_job: float  # that this is the job of the last move, whose surroundings are still in the processor's cache
    own_steps: float  # at each wait, that the path to that job goes on along the waiting job and not its machine
    same_family: float  # that an operation goes next to one with which it shares a setup
    other_machine: float
    further: float  # each time, that it passes one more neighbour
    whole_job: float
    longest_path: int
    most_dragged: int  # a move that would take along more steps is not tried
    most_delayed: float  # a move is given up once so many operations are later


THOROUGH = Chances(0.8, 0.0, 0.0, 0.0, 0.3, 0.35, 0.05, 100, _DRAG, 50.0)
# With time for few moves for each operation, cheap ones near a late job's end gain most. Tuned on generated plants.
HURRIED = Chances(0.9, 0.8, 0.15, 0.25, 0.4, 0.55, 0.01, 14, 1, 1.5)


@helper
def propose(problem: Problem, timetable: Timetable, chances: Chances, random: np.ndarray) -> None:
    nodes, count = timetable.nodes, len(timetable.order)
    op, sooner = below(random, count), uniform(random) < 0.5
    waiting = _waiting_operation(problem, timetable, chances, random) if uniform(random) < chances.late else -1
    if waiting >= 0:
        op = waiting if sooner else signed(nodes[waiting].prev)
    operation, node = problem.ops[op], nodes[op]
    if operation.running:
        return
    if len(timetable.previous) and uniform(random) < 0.2:
        _toggle_holds(problem, timetable, op, random)
        return
    option, neighbour = signed(node.option), op
    choices = operation.end_option - operation.first_option
    if problem.options[option].family != NONE and _happens(chances.same_family, random):
        neighbour = _of_same_family(problem, timetable, op, sooner)
        if neighbour == NONE:
            return
        shift = nodes[neighbour].begin - node.begin + (1 if sooner else -1)
    elif choices > 1 and uniform(random) < chances.other_machine:
        option = operation.first_option + (option - operation.first_option + 1 + below(random, choices - 1)) % choices
        shift = int((uniform(random) - 0.5) * 2 * problem.mean_span)
        shift = max(shift, job_ready(problem, timetable, op) - node.begin - 1)
    else:
        # Past one neighbour on its machine, and with a chance each time past one more.
        while True:
            following = signed(nodes[neighbour].prev if sooner else nodes[neighbour].next)
            if following >= count:
                break
            neighbour = following
            if uniform(random) > chances.further:
                break
        if neighbour == op:
            return
        shift = nodes[neighbour].begin - node.begin + (-1 if sooner else 1)
    _shift(problem, timetable, op, option, shift, uniform(random) < chances.whole_job, chances.most_dragged)


@helper
def _happens(chance: float, random: np.ndarray) -> bool:
    return chance > 0 and uniform(random) < chance


@helper
def _of_same_family(problem: Problem, timetable: Timetable, op: int, sooner: bool) -> int:
    """The nearest on its machine that has its family, with another family in between; or NONE."""
    nodes, passed = timetable.nodes, False
    family = problem.options[nodes[op].option].family
    for _ in range(_FAMILY_REACH):
        op = signed(nodes[op].prev if sooner else nodes[op].next)
        if op >= len(timetable.order):
            break
        if problem.options[nodes[op].option].family != family:
            passed = True
        elif passed:
            return op
    return NONE


@helper
def _shift(
    problem: Problem, timetable: Timetable, op: int, option: int, shift: int, whole_job: bool, most_dragged: int
) -> None:
    """Move `op` in time, with the steps of its job that are in its way; or with all its steps."""
    nodes, job = timetable.nodes, problem.jobs[problem.ops[op].job]
    step, lead, when = (-1 if shift < 0 else 1), op, nodes[op].begin + shift
    while job.first_op <= lead + step < job.end_op and abs(lead - op) < _DRAG and not problem.ops[lead + step].running:
        if not whole_job and (nodes[lead + step].begin - when) * step > 0:
            break
        lead += step
    if abs(lead - op) > most_dragged and not whole_job:
        return
    trail = op
    if whole_job:
        trail = min(job.end_op - 1, op + _DRAG) if shift < 0 else max(job.first_op, op - _DRAG)
    for other in range(lead, trail - step, -step):
        if problem.ops[other].running:
            continue
        target, choice = nodes[other].begin + shift if whole_job else when, signed(nodes[other].option)
        after = signed(nodes[other].prev)
        if other == op and option != choice:
            choice, after = option, _near_on_machine(problem, timetable, op, problem.options[option].machine)
        after = _place_at(problem, timetable, other, after, target)
        loosened = len(timetable.previous) > 0 and timetable.previous[other].loose and shift < 0
        edit(problem, timetable, other, after, choice, 0 if loosened else problem.ops[other].hold)


@helper
def _near_on_machine(problem: Problem, timetable: Timetable, op: int, machine: int) -> int:
    """A node of the machine's ring. Where rings are long, the order is the quicker way to one near `op`."""
    order, machines, position = timetable.order, len(problem.machines), signed(timetable.nodes[op].position)
    if len(order) > max(_LONG_RING, machines) * machines:
        for other in order[max(0, position - 4 * machines) : position][::-1]:
            if problem.options[timetable.nodes[other].option].machine == machine:
                return signed(other)
    return len(order) + machine


@helper
def _place_at(problem: Problem, timetable: Timetable, op: int, near: int, when: int) -> int:
    """In the ring of `near`, the last node but `op` that begins by `when`. Nothing goes ahead of what is running."""
    nodes, count = timetable.nodes, len(timetable.order)
    while near < count and nodes[near].begin > when and not problem.ops[near].running:
        near = signed(nodes[near].prev)
    while True:
        following = signed(nodes[near].next)
        following = signed(nodes[op].next) if following == op else following
        if following >= count or (nodes[following].begin > when and not problem.ops[following].running):
            return near
        near = following


@helper
def _waiting_operation(problem: Problem, timetable: Timetable, chances: Chances, random: np.ndarray) -> int:
    """An operation that waits for its machine, on the longest path to a late job's end; -1 if none was found."""
    nodes, totals, count = timetable.nodes, timetable.totals[0], len(timetable.order)
    if not _happens(chances.same_job, random):
        totals.late_job = _late_job(problem, timetable.job_ends, random)
    op, found = problem.jobs[totals.late_job].end_op - 1, 0
    for _ in range(chances.longest_path):
        if op >= count:
            break
        node = nodes[op]
        if node.prev < count and nodes[node.prev].end > job_ready(problem, timetable, op):
            timetable.spare[found] = op
            found += 1
            op = signed(node.job_prev if _happens(chances.own_steps, random) else node.prev)
        else:
            op = signed(node.job_prev)
    return signed(timetable.spare[below(random, found)]) if found else -1


@helper
def _late_job(problem: Problem, ends: np.ndarray, random: np.ndarray) -> int:
    """The first late one of a few jobs drawn at random. For the makespan, the latest of them."""
    job = below(random, len(ends))
    for _ in range(5):
        other = below(random, len(ends))
        if ends[other] > ends[job] if problem.makespan else ends[job] <= problem.jobs[job].target:
            job = other
    return job


@helper
def _toggle_holds(problem: Problem, timetable: Timetable, op: int, random: np.ndarray) -> None:
    """Let a run of a job's steps start sooner than they were to, or hold them to their old starts again."""
    release = problem.ops[op].hold > 0
    for other in range(op, min(problem.jobs[problem.ops[op].job].end_op, op + 1 + below(random, _DRAG))):
        row, node = timetable.previous[other], timetable.nodes[other]
        if row.loose:
            edit(problem, timetable, other, signed(node.prev), signed(node.option), 0 if release else row.start)
