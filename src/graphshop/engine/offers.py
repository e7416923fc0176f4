"""`offer` says when an option would set up, start and end, given what is booked. `commit` books it."""

from typing import NamedTuple

from graphshop.engine.bookings import Bookings
from graphshop.engine.loads import can_join, is_load, open_load
from graphshop.engine.machines import mounted_after, setup_time, time_on_machine
from graphshop.engine.outside import time_outside
from graphshop.engine.people import Demand, Worked, log_work, next_chance, work_with_crew
from graphshop.engine.precedence import ready_time
from graphshop.engine.problem import NEVER, NONE, Problem, Resources
from graphshop.engine.tools import hold_tool, tool_free
from graphshop.engine.working_time import open_window, work
from graphshop.runtime.compiling import helper, signed, subroutine


class Offer(NamedTuple):
    """Its times are NEVER if the calendars have no room for it."""

    setup_start: int
    start: int
    end: int


_NO_TIME = 2**40  # what an operation with no working time adds to `broken`: more ticks than any pin is missed by
_START_ONLY, _OFFER, _BOOK = range(3)  # how far `_schedule` goes


@helper
def earliest_setup_start(problem: Problem, bookings: Bookings, option: int) -> int:
    """The `setup_start` that `offer` would give, found with less work."""
    return _schedule(problem, problem.resources, bookings, option, _START_ONLY).setup_start


@subroutine
def first_staffed(problem: Problem, resources: Resources, bookings: Bookings, option: int, since: int) -> int:
    """From `since` on, the first instant at which the option's machine has someone to begin any work at all."""
    machine = problem.options[option].machine
    if resources.least_slots[machine] == 0:
        return since
    demand, booked = Demand(option, False, 1, 1, resources.least_slots[machine]), bookings.machines[machine]
    return work_with_crew(
        problem, resources, bookings, demand, max(since, booked.free), booked.window, NONE, False
    ).start


@helper
def offer(problem: Problem, bookings: Bookings, option: int) -> Offer:
    """For an operation whose predecessors are booked. It changes nothing."""
    return _schedule(problem, problem.resources, bookings, option, _OFFER)


@helper
def commit(problem: Problem, bookings: Bookings, option: int) -> Offer:
    """Book the option at the times that `offer` gives, and return them."""
    times, op = _schedule(problem, problem.resources, bookings, option, _BOOK), problem.options[option].op
    operation, totals = problem.ops[op], bookings.totals[0]
    job = bookings.jobs[operation.job]
    job.next_op, job.ready = op + 1, min(times.end + operation.lag, NEVER)
    if times.end >= NEVER:
        totals.broken += _NO_TIME
    elif operation.pinned:
        totals.broken += times.start - operation.hold
    return times


@helper
def _schedule(problem: Problem, resources: Resources | None, bookings: Bookings, option: int, mode: int) -> Offer:
    choice = problem.options[option]
    ready = ready_time(problem, bookings, choice.op)
    if resources is not None:
        return _schedule_with_resources(problem, resources, bookings, option, ready, mode)
    machine = bookings.machines[choice.machine]
    setup_start, start, end, window = time_on_machine(
        problem, option, max(ready, machine.free), machine.mounted, machine.window
    )
    if mode == _BOOK:
        machine.free, machine.window, machine.mounted = end, window, mounted_after(problem, option, machine.mounted)
    return Offer(setup_start, start, end)


@subroutine
def _schedule_with_resources(
    problem: Problem, resources: Resources, bookings: Bookings, option: int, ready: int, mode: int
) -> Offer:
    choice, book = problem.options[option], mode == _BOOK
    needs, load = resources.needs[choice.op], bookings.loads[choice.machine]
    ready = max(ready, tool_free(resources, bookings, needs.tool))
    if ready >= NEVER:
        return Offer(NEVER, NEVER, NEVER)
    if needs.days_outside != NONE:
        leaves, back = time_outside(problem, resources, choice.op, ready)
        return Offer(leaves, leaves, back)
    in_load = is_load(problem, resources, option)
    if in_load and can_join(problem, resources, bookings, option, ready):
        times = Offer(load.setup_start, load.start, load.end)
        if book:
            load.used += needs.size
    else:
        times = _set_up_and_run(problem, resources, bookings, option, ready, mode)
        if book and in_load:
            open_load(problem, resources, bookings, option, times.setup_start, times.start, times.end)
        elif book:
            load.recipe = NONE
    if book and times.end < NEVER:
        held_since = 0 if problem.ops[choice.op].running else times.setup_start
        hold_tool(resources, bookings, needs.tool, held_since, times.end)
    return times


@helper
def _set_up_and_run(
    problem: Problem, resources: Resources, bookings: Bookings, option: int, ready: int, mode: int
) -> Offer:
    choice, people, book = problem.options[option], resources.people, mode == _BOOK
    operation, needs, machine = problem.ops[choice.op], resources.needs[choice.op], bookings.machines[choice.machine]
    setup, since = setup_time(problem, option, machine.mounted), max(ready, machine.free)
    done, setup_start = Worked(since, since, since, machine.window, signed(needs.person)), NONE
    for is_run in (False, True):
        if is_run:
            demand = Demand(option, True, choice.duration, signed(needs.crew), signed(needs.slots))
            since = max(done.end, operation.hold)
        else:
            demand = Demand(option, False, setup, min(1, people.headcount), people.slots)
        if demand.amount == 0:
            done = Worked(since, since, since, done.window, done.person)
            continue
        if is_run and is_load(problem, resources, option) and not operation.running:
            since = _start_without_pause(problem, resources, bookings, demand, since, done.window)
        if mode == _START_ONLY:
            demand = Demand(option, is_run, 1, demand.crew, demand.slots)
        done = _work(problem, resources, bookings, demand, since, done.window, done.person, book)
        if mode == _START_ONLY:
            break
        setup_start = setup_start if is_run else done.start
    if done.end >= NEVER:
        return Offer(NEVER, NEVER, NEVER)
    if book:
        machine.free, machine.window = done.end, done.window
        machine.mounted = mounted_after(problem, option, machine.mounted)
        totals = bookings.totals[0]
        totals.latest, totals.changes = max(totals.latest, done.end), totals.changes + (setup > operation.setup)
    return Offer(done.start if setup_start == NONE else setup_start, done.start, done.end)


@helper
def _work(
    problem: Problem,
    resources: Resources,
    bookings: Bookings,
    demand: Demand,
    since: int,
    window: int,
    person: int,
    book: bool,
) -> Worked:
    if demand.crew > 0:
        return work_with_crew(problem, resources, bookings, demand, since, window, person, book)
    choice = problem.options[demand.option]
    # An unattended run on a lights-out machine has a calendar of its own, which only downtime closes.
    calendar = resources.calendars[2 * choice.machine + (demand.is_run and resources.needs[choice.op].unattended)]
    own_windows = calendar.first_window == problem.machines[choice.machine].first_window
    start, end, last = work(problem.windows, calendar, since, demand.amount, window if own_windows else 0)
    if end >= NEVER:
        return Worked(NEVER, NEVER, NEVER, window, person)
    resumed = paused = start
    number = window if own_windows else 0
    while paused < end and (end - start > demand.amount or len(bookings.log) > 0):
        opens, closes, number = open_window(problem.windows, calendar, paused, number)
        resumed = opens if opens > paused else resumed
        if book:
            log_work(bookings, choice.op, demand.is_run, max(opens, paused), min(closes, end), NONE)
        paused = closes
    return Worked(start, end, resumed, last if own_windows else window, person)


@subroutine
def _start_without_pause(
    problem: Problem, resources: Resources, bookings: Bookings, demand: Demand, since: int, window: int
) -> int:
    """The first instant from which a cycle can run to its end without being interrupted; or NEVER."""
    began = since
    while since < NEVER:
        done = _work(problem, resources, bookings, demand, since, window, NONE, False)
        if done.resumed == done.start:
            return done.start
        since = next_chance(resources, bookings, began, done.resumed)
    return NEVER


@helper
def quickest_option(problem: Problem, bookings: Bookings, op: int) -> int:
    """The option that is likely to end first. To be fast, this leaves out people and tools."""
    operation, ready = problem.ops[op], ready_time(problem, bookings, op)
    best, soonest = operation.first_option, NEVER
    if operation.end_option == best + 1:
        return best
    for option in range(operation.first_option, operation.end_option):
        choice = problem.options[option]
        machine = bookings.machines[choice.machine]
        if _joins_a_load(problem, problem.resources, bookings, option, ready):
            return option
        if max(ready, machine.free) + choice.duration < soonest:
            end = time_on_machine(problem, option, max(ready, machine.free), machine.mounted, machine.window)[2]
            if end < soonest:
                best, soonest = option, end
    return best


@helper
def _joins_a_load(problem: Problem, resources: Resources | None, bookings: Bookings, option: int, ready: int) -> bool:
    if resources is None:
        return False
    return is_load(problem, resources, option) and can_join(problem, resources, bookings, option, ready)
