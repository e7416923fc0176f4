"""The fab's event loop. It runs until a free tool has a real choice, and goes on once that is taken."""

from graphshop.runtime.compiling import helper, kernel, subroutine
from graphshop.runtime.references import by_reference
from graphshop.simulate.fab.events import draw, lot_owner, next_time, pop, schedule, ticks
from graphshop.simulate.fab.lots import end_step, join_queue, leave_queue, move_on, release
from graphshop.simulate.fab.queues import list_candidates, start_times, tool_to_wake
from graphshop.simulate.fab.state import MOVING, NONE, ON_TOOL, WAITING, FabState
from graphshop.simulate.fab.tools import count_time, free_if_possible, outage_event, start_outage_if_due

_LOTS_LISTED_AS_AN_EVENT = 32  # listing so many waiting lots takes about as long as one event


@subroutine
def run_to_choice(fab: FabState) -> int:
    """Return the number of candidates.

    That is 0 when the clock reaches `run_state.until`. It is also 0, with `run_state.events_left` set to -1, when
    Python must have a turn before then, to show progress or to make room in the arrays.
    """
    run_state, header = fab.run_state[0], fab.decision.header[0]
    while run_state.events_left > 0:
        run_state.events_left -= 1
        tool = run_state.filling
        # All events of an instant come before any choice, so that a tool sees every lot that arrives then.
        if tool == NONE and next_time(fab) > run_state.now:
            tool = _tool_to_choose(fab)
        if tool != NONE:
            count = list_candidates(fab, tool)
            header.now, header.machine, header.count = run_state.now, tool, count
            run_state.events_left -= fab.families[fab.tools[tool].family].waiting // _LOTS_LISTED_AS_AN_EVENT
            if count > 1:
                return count
            take_lot(fab, 0 if count else NONE)
        elif next_time(fab) > run_state.until:
            run_state.lot_time += run_state.in_process * float(run_state.until - run_state.now)
            run_state.now = run_state.until
            return 0
        elif _needs_room(fab):
            run_state.events_left = 0
        else:
            _handle_event(fab)
    run_state.events_left = -1
    return 0


@subroutine
def take_lot(fab: FabState, candidate: int) -> None:
    """The choosing tool takes a candidate. NONE says that there was none, which closes a batch."""
    run_state, index = fab.run_state[0], fab.decision.header[0].machine
    tool = fab.tools[index]
    if candidate != NONE:
        taken = fab.decision.options[candidate]
        if taken == NONE:
            _stay_idle(fab)
            return
        lot = fab.lots[taken]
        step = fab.steps[lot.step]
        leave_queue(fab, lot)
        count_time(fab, tool)
        if step.dedicates != NONE:
            fab.dedications[taken, step.dedicates] = index
        lot.state, lot.tool, lot.next, tool.first_held = ON_TOOL, index, tool.first_held, taken
        tool.held += 1
        if step.batch_max:
            run_state.room = (step.batch_max if run_state.filling == NONE else run_state.room) - lot.wafers
            run_state.filling = index
            return
    elif run_state.filling == NONE:
        return
    _start_work(fab, index, tool.held if run_state.filling != NONE else 1)
    run_state.filling = NONE
    free_if_possible(fab, index)


@kernel
def count_all_time(fab: FabState) -> None:
    """Bring every tool's times up to now."""
    fab = by_reference(fab)
    for index in range(len(fab.tools)):
        count_time(fab, fab.tools[index])


@helper
def _tool_to_choose(fab: FabState) -> int:
    """First the tools that arriving lots wake, then those that have just become free."""
    run_state = fab.run_state[0]
    while run_state.first_arrived != NONE:
        # The lot stays on the list until it is taken, because the tool that it wakes may prefer another.
        lot = fab.lots[run_state.first_arrived]
        woken = tool_to_wake(fab, lot) if lot.state == WAITING else NONE
        if woken != NONE:
            return woken
        lot.just_arrived, run_state.first_arrived = False, lot.next_arrived
    while run_state.next_called < run_state.end_called:
        tool = fab.called[run_state.next_called & (len(fab.called) - 1)]
        run_state.next_called += 1
        fab.tools[tool].called = False
        if fab.tools[tool].is_free:
            return tool
    return NONE


@helper
def _stay_idle(fab: FabState) -> None:
    """If an arriving lot woke the tool, that lot must not wake it again."""
    run_state = fab.run_state[0]
    if run_state.first_arrived != NONE:
        lot = fab.lots[run_state.first_arrived]
        lot.just_arrived, run_state.first_arrived = False, lot.next_arrived


@helper
def _handle_event(fab: FabState) -> None:
    run_state, time = fab.run_state[0], next_time(fab)
    run_state.lot_time += run_state.in_process * float(time - run_state.now)
    run_state.now = time
    owner = pop(fab)
    lot = owner - lot_owner(fab, 0)
    tool = target = location = NONE
    if owner < len(fab.outages):
        tool = outage_event(fab, owner)
    elif lot < 0:
        lot = release(fab, owner - len(fab.outages))
        target = fab.lots[lot].step
    elif fab.lots[lot].state == MOVING:
        join_queue(fab, lot)
        return
    elif fab.futures[lot].end > time:  # a breakdown has delayed it
        schedule(fab, fab.futures[lot].end, owner)
        return
    else:
        tool = fab.lots[lot].tool
        target, location = end_step(fab, lot), fab.families[fab.tools[tool].family].location
    if lot >= 0:
        move_on(fab, lot, target, location)
    if tool != NONE:
        start_outage_if_due(fab, fab.tools[tool])
        free_if_possible(fab, tool)


@helper
def _start_work(fab: FabState, index: int, lots: int) -> None:
    """Time the lots that the tool took last: one, or a batch."""
    tool, now = fab.tools[index], fab.run_state[0].now
    family, held = fab.families[tool.family], tool.first_held
    step, wafers = fab.steps[fab.lots[held].step], fab.lots[held].wafers
    drawn = draw(step.time, fab.futures[held].random)
    setup_start, setup_end, begin = start_times(fab, tool, step)
    if step.setup != NONE:
        tool.run_left = max(0, (tool.run_left if step.setup == tool.setup else step.minimum_run) - lots)
        tool.setup = step.setup
    pieces = wafers if step.per_wafer else 1
    if step.interval == NONE:
        processing = gap = ticks(drawn * pieces)
    else:
        processing, gap = ticks(drawn + step.interval * (pieces - 1)), ticks(step.interval * pieces)
    tool.setup_end = max(tool.setup_end, setup_end)
    if family.capacity > 1:
        tool.last_begin, tool.next_begin = begin, begin + gap
        family.time_cascading += max(gap, (family.load + processing + family.unload) / family.capacity)
    for place in range(lots):
        lot, future = fab.lots[held], fab.futures[held]
        if place:  # every lot of a batch uses up a random number, so that its later ones do not depend on the rule
            draw(step.time, future.random)
        lot.taken, lot.setup_start, lot.setup_end = now, setup_start, setup_end
        lot.begin, future.end = begin, begin + processing + family.unload
        schedule(fab, future.end, lot_owner(fab, held))
        held = lot.next


@helper
def _needs_room(fab: FabState) -> bool:
    """Whether the next event might not fit in the arrays, which only Python can empty or enlarge."""
    run_state = fab.run_state[0]
    trace_is_full = 0 < len(fab.visits) == max(run_state.traced_visits, run_state.traced_stoppages)
    return run_state.first_unused == NONE or run_state.results == len(fab.results) or trace_is_full
