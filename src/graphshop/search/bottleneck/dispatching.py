"""Non-delay dispatching by priorities that are worked out beforehand, in close to linear time.

A rule asks the engine for an offer for every operation in a queue. This asks only about the one that ranks highest.
"""

from typing import NamedTuple

import numpy as np

from graphshop.engine.bookings import Bookings, empty_bookings
from graphshop.engine.cost import Cost, cost_of
from graphshop.engine.loads import can_join, is_load
from graphshop.engine.machines import setup_time
from graphshop.engine.offers import commit, earliest_setup_start, first_staffed, offer
from graphshop.engine.precedence import can_be_booked, ready_time
from graphshop.engine.problem import NEVER, NONE, Problem, Resources
from graphshop.engine.solution import TIMES, Solution
from graphshop.engine.tools import tool_free
from graphshop.runtime.budget import Budget
from graphshop.runtime.compiling import helper, kernel, signed, subroutine, unsigned
from graphshop.runtime.records import Record, record, table
from graphshop.runtime.references import by_reference
from graphshop.shop.calendar import FOREVER

_TRIES = 4  # once so many operations have turned out unable to begin, their machine waits for the first of them

WAITING = record(priority="f4", latest="f4", family="i4", option="i4", not_before="i8")
# `rank` is the highest in the queue as of the time `ranked`. The machine next looks at its queue when it `wakes`.
QUEUE = record(first="i8", length="i8", wakes="i8", rank="f8", ranked="i8")
STATUS = record(placed="i8", kept="i8", begun="?")


class Priorities(NamedTuple):
    """At time t an option's rank is `priority` - max(0, `latest` - t) / `look_ahead`, less its changeover's cost."""

    priority: np.ndarray  # for each option
    latest: np.ndarray  # for each operation, the start past which its job is likely to be late
    setup_aversion: np.ndarray  # for each machine, the rank that a tick of changeover costs
    look_ahead: float
    loyalty: float  # an operation leaves the machine that chose it only to end so many ticks sooner
    changeover_price: float  # in that comparison, a changeover counts so many more times


class Floor(NamedTuple):
    problem: Problem
    bookings: Bookings
    priorities: Priorities
    queues: np.ndarray
    waiting: np.ndarray
    slots: np.ndarray  # for each option, its place in `waiting`
    events: np.ndarray  # a tournament tree of times, whose leaves are the machines and then the jobs
    winners: np.ndarray  # for each node of that tree, its leaf with the least time
    order: np.ndarray
    choice: np.ndarray
    times: np.ndarray
    status: np.ndarray


def dispatch(
    problem: Problem, priorities: Priorities, budget: Budget, kept: np.ndarray | None = None
) -> Solution | None:
    """A plan that begins with the options `kept`, in that order; or None if the budget ends first."""
    count, leaves, running = len(problem.ops), len(problem.machines) + len(problem.jobs), problem.ops["running"]
    demand = np.bincount(problem.options["machine"], minlength=len(problem.machines))
    first = problem.ops["first_option"][running]
    if kept is not None:
        first = np.append(kept[running[problem.options["op"][kept]]], first[~np.isin(first, kept)])
        first = np.append(first, kept[~running[problem.options["op"][kept]]])
    floor = Floor(
        problem=problem,
        bookings=empty_bookings(problem),
        priorities=priorities,
        queues=table(QUEUE, len(demand), first=demand.cumsum() - demand, wakes=FOREVER),
        waiting=table(WAITING, len(problem.options)),
        slots=np.full(len(problem.options), NONE),
        events=np.full(2 * leaves, np.inf),
        winners=np.arange(-leaves, leaves),
        order=np.pad(first, (0, count - len(first))),  # each option gives way to its operation as it is booked
        choice=np.full(count, NONE),
        times=table(TIMES, count, running=running),
        status=table(STATUS, 1, kept=len(first)),
    )
    budget.run(lambda events: _advance(floor, events), first=2000)
    if floor.status["placed"][0] < count:
        return None
    return Solution(floor.order, floor.choice, floor.times, _cost(problem, floor.bookings))


@kernel
def _cost(problem: Problem, bookings: Bookings) -> Cost:
    return cost_of(problem, bookings)


@kernel
def _advance(given: Floor, events: int) -> bool:
    """Return whether every operation is booked."""
    floor = by_reference(given)
    problem, status, machines = floor.problem, floor.status[0], len(floor.queues)
    for _ in range(events):
        if status.placed == len(floor.order):
            break
        if status.placed < status.kept:
            _book(floor, floor.order[status.placed])
        elif not status.begun:
            status.begun = True
            for chain in range(len(problem.jobs)):
                if floor.bookings.jobs[chain].next_op < problem.jobs[chain].end_op:
                    _expect(floor, problem.resources, floor.bookings.jobs[chain].next_op)
        elif floor.winners[1] < machines:
            _serve(floor, floor.winners[1])
        else:
            _arrive(floor, floor.bookings.jobs[floor.winners[1] - machines].next_op)
    return status.placed == len(floor.order)


@subroutine
def _set_event(floor: Floor, leaf: int, time: float) -> None:
    events, winners = floor.events, floor.winners
    node = unsigned(len(events) // 2 + leaf)
    events[node] = time
    while node > 1:
        other = unsigned(node ^ 1)
        first = other if events[other] < events[node] else node
        node = unsigned(node >> 1)
        events[node], winners[node] = events[first], winners[first]


@helper
def _wake(floor: Floor, machine: int, time: int) -> None:
    """Within a tick, arrivals come first. Then machines take turns for people and tools, highest rank first.

    For a later time the rank is a generous guess, which `_must_give_way` corrects.
    """
    queue = floor.queues[machine]
    queue.wakes = time if queue.length else FOREVER
    rank = queue.rank + (time - queue.ranked) / floor.priorities.look_ahead + (time > queue.ranked)
    _set_event(floor, machine, time + 0.5 - 0.4 * rank / (1 + abs(rank)) if queue.length else np.inf)


@helper
def _rank(floor: Floor, waiting: Record, now: int) -> float:
    return waiting.priority - max(0.0, waiting.latest - float(now)) * (1 / floor.priorities.look_ahead)


@helper
def _expect(floor: Floor, resources: Resources | None, op: int) -> None:
    """Set the time of an operation's arrival, once all that it waits for is booked."""
    if resources is not None:  # noqa: SIM102 (Numba drops a branch only if its whole test is known when compiling)
        if not can_be_booked(floor.problem, resources, floor.bookings, op):
            return
    leaf = len(floor.queues) + floor.problem.ops[op].job
    _set_event(floor, leaf, float(ready_time(floor.problem, floor.bookings, op)))


@helper
def _arrive(floor: Floor, op: int) -> None:
    problem, priorities, operation = floor.problem, floor.priorities, floor.problem.ops[op]
    now = ready_time(problem, floor.bookings, op)
    _set_event(floor, len(floor.queues) + operation.job, np.inf)
    for option in range(operation.first_option, operation.end_option):
        if _need_not_wait(floor, problem.resources, option):
            _book(floor, option)
            return
    for option in range(operation.first_option, operation.end_option):
        machine = problem.options[option].machine
        queue = floor.queues[machine]
        floor.slots[option] = slot = queue.first + queue.length
        waiting = floor.waiting[slot]
        waiting.priority, waiting.latest = priorities.priority[option], priorities.latest[op]
        waiting.option, waiting.family, waiting.not_before = option, problem.options[option].family, now
        others = queue.rank + (now - queue.ranked) / priorities.look_ahead if queue.length else -np.inf
        queue.rank, queue.ranked, queue.length = max(others, _rank(floor, waiting, now)), now, queue.length + 1
        free = max(now, floor.bookings.machines[machine].free)
        if free <= queue.wakes:
            _wake(floor, machine, free)


@helper
def _need_not_wait(floor: Floor, resources: Resources | None, option: int) -> bool:
    """Whether it is outside work, or can join a load that is booked already."""
    if resources is None:
        return False
    problem, op = floor.problem, floor.problem.options[option].op
    if not is_load(problem, resources, option):
        return resources.needs[op].days_outside != NONE
    ready = max(ready_time(problem, floor.bookings, op), _tool_free(floor, resources, option))
    return can_join(problem, resources, floor.bookings, option, ready)


@helper
def _serve(floor: Floor, machine: int) -> None:
    """Book the best operation that can begin on the machine now, or let the machine wait."""
    problem, queue = floor.problem, floor.queues[machine]
    now, wakes = queue.wakes, _first_chance(floor, problem.resources, machine)
    for _ in range(_TRIES if queue.length and wakes <= now else 0):
        slot, wakes = _best_waiting(floor, machine, now)
        if slot == NONE:
            break
        if _must_give_way(floor, problem.resources, machine):
            return
        option = signed(floor.waiting[slot].option)
        floor.waiting[slot].not_before = begins = earliest_setup_start(problem, floor.bookings, option)
        if begins <= now or now >= NEVER:
            option, wakes = _soonest_ending(floor, option), now
            while option != NONE:
                _book(floor, option)
                option = _best_to_join(floor, problem.resources, option)
            break
        wakes = min(wakes, begins if begins < NEVER else now)
    _wake(floor, machine, max(wakes, floor.bookings.machines[machine].free))


@helper
def _first_chance(floor: Floor, resources: Resources | None, machine: int) -> int:
    """When the machine is free, and has someone to begin any work at all."""
    queue = floor.queues[machine]
    since = max(queue.wakes, floor.bookings.machines[machine].free)
    if resources is None:
        return since
    if queue.length == 0 or since > queue.wakes:
        return since
    return first_staffed(floor.problem, resources, floor.bookings, signed(floor.waiting[queue.first].option), since)


@helper
def _must_give_way(floor: Floor, resources: Resources | None, machine: int) -> bool:
    """Whether, now that its rank is known, another machine comes first for people and tools."""
    if resources is None:
        return False
    _wake(floor, machine, floor.queues[machine].wakes)
    return floor.winners[1] != machine


@helper
def _best_waiting(floor: Floor, machine: int, now: int) -> tuple[int, int]:
    """The slot of the best that may be able to begin, or NONE; and the first time at which one of the others may."""
    problem, queue, mounted = floor.problem, floor.queues[machine], floor.bookings.machines[machine].mounted
    changeovers = problem.machines[machine].first_changeover + mounted * problem.machines[machine].families
    aversion, best, highest, later = floor.priorities.setup_aversion[machine], NONE, -np.inf, FOREVER
    for slot in range(queue.first, queue.first + queue.length):
        waiting = floor.waiting[unsigned(slot)]
        changeover = 0 if waiting.family == NONE else problem.changeovers[unsigned(changeovers + waiting.family)]
        rank = _rank(floor, waiting, now) - aversion * changeover
        if rank <= highest:
            continue
        choice = problem.options[waiting.option]
        if changeover > 0:  # the priority is per tick of work, and a changeover adds to that work
            rank -= np.log1p(changeover / (1 + choice.duration + problem.ops[choice.op].setup))
        free = max(waiting.not_before, _tool_free(floor, problem.resources, signed(waiting.option)))
        if free > now:
            later = min(later, free)
        elif rank > highest:
            best, highest = slot, rank
    if best != NONE:
        queue.rank, queue.ranked = highest, now
    return best, later


@helper
def _tool_free(floor: Floor, resources: Resources | None, option: int) -> int:
    if resources is None:
        return 0
    return tool_free(resources, floor.bookings, resources.needs[floor.problem.options[option].op].tool)


@helper
def _soonest_ending(floor: Floor, option: int) -> int:
    """A machine whose shift is about to end, say, had better leave the operation to another."""
    problem, priorities = floor.problem, floor.priorities
    operation, best, soonest = problem.ops[problem.options[option].op], option, np.inf
    if operation.end_option == operation.first_option + 1:
        return option
    for other in range(operation.first_option, operation.end_option):
        setup = setup_time(problem, other, floor.bookings.machines[problem.options[other].machine].mounted)
        end = offer(problem, floor.bookings, other).end + priorities.changeover_price * setup
        end -= priorities.loyalty * (other == option)
        if end < soonest:
            best, soonest = other, end
    return best


@helper
def _best_to_join(floor: Floor, resources: Resources | None, booked: int) -> int:
    """Of the options that fit in the load that has just been booked; or NONE."""
    if resources is None:
        return NONE
    choice, best, highest = floor.problem.options[booked], NONE, -np.inf
    queue = floor.queues[choice.machine]
    for slot in range(queue.first, queue.first + queue.length * is_load(floor.problem, resources, booked)):
        option, rank = (
            signed(floor.waiting[slot].option),
            _rank(floor, floor.waiting[slot], floor.times[choice.op].start),
        )
        if rank > highest and _need_not_wait(floor, resources, option):
            best, highest = option, rank
    return best


@subroutine
def _book(floor: Floor, option: int) -> None:
    problem, status, choice = floor.problem, floor.status[0], floor.problem.options[option]
    op, operation, times = choice.op, problem.ops[choice.op], floor.times[choice.op]
    times.setup = setup_time(problem, option, floor.bookings.machines[choice.machine].mounted)
    times.setup_start, times.start, times.end = commit(problem, floor.bookings, option)
    floor.order[status.placed], floor.choice[op] = op, option
    status.placed += 1
    if not status.begun:
        return
    for other in range(operation.first_option, operation.end_option if floor.slots[option] != NONE else 0):
        queue, slot = floor.queues[problem.options[other].machine], floor.slots[other]
        queue.length -= 1
        floor.waiting[slot] = floor.waiting[queue.first + queue.length]
        floor.slots[floor.waiting[slot].option] = slot
    if op + 1 < problem.jobs[operation.job].end_op:
        _expect(floor, problem.resources, op + 1)
    else:
        _expect_successors(floor, problem.resources, operation.job)


@helper
def _expect_successors(floor: Floor, resources: Resources | None, chain: int) -> None:
    if resources is not None:
        for arc in range(resources.arcs.first_target[chain], resources.arcs.first_target[chain + 1]):
            _expect(floor, resources, resources.arcs.targets[arc])
